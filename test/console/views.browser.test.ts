// Every view in both themes and at three widths. With SCREENSHOTS set to a folder, a picture of each is saved there.
import { join } from 'node:path';
import axe from 'axe-core';
import { beforeAll, expect, test, vi } from 'vitest';
import {
  api,
  button,
  choose,
  fails,
  field,
  LAPTOP,
  open,
  PHONE,
  region,
  step,
  TABLET,
  write,
} from './support/browser.ts';
import { publishExample } from './support/samples.ts';

const made = {};

beforeAll(async () => {
  await api.ok('POST', '/credentials', { name: 'example-sms', credentials: [{ name: 'token', value: 'secret-2' }] });
  await publishExample('csv-campaign');
  await publishExample('hello');
  await publishExample('refund-approval', { logLevel: 'debug', webhook: {}, schedules: [{ cron: '0 9 1 1 *' }] });
  made.waiting = (await api.start('refund-approval', { order: 'A-1001', amount: 250 })).instance;
  await api.start('refund-approval', { order: 'A-1002', amount: 20 });
  const { draft } = await api.get('/workflows/refund-approval');
  await api.ok('PUT', '/workflows/refund-approval', { ...draft, retentionDays: 30 });
  made.first = draft.steps[0].id;
  made.failed = (await api.run(step('count', fails()), {}, { name: 'Stock count', tags: ['Warehouse'] })).instance;
  await api.draft([step('a', { type: 'https', url: '{{paylod.url}}', verbb: 'GET' }), step('b')], {
    id: 'broken',
    name: 'Half done',
  });
  await api.draft([], { id: 'blank', name: 'Blank' });
  await api.ok('POST', '/credentials', {
    name: 'shop',
    description: 'The online shop',
    credentials: [
      { name: 'token', value: 'secret-1' },
      { name: 'url', value: 'https://shop.example', sensitive: false },
    ],
  });
  await api.ok('POST', '/files?name=contacts.csv', 'Name,Phone\nAda,1\n');
  await api.ok('PUT', '/keystores/leaders/today', { value: { name: 'Perth', total: 30 }, expiresIn: 7200 });
  await api.ok('PUT', `/keystores/leaders/${'region:west:'.repeat(6)}week`, { value: 7 });
  await api.ok('POST', '/jobs', { action: 'resume', filter: { workflow: 'hello' } });
  await api.ok('POST', '/api-keys', { name: 'Shop website', role: 'start', workflows: ['hello'] });
  await vi.waitFor(async () => expect(await api.instances('refund-approval')).toHaveLength(2), 20_000);
});

const EDITOR = '/workflows/refund-approval';

async function runTest(page) {
  await write(field(page, 'Payload'), "{ order: 'A-1003', amount: 250 }");
  await button(page, 'Run test').click();
  await region(page, 'Response').getByText('Waiting for').waitFor();
}

/** A name, an address, and text that shows it has loaded or what to do there. */
const views = () => [
  ['home', '/', 'Stock count'],
  ['new-workflow', '/?dialog=new', 'Start from'],
  ['editor', EDITOR, 'Add action'],
  ['editor-menu', EDITOR, (page) => button(page, 'Add action').first().click()],
  ['editor-action', `${EDITOR}?step=${made.first}&part=/eval/0/actions/0`, 'More settings'],
  ['editor-condition', `${EDITOR}?step=${made.first}&part=/eval/1`, 'Comparisons'],
  ['editor-json', '/workflows/broken?step=a&view=json', '"verbb"'],
  ['properties', '/workflows/csv-campaign?panel=properties', 'Log level'],
  ['editor-blank', '/workflows/blank', 'Add the first step'],
  ['unassigned', '/workflows/broken/unassigned?panel=problems', 'Nothing leads to these'],
  ['triggers', `${EDITOR}?panel=triggers`, 'Next runs'],
  ['versions', `${EDITOR}?panel=versions`, 'Version 1'],
  ['find-step', `${EDITOR}?panel=steps`, 'By its name'],
  ['publish', `${EDITOR}?dialog=publish`, 'Property retentionDays'],
  ['test', `${EDITOR}?test=new`, runTest],
  ['instances', `${EDITOR}/logs`, 'API call · v1'],
  ['instance', `/instances/${made.waiting}`, 'Awaited'],
  ['instance-failed', `/instances/${made.failed}`, 'Failed in count'],
  ['instance-missing', '/instances/none', 'could not be loaded'],
  ['apps', '/apps', 'Built in'],
  ['app', '/apps/slack?try=post', 'Base URL'],
  ['app-editor', '/apps?edit=new', 'Save app'],
  ['credentials', '/credentials', 'The online shop'],
  ['credential-set', '/credentials?set=new', 'Set name'],
  ['files', '/files', 'contacts.csv'],
  ['keystores', '/keystores', 'leaders'],
  ['keystore', '/keystores?store=leaders', 'Perth'],
  ['api-keys', '/api-keys', 'Shop website'],
  ['new-key', '/api-keys', (page) => button(page, 'New key').click()],
  ['all-instances', '/instances', 'Stock count'],
  ['jobs', '/jobs', 'workflow: hello'],
  ['audit', '/audit', 'workflow.publish'],
  ['sign-in', '/', (page) => button(page, 'Sign out').click()],
];

async function seriousFindings(page, options) {
  const { violations } = await page.evaluate((more) => window.axe.run({ preload: false, ...more }), options);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}

/** A theme changes nothing but colours, so a view is loaded once, and only its contrast is judged again. */
const THEMES = { light: {}, dark: { runOnly: ['color-contrast'] } };

test.each([
  ['laptop', LAPTOP, 'main'],
  ['tablet', TABLET, 'main'],
  ['phone', PHONE, 'main, .table-card, .bar, dialog .scroll'],
])(
  'on a %s, every view passes axe in both themes and fits the width',
  async (device, viewport, mustFit) => {
    const page = await open('/', { viewport });
    for (const [name, path, ready] of views()) {
      await page.goto(path);
      await (typeof ready === 'string' ? page.getByText(ready).first().waitFor({ state: 'attached' }) : ready(page));
      await expect.poll(() => page.getByText('Loading…').count()).toBe(0);
      await page.evaluate(axe.source);
      for (const [colorScheme, options] of Object.entries(THEMES)) {
        await page.emulateMedia({ colorScheme });
        if (process.env.SCREENSHOTS)
          await page.screenshot({ path: join(process.env.SCREENSHOTS, `${device}-${colorScheme}-${name}.png`) });
        expect.soft(await seriousFindings(page, options), `${name}, ${colorScheme}`).toEqual([]);
      }
      const tooWide = await page
        .locator(mustFit)
        .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.className));
      expect.soft(tooWide, name).toEqual([]);
    }
  },
  600_000,
);

test('the theme that is chosen outlasts a reload', async () => {
  const page = await open('/', { colorScheme: 'light' });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await choose(page, button(page, 'Theme'), 'Dark');
  await expect.poll(background).not.toBe(light);
  await page.reload();
  expect(await background()).not.toBe(light);
});
