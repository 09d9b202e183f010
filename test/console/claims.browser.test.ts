// The console says only what it knows. A call that failed, or has not been answered, is no zero and no empty list.
import { expect, test } from 'vitest';
import { api, button, countOf, dialog, field, hold, link, open, panel, step, textOf } from './support/browser.ts';

const API = '**/2022-02-14';

test('a chart that is loading, or has failed, counts nothing', async () => {
  const page = await open('/');
  await link(page, 'Instances').waitFor();
  const release = await hold(page, `${API}/stats?from=*`, 'GET');
  await link(page, 'Instances').click();
  const chart = page.getByRole('figure');
  await textOf(chart).toContain('Loading…');
  expect(await chart.innerText()).not.toMatch(/0 (runs|failures)/);
  release(true);
  await textOf(chart).toContain('could not be loaded');
  expect(await chart.innerText()).not.toMatch(/0 (runs|failures)/);
  await page.unrouteAll();
  await button(chart, 'Try again').click();
  await textOf(chart).toContain('0 runs');
});

test('in an outage the first page says that it is out of date, and afterwards stops saying so', async () => {
  await api.draft(step('a'), { name: 'Orders' });
  const page = await open('/');
  await page.getByText('No instance is failed').waitFor();
  await link(page, 'Orders').waitFor();
  const comeBack = () => page.evaluate(() => window.dispatchEvent(new Event('visibilitychange')));
  await page.route(`${API}/**`, (route) => route.abort());
  await comeBack();
  await countOf(page.getByRole('alert').getByText('This may be out of date')).toBe(2);
  expect(await page.getByRole('main').innerText()).toContain('Orders');
  expect(await page.getByRole('main').innerText()).not.toContain('No instance is failed');
  await page.unrouteAll();
  await comeBack();
  await countOf(page.getByRole('alert')).toBe(0);
});

test('runs that could not be read are not "none", and a list that is loading is not empty', async () => {
  await api.draft(step('a'), { name: 'Invoices' });
  const page = await open('/?q=nothing');
  await page.getByText('No workflow matches').waitFor();
  await page.route(`${API}/workflows`, async (route) => {
    const { items } = await api.get('/workflows');
    await route.fulfill({ json: { items: items.map((item) => ({ ...item, recentRunsUnknown: true })), cursor: null } });
  });
  const release = await hold(page, `${API}/workflows`, 'GET');
  await button(page, 'Clear filters').click();
  await page.getByText('Loading…').waitFor();
  expect(await page.getByText('No workflows yet').count()).toBe(0);
  release();
  await textOf(page.getByRole('row', { name: 'Invoices' })).toContain('Could not be read');
});

test('choices that could not be loaded say so', async () => {
  const page = await open('/api-keys');
  await page.route(`${API}/workflows?*`, (route) => route.abort());
  await button(page, 'New key').click();
  await textOf(dialog(page)).toContain('could not be loaded');
  await page.goto('/instances');
  await textOf(page.locator('.toasts')).toContain('The workflows could not be loaded');
});

test("a workflow that is newer than the page is not called deleted, and a file's header and footer are not rows", async () => {
  const page = await open('/instances');
  await page.getByText('No instances yet').waitFor();
  const write = { type: 'streamTo', destination: 'out.csv', header: 'Name', line: 'Ada', footer: 'End' };
  const { instance } = await api.run(step('a', write), {}, { name: 'Newcomer' });
  await textOf(page.getByRole('table')).toContain('Newcomer');
  await page.goto(`/instances/${instance}?tab=files`);
  await textOf(panel(page)).toMatch(/out.csv\s+1 row ·/);
});

test('editing the expiry of an entry never writes its old value back', async () => {
  const path = '/keystores/counts/sent';
  await api.ok('PUT', path, { value: 1 });
  const page = await open('/keystores?store=counts');
  await button(page, 'Edit sent').click();
  await page.getByLabel('Expires in').fill('3600');
  await api.ok('PUT', path, { value: 2 });
  await button(page, 'Save entry').click();
  await textOf(dialog(page).getByRole('alert')).toContain('has changed since you opened it');
  expect(await api.get(path)).toMatchObject({ value: 2, expires: null });
  await textOf(field(page, 'Value')).toBe('2');
  await button(page, 'Save entry').click();
  await countOf(dialog(page)).toBe(0);
  expect(await api.get(path)).toMatchObject({ value: 2, expires: expect.any(String) });
});

test('the list of workflows is not read again for an instance of a workflow that it has', async () => {
  const [first, second] = [
    await api.publish(step('a'), { name: 'Early' }),
    await api.publish(step('a'), { name: 'Late' }),
  ];
  await api.start(first);
  const page = await open('/instances');
  const table = page.getByRole('table', { name: 'Instances' });
  await textOf(table).toContain('Early');
  const reads = [];
  page.on('request', (call) => call.url().includes('/workflows?') && reads.push(call.url()));
  await api.start(second);
  await textOf(table).toContain('Late');
  expect(reads).toEqual([]);
});

test("an admin's link offers no dialog to a key that could not save it", async () => {
  await api.ok('POST', '/credentials', { name: 'for-reading', credentials: [] });
  const page = await open('/?dialog=new', { key: await api.apiKey('read') });
  await page.getByRole('heading', { name: 'Failing now' }).waitFor();
  expect(await dialog(page).count()).toBe(0);
  await page.goto('/credentials?set=new');
  await page.getByText('for-reading').waitFor();
  expect(await dialog(page).count()).toBe(0);
});

test('a view that could not be fetched says so in plain words, and can be tried again', async () => {
  const page = await open('/');
  await page.route('**/assets/keystores-*.js', (route) => route.abort());
  await link(page, 'Keystores').click();
  await textOf(page.getByRole('alert')).toContain('The server did not send this view');
  await page.unrouteAll();
  await button(page, 'Try again').click();
  await button(page, 'New entry').waitFor();
});
