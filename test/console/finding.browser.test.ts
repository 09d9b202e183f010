import { expect, test } from 'vitest';
import { api, button, choose, countOf, dialog, field, open, panel, returns, step, textOf } from './support/browser.ts';

const textsOf = (locator) => expect.poll(() => locator.allInnerTexts());

test('workflows are sorted as in a dictionary and found without accents, on the first page and for an API key', async () => {
  const sorted = ['apple', 'Éclair  café', 'Step 2', 'Step 10', 'Zebra'];
  const ids = {};
  for (const name of sorted.toSorted()) ids[name] = await api.draft(step('a'), { name });
  const page = await open('/?sort=name');
  const names = page.locator('.name');
  await expect.poll(() => names.allTextContents()).toEqual(sorted);
  await page.getByRole('searchbox').fill(' eclair cafe ');
  await textsOf(names).toEqual(['Éclair café']);

  await page.goto('/api-keys');
  await button(page, 'New key').click();
  await field(page, 'Name').fill('Bakery');
  const offered = dialog(page).getByRole('group').locator('label');
  await expect.poll(() => offered.allTextContents()).toEqual(sorted);
  await page.getByLabel('Zebra').check();
  await page.getByRole('searchbox').fill(' ECLAIR ');
  await page.getByRole('searchbox').press('Enter');
  await textsOf(offered).toEqual(['Éclair café']);
  await offered.click();
  await button(page, 'Create key').click();
  await dialog(page).locator('code').waitFor();
  expect(await api.all('/api-keys')).toMatchObject([{ workflows: [ids.Zebra, ids['Éclair  café']] }]);

  await page.goto('/');
  await choose(page, button(page, /^Actions for Éclair/), 'Delete');
  await field(page, 'Type its name to confirm').fill('Éclair café');
  await button(page, 'Delete workflow').click();
  await countOf(names).toBe(4);
});

test('steps, actions, apps and lines of a log are found whatever the accents and the spaces', async () => {
  const steps = [{ ...step('a', returns('Crème brûlée')), name: 'Réserver' }, step('b')];
  const id = await api.publish(steps, { logLevel: 'debug' });
  const page = await open(`/workflows/${id}?panel=steps`);
  await page.getByLabel('Search steps').fill(' reserver ');
  await textsOf(panel(page).getByRole('listitem')).toEqual([expect.stringContaining('Réserver')]);
  await button(page, 'Add action').first().click();
  await page.getByLabel('Search actions and apps').fill(' réturn ');
  await textOf(page.getByRole('menuitem').first()).toMatch(/^Return/);

  await page.goto('/apps?q=+slâck+');
  await textsOf(page.locator('.app-cards h2')).toEqual(['Slack']);

  await page.goto(`/instances/${(await api.start(id)).instance}`);
  const lines = page.locator('.log-lines > li');
  await countOf(lines).toBeGreaterThan(1);
  const all = await lines.count();
  await page.getByLabel('Search log').fill(' creme brulee ');
  await countOf(lines).toBeLessThan(all);
  expect(await lines.count()).toBeGreaterThan(0);
});

test('sets and keystores are in order of name, and long keys can be told apart', async () => {
  const sorted = ['bank', 'Shop 2', 'Shop 10'];
  const keys = ['a', 'b'].map((letter) => `${'customer:'.repeat(8)}${letter}:${'order:'.repeat(8)}`);
  for (const name of sorted) {
    await api.ok('POST', '/credentials', { name, credentials: [] });
    for (const key of keys) await api.ok('PUT', `/keystores/${name}/${key}`, { value: 1 });
  }
  const page = await open('/credentials');
  await textsOf(page.locator('td .strong')).toEqual(sorted);
  await page.goto('/keystores');
  await textsOf(page.locator('td strong')).toEqual(sorted);
  await page.goto('/keystores?store=bank');
  const shown = page.locator('td code');
  await textsOf(shown).toEqual(keys);
  expect(await shown.evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth))).toEqual([0, 0]);
  await page.getByRole('searchbox').fill(` ${keys[1]} `);
  await textsOf(shown).toEqual([keys[1]]);
});
