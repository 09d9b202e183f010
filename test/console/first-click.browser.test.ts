// With SCREENSHOTS set to a folder, pictures of the mock services' view are saved there.
import { join } from 'node:path';
import axe from 'axe-core';
import { expect, test } from 'vitest';
import { folderWith } from '../cli/support/command.ts';
import { dev } from '../cli/support/dev.ts';
import { api, button, countOf, dialog, LAPTOP, link, open, region, textOf } from './support/browser.ts';

async function newFrom(page, example) {
  await page.goto(new URL('/?dialog=new', page.url()).href);
  await page.getByRole('radio', { name: new RegExp(`^${example}`) }).check();
}

async function runTest(page) {
  await button(page, 'Test').click();
  await button(page, 'Run test').click();
}

test('an example runs at the first click, and leads to what its mocks were sent', async () => {
  const { origin, key, api: local } = await dev(folderWith());
  const page = await open(`${origin}/mocks`, { key, elsewhere: [origin] });
  await page.getByText('Nothing has been sent yet').waitFor();
  await link(page, 'Go to workflows').click();
  await page.getByRole('link', { name: /^CSV campaign/ }).click();
  await runTest(page);
  await textOf(region(page, 'Response')).toContain('contacts: 4');
  await link(page, 'See what they were sent').click();
  const messages = page.getByRole('list', { name: 'Requests and emails' }).getByRole('listitem');
  await countOf(messages).toBe(3);

  const [reply] = await Promise.all([
    page.context().waitForEvent('page'),
    messages.filter({ hasText: 'Corner Café' }).getByRole('link').click(),
  ]);
  await reply.getByLabel('Your reply').fill('Yes, please');
  await button(reply, 'Send').click();
  await reply.getByText('Thank you for your reply.').waitFor();
  await reply.close();

  // What comes later appears by itself, at the top, as text.
  await local.ok('POST', '/start/api-export');
  await local.ok('POST', '/start/welcome-email', { name: '<img src=x>', email: 'ana@example.com' });
  await textOf(messages.first()).toContain('Welcome, <img src=x>');

  await page.evaluate(axe.source);
  for (const colorScheme of ['light', 'dark']) {
    for (const viewport of [LAPTOP, { width: 375, height: 1500 }]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport);
      await expect
        .poll(() => page.evaluate(async () => (await window.axe.run()).violations.map(({ id }) => id)))
        .toEqual([]);
      expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
      const { SCREENSHOTS } = process.env;
      if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `mocks-${colorScheme}-${viewport.width}.png`) });
    }
  }

  await page.route('**/2022-02-14/mocks', (route) => route.abort());
  await page.getByText('This may be out of date').waitFor();
  expect(await page.getByRole('alert').count()).toBe(1);
  await page.unrouteAll();

  // A copy gets its own file and its own inbox address.
  await page.setViewportSize(LAPTOP);
  await newFrom(page, 'Invoice inbox');
  await button(page, 'Create workflow').click();
  await button(page, 'No problems').waitFor();
  await runTest(page);
  await textOf(region(page, 'Response')).toContain('Completed');
  await link(page, 'Mock services').click();
  await textOf(messages.first()).toContain('Harbour Books');

  // It also brings back a credential set that has been deleted.
  await local.ok('DELETE', '/workflows/order-webhook?confirm=Order webhook');
  const set = (await local.all('/credentials')).find(({ name }) => name === 'example-warehouse');
  await local.ok('DELETE', `/credentials/${set.id}`);
  await newFrom(page, 'Order webhook');
  await button(page, 'Create workflow').click();
  await runTest(page);
  await textOf(region(page, 'Response')).toContain('Completed');
});

test('a server with no mocks says so, and stores none of their credentials', async () => {
  const page = await open('/mocks');
  await page.getByText('There are no mock services here').waitFor();
  await newFrom(page, 'Leaderboard');
  await textOf(dialog(page)).toContain('run only in stepwell dev');
  expect(await link(page, 'Mock services').count()).toBe(0);
  await button(page, 'Create workflow').click();
  await button(page, 'Test').click();
  await textOf(region(page, 'Response')).toContain('mock services, which only stepwell dev runs');
  expect((await api.get('/credentials')).items).toEqual([]);
});
