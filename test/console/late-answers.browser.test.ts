// What the editor does when the server's answer comes late, or never.
import { expect, test } from 'vitest';
import { api, button, dialog, field, hold, open, returns, step, textOf, write } from './support/browser.ts';

const FIRST = 'step=a&part=/eval/0/actions/0';
const request = (name) => ({ type: 'https', verb: 'GET', url: `https://example.com/${name}` });
const actionsOf = (id) => expect.poll(async () => (await api.get(`/workflows/${id}`)).draft.steps[0].eval[0].actions);

/** Presses the dialog's button, and has another editor swap the two requests before the vault answers. */
async function submitDuringMove(page, id, label) {
  const release = await hold(page, '**/credentials');
  await button(dialog(page), label).click();
  await api.ok('PUT', `/workflows/${id}`, { name: 'Test', steps: [step('a', request('other'), request('mine'))] });
  await page.evaluate(() => window.dispatchEvent(new Event('focus')));
  await page.waitForURL(/actions(%2F|\/)1/);
  release();
}

test('a curl command fills its own request, though that moves while the secret is stored', async () => {
  const id = await api.draft(step('a', request('mine'), request('other')));
  const page = await open(`/workflows/${id}?${FIRST}`);
  await button(page, 'Paste curl').click();
  await field(dialog(page), 'Command').fill('curl https://late.example.com/x -H "Authorization: Bearer abcdef123456"');
  await submitDuringMove(page, id, 'Fill the request');
  await actionsOf(id).toEqual([request('other'), expect.objectContaining({ url: 'https://late.example.com/x' })]);
});

test('a new connection is chosen for its own request, though that moves while it is stored', async () => {
  const id = await api.draft(step('a', request('mine'), request('other')));
  const page = await open(`/workflows/${id}?${FIRST}`);
  await button(page, 'More settings').click();
  await button(page, 'New connection').click();
  await dialog(page).getByLabel('Type').selectOption('bearer');
  for (const [label, text] of Object.entries({ 'Connection name': 'shop', Token: 'secret', Hosts: 'example.com' })) {
    await dialog(page).getByLabel(label, { exact: true }).fill(text);
  }
  await submitDuringMove(page, id, 'Save connection');
  await actionsOf(id).toEqual([request('other'), { ...request('mine'), auth: 'shop' }]);
});

test.each([
  ['stays open', false],
  ['is reloaded', true],
])('a fragment whose save got no answer is still taken back, if the tab %s', async (_name, reloads) => {
  const id = await api.draft(step('a', returns({ ok: true })));
  const page = await open(`/workflows/${id}?${FIRST}`);
  await field(page, 'Body').waitFor();
  let lose: (value?: unknown) => void;
  const lost = new Promise((resolve) => {
    lose = resolve;
  });
  let isFirst = true;
  await page.route(`**/workflows/${id}`, async (route) => {
    if (route.request().method() !== 'PUT' || !isFirst) return route.fallback();
    isFirst = false;
    await route.fetch();
    await lost;
    await route.abort().catch(() => {});
  });
  await write(field(page, 'Body'), '{}');
  await actionsOf(id).toEqual([returns({})]);
  await write(field(page, 'Body'), '{"outcome": approved}');
  if (reloads) await page.reload();
  lose();
  await actionsOf(id).toEqual([returns({ ok: true })]);
  await write(field(page, 'Body'), '{"outcome": "approved"}');
  await actionsOf(id).toEqual([returns({ outcome: 'approved' })]);
  await textOf(page.locator('.save-state')).toBe('Saved');
});
