// The test dock, and what the graph says of an instance.
import { expect, test } from 'vitest';
import {
  api,
  button,
  card,
  compare,
  countOf,
  executes,
  fails,
  field,
  link,
  mock,
  open,
  posts,
  region,
  returns,
  step,
  textOf,
  write,
} from './support/browser.ts';

const badgeOf = (page, name) => textOf(card(page, name).locator('header .badge'));

test('a refused test claims nothing of the one before', async () => {
  const id = await api.draft(step('a', returns({ ok: true })), { payloadSchema: { required: ['order'] } });
  const page = await open(`/workflows/${id}?test=new`);
  const response = region(page, 'Response');
  async function run(payload) {
    await write(field(page, 'Payload'), payload);
    await button(page, 'Run test').click();
  }
  async function expectNoRun() {
    await textOf(region(page, 'Log')).toContain('shows here as it runs');
    expect(await response.innerText()).not.toMatch(/Completed|Open instance|Reply/);
    expect(await page.locator('.step[data-run]').count()).toBe(0);
  }
  // One is refused by the server, and the other is never sent.
  for (const [payload, cause] of [
    ['{}', 'order'],
    ['{"order": }', 'Line 1'],
  ]) {
    await run('{"order": 1}');
    await textOf(response).toContain('Completed');
    await badgeOf(page, 'a').toBe('Ran');
    await run(payload);
    await textOf(response.getByRole('alert')).toContain(cause);
    await expectNoRun();
  }
  await button(page, 'Close test').click();
  await button(page, 'Test').click();
  await expectNoRun();
});

test("a test's headers and query reach the workflow, and nothing of the console's does", async () => {
  const shop = await mock(() => ({}));
  const guard = { conditions: [compare('{{request.headers.authorization}}', '==', 'Bearer theirs')] };
  const id = await api.draft(step('a', posts(shop.url, { request: '{{request}}', payload: '{{payload}}' })), { guard });
  const page = await open(`/workflows/${id}?test=new`);
  await page.context().addCookies([{ name: 'session', value: 'of-the-console', url: api.origin }]);
  const response = region(page, 'Response');
  async function runWith(headers) {
    await button(page, /^Headers/).click();
    await field(page, 'Headers').fill(headers);
    await button(page, 'Run test').click();
  }
  await write(field(page, 'Payload'), 'name=Ada+L');
  await button(page, 'Query').click();
  await field(page, 'Query').fill('?order=10 42&tag=a#1\ntag=%2B');
  await runWith('X-Shop north');
  await textOf(response).toContain('needs a name and a colon');
  await runWith('Content-Type: text/plain\nAuthorization: Bearer wrong');
  await textOf(response.getByRole('alert')).toMatch(/guard|condition/i);

  const type = 'application/x-www-form-urlencoded';
  await runWith(
    `Authorization: Bearer theirs\n\n Cookie: a=1\nUser-Agent: Shop/2 \nPrefer: respond-async\nContent-Type: ${type}`,
  );
  await textOf(response).toContain('Completed');
  const headers = {
    authorization: 'Bearer theirs',
    cookie: 'a=1',
    'user-agent': 'Shop/2',
    prefer: 'respond-async',
    'content-type': type,
  };
  expect(shop.calls.map(({ body }) => body)).toEqual([
    { request: { method: 'POST', headers, query: { order: '10 42', tag: ['a#1', '+'] } }, payload: { name: 'Ada L' } },
  ]);
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain('theirs');
});

test('a stream that is waiting, paused or cancelled is not said to have run', async () => {
  const service = await mock(({ method }) =>
    method === 'GET' ? { body: 'n\n1\n2\n', headers: { 'content-type': 'text/csv' } } : { status: 503 },
  );
  const sends = posts(service.url, {}, { stream: true, retry: [{ on: 503, times: 1, every: 3600 }] });
  const rows = { ...step('rows', sends, executes('after')), stream: { url: service.url, headerIndex: 0 } };
  const id = await api.publish([step('a', executes('rows')), rows, step('after')]);
  const { instance } = await api.start(id, {}, { headers: { prefer: 'respond-async' } });
  await api.reaches(instance, 'waiting');
  const page = await open(`/instances/${instance}`);
  await badgeOf(page, 'rows').toBe('Waiting');
  for (const [verb, badge] of [
    ['pause', 'Paused'],
    ['cancel', 'Cancelled'],
  ]) {
    await api.ok('POST', `/instances/${instance}/${verb}`);
    await page.reload();
    await badgeOf(page, 'rows').toBe(badge);
    await badgeOf(page, 'a').toBe('Ran');
    await countOf(card(page, 'after').locator('header .badge')).toBe(0);
  }
});

test('a step that failed, or that a failure or an end cut short, is not said to have run', async () => {
  const rows = { ...step('a', executes('b', {}, { stream: true })), forEach: { count: 2 } };
  const failed = await api.run([rows, step('b', fails())]);
  const page = await open(`/instances/${failed.instance}`);
  async function expectBadges(instance, expected) {
    await page.goto(`/instances/${instance}`);
    for (const [name, badge] of Object.entries(expected)) await badgeOf(page, name).toBe(badge);
  }
  await expectBadges(failed.instance, { a: 'Unfinished', b: 'Failed' });
  const ended = await api.run([rows, step('b', { type: 'end' })]);
  await expectBadges(ended.instance, { a: 'Stopped', b: 'Ran' });
  const handled = await api.run([rows, { ...step('b', fails()), onError: 'c' }, step('c')]);
  await expectBadges(handled.instance, { a: 'Ran', b: 'Failed 2 of 2', c: 'Ran 2×' });
});

test("a test that moves to another workflow does not light this one's steps", async () => {
  const other = await api.publish([step('b', returns())]);
  const id = await api.draft([{ ...step('a', { type: 'move', workflow: other }), onError: 'b' }, step('b')]);
  const page = await open(`/workflows/${id}?test=new`);
  await button(page, 'Run test').click();
  await link(page, 'Open instance').waitFor();
  expect(await page.locator('.step[data-run]').count()).toBe(0);
});
