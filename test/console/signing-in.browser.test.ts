import { expect, test } from 'vitest';
import { api, button, countOf, field, hold, link, open, returns, step, textOf } from './support/browser.ts';

const signInOf = (page) => page.getByRole('heading', { name: 'Sign in to Stepwell' });
const newKey = (role) => api.ok('POST', '/api-keys', { name: role, role });

async function signIn(page, key) {
  await page.getByLabel('API key').fill(key);
  await button(page, 'Sign in').click();
}

test('signing out and in is followed by the other tabs', async () => {
  const page = await open('/files');
  const other = await page.context().newPage();
  await other.goto('/keystores');
  await other.getByText('No keystores yet').waitFor();
  await button(page, 'Sign out').click();
  await signInOf(other).waitFor();
  await signIn(page, api.adminKey);
  await other.getByText('No keystores yet').waitFor();
});

test("a revoked key's page goes by itself, and what it showed is not there for the next key", async () => {
  await api.ok('POST', '/credentials', { name: 'payroll', credentials: [] });
  const { id, key } = await newKey('admin');
  const page = await open('/credentials', { key });
  await page.getByText('payroll').waitFor();
  await api.ok('DELETE', `/api-keys/${id}`);
  await page.getByText('That key is not valid here.').waitFor();
  await hold(page, '**/2022-02-14/credentials', 'GET');
  await signIn(page, api.adminKey);
  await page.getByRole('heading', { name: 'Credentials' }).waitFor();
  expect(await page.getByRole('main').innerText()).not.toContain('payroll');
});

test("a test's headers, which may hold a token, are not there for the next key", async () => {
  const page = await open(`/workflows/${await api.publish(step('a', returns({})))}?test=new`);
  await button(page, /^Headers/).click();
  await field(page, 'Headers').fill('Authorization: Bearer theirs');
  await button(page, 'Sign out').click();
  await signIn(page, (await newKey('admin')).key);
  await button(page, /^Headers/).click();
  expect(await field(page, 'Headers').inputValue()).toBe('');
});

test('a link replaces a good sign-in only with a key that works', async () => {
  const page = await open('/files');
  await link(page, 'API keys').waitFor();
  const toast = page.locator('.toasts');
  await page.goto('/jobs#key=an-old-key');
  await textOf(toast).toContain('The key in the link was not used. It is not valid here.');
  await page.goto(`/jobs#key=${(await newKey('start')).key}`);
  await textOf(toast).toContain('It can only start workflows.');
  await page.reload();
  await link(page, 'API keys').waitFor();
  await page.goto(`/files#key=${(await newKey('read')).key}`);
  await page.getByText('No files yet').waitFor();
  await countOf(link(page, 'API keys')).toBe(0);
  expect(page.url()).toBe(`${api.origin}/files`);
});
