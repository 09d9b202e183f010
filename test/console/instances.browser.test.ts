import { expect, test } from 'vitest';
import {
  api,
  button,
  card,
  countOf,
  download,
  executes,
  fails,
  field,
  link,
  mock,
  offers,
  open,
  panel,
  posts,
  region,
  saves,
  step,
  textOf,
  upload,
  write,
} from './support/browser.ts';
import { hundredSteps, longLog } from './support/samples.ts';

const topBar = (page) => page.locator('.top-bar');

test('a CSV is uploaded, and watched as it streams', async () => {
  let release: () => void;
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const sms = await mock((_call, count) => (count === 21 ? released : undefined));
  const page = await open('/files', { permissions: ['clipboard-read', 'clipboard-write'] });
  const rows = Array.from({ length: 40 }, (_, index) => `Person ${index},+6140000${index}`);
  await upload(page, button(page, 'Upload'), 'contacts.csv', `Name,Phone\n${rows.join('\n')}\n`);
  await button(page, 'Copy id of contacts.csv').click();
  await button(page, 'Copied').waitFor();
  const file = await page.evaluate(() => navigator.clipboard.readText());

  const send = posts(sms.url, { to: '{{memory.record.Phone}}' }, { stream: true });
  const record = { type: 'streamTo', destination: 'sent.csv', header: 'Name', line: '{{memory.record.Name}}' };
  const id = await api.publish({ ...step('send', send, record), stream: { file, headerIndex: 0 } });
  const { instance } = await api.start(id, {}, { headers: { prefer: 'respond-async' } });
  await page.goto(`/instances/${instance}`);
  await page.getByText(/^2[01] (of 40 )?rows$/).waitFor();
  expect(await page.getByRole('progressbar').evaluate((bar) => bar.position)).toBeCloseTo(0.5, 1);
  await textOf(card(page, 'send')).toContain('Running');

  release();
  await textOf(topBar(page)).toContain('Completed');
  await textOf(region(page, 'Log')).toMatch(/completed/i);
  await button(panel(page), /^Files/).click();
  expect((await download(page, button(page, 'Download sent.csv'))).trim().split(/\r?\n/)).toHaveLength(41);
});

test('a failure is shown on its step, and retried', async () => {
  const shop = await mock((_call, count) => ({ status: count === 1 ? 503 : 200 }));
  const { instance } = await api.run([
    step('first', executes('pay')),
    step('pay', posts(shop.url), saves({ 'instance.paid': true })),
  ]);
  const page = await open(`/instances/${instance}?tab=data`);
  await page.getByText('Failed in pay').waitFor();
  await textOf(card(page, 'pay')).toContain('Failed');
  await button(page, 'Retry').click();
  await textOf(topBar(page)).toContain('Completed');
  await textOf(panel(page)).toContain('paid: true');
  expect(shop.calls).toHaveLength(2);
});

test('an instance is run again, cancelled and erased, and leads to its child', async () => {
  const child = await api.publish([step('a', offers('b')), step('b')], { name: 'The child' });
  const id = await api.publish(step('a', { type: 'run', workflow: child }));
  const { instance } = await api.start(id, { order: 'A-7' }, { headers: { prefer: 'respond-async' } });
  const page = await open(`/instances/${instance}`);
  await button(page, 'Run again').click();
  await page.waitForURL((url) => !url.pathname.includes(instance));
  const again = new URL(page.url()).pathname.split('/')[2];
  await textOf(panel(page)).toMatch(/Run again[\s\S]*order: "A-7"/);
  await button(panel(page), 'Children 1').click();
  await panel(page).getByRole('link').click();
  await link(page, 'The child').waitFor();
  await link(panel(page), again.slice(0, 10)).click();
  await link(page, 'Test').waitFor();
  await button(page, 'Cancel').click();
  await button(page, 'Go back').click();
  await button(page, 'Cancel').click();
  await button(page, 'Cancel instance').click();
  await textOf(topBar(page)).toContain('Cancelled');
  await button(page, 'Erase').click();
  await button(page, 'Erase instance').click();
  await page.waitForURL(`**/workflows/${id}/logs`);
  expect((await api.call('GET', `/instances/${again}`)).status).toBe(404);
});

test('the list is sorted, filtered and searched, under a chart', async () => {
  const failing = { conditions: [{ value1: '{{payload.fail}}', operator: 'tr' }], actions: [fails()] };
  const id = await api.publish({ id: 'a', eval: [failing] });
  const made = [];
  for (const key of ['one', 'two', 'three'])
    made.push((await api.call('POST', `/start/${id}/${key}`, { fail: key === 'two' })).instance.slice(0, 10));
  await expect.poll(() => api.instances(id)).toHaveLength(3);
  const page = await open(`/workflows/${id}/logs`);
  const ids = () => expect.poll(() => page.getByRole('table').getByRole('link').allInnerTexts());
  await ids().toEqual(made.toReversed());
  await textOf(page.getByRole('figure')).toMatch(/3 runs\s+1 failure/);
  for (const order of [made.toSorted(), made.toSorted().toReversed(), made.toReversed()]) {
    await button(page, 'Id').click();
    await ids().toEqual(order);
  }
  await button(page, 'Created').click();
  await ids().toEqual(made);
  await page.getByLabel('Status').selectOption('failed');
  await page.reload();
  await ids().toEqual([made[1]]);
  await page.getByRole('searchbox').fill('three');
  await page.getByText('No instance matches').waitFor();
  await page.getByLabel('Status').selectOption('');
  await ids().toEqual([made[2]]);
  await page.getByLabel('Created to').fill('2020-01-01');
  await button(page, 'Clear filters').click();
  await ids().toEqual(made);
});

test('an instance is found across workflows by its payload, its label and its step', async () => {
  const labels = { customer: '{{payload.email}}' };
  const [one, other] = [await api.publish(step('a'), { labels }), await api.publish(step('pay', fails()), { labels })];
  const paid = (await api.start(one, { order: 'Zoë-1177', email: 'zoe@example.com' })).instance.slice(0, 10);
  const failed = (await api.start(other, { order: 'B-2', email: 'zoe@example.com' })).instance.slice(0, 10);
  const page = await open('/instances');
  const ids = () => expect.poll(() => page.locator('table a.mono').allInnerTexts(), { timeout: 10_000 });
  await textOf(page.getByRole('figure')).toMatch(/The index holds [\d.]+ .iB of 9.3 GiB/);
  await page.getByRole('searchbox').fill(' zoe-1177');
  await ids().toEqual([paid]);
  await textOf(page.getByRole('table')).toContain('order: Zoë-1177');
  await link(page, 'customer zoe@example.com').click();
  await ids().toEqual([failed, paid]);
  await button(page, 'More filters').click();
  await page.getByLabel('Failed at step').fill('pay');
  await ids().toEqual([failed]);
  // As a search through a large index answers.
  const stopped = { items: [], cursor: btoa(`[${Date.now()},""]`), searchedTo: new Date().toISOString() };
  await page.route(/instances\?(?!.*cursor).*q=/, (route) => route.fulfill({ json: stopped }));
  await page.getByRole('searchbox').fill('b-2');
  await page.getByText(/^Searched back to/).waitFor();
  await button(page, 'Search further').click();
  await ids().toEqual([failed]);
});

test('a log of over 10,000 lines is read whole, with few of them in the page', async () => {
  const { instance } = await longLog();
  const total = (await api.all(`/instances/${instance}/logs`)).length;
  expect(total).toBeGreaterThan(10_000);
  const page = await open(`/instances/${instance}`);
  const log = region(page, 'Log');
  await textOf(log).toContain(`${total.toLocaleString('en')} lines`);
  await textOf(log).toContain('Replied with 200');
  expect(await log.getByRole('listitem').count()).toBeLessThan(60);
  await log.getByRole('searchbox').fill('replied');
  await button(log, 'Replied with 200.').click();
  await textOf(log).toContain('done: true');
});

test('a step among a hundred is found, edited and tested', async () => {
  const id = await api.draft(hundredSteps());
  const page = await open(`/workflows/${id}?panel=steps&test=new`);
  await page.getByRole('searchbox', { name: 'Search steps' }).fill('stage 99');
  await button(panel(page), /^Stage 99/).click();
  await button(card(page, 'Stage 99'), /^Return/).click();
  await write(field(page, 'Body'), '{"last": "{{instance.last}}"}');
  await button(page, 'Run test').click();
  await textOf(region(page, 'Response')).toMatch(/Reply[\s\S]*last: 99/);
  await countOf(page.locator('.step[data-run=ran]')).toBe(100);
});
