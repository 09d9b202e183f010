import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { authorizationServer, OIDC_CLIENT } from '../support/oidc.ts';
import {
  api,
  button,
  card,
  dialog,
  draftOf,
  field,
  LAPTOP,
  mock,
  open,
  panel,
  posts,
  returns,
  step,
  textOf,
} from './support/browser.ts';

async function fill(page, values) {
  for (const [name, value] of Object.entries(values)) await field(dialog(page), name).fill(value);
}

test('a connection is made, consented to, tested, revoked and connected again', async () => {
  const issuer = await authorizationServer(api.origin);
  const page = await open('/credentials', { elsewhere: [issuer.url] });
  const row = page.getByRole('row').filter({ hasText: 'accounts' });
  await button(page, 'New connection').click();
  await dialog(page).getByLabel('Type').selectOption('oauth2_code');
  await fill(page, {
    'Connection name': 'accounts',
    'Client ID': OIDC_CLIENT.clientId,
    'Client secret': `${OIDC_CLIENT.clientSecret}\n`,
    Hosts: `${issuer.api.url}/v1`,
    'Token URL': `${issuer.url}/token`,
    Scope: 'openid offline_access',
  });
  await textOf(dialog(page)).toContain(`${api.origin}/2022-02-14/connections/callback`);
  await button(page, 'Save connection').click();
  await textOf(dialog(page).getByRole('alert')).toBe('Fill in "Authorize URL".');
  expect((await dialog(page).getByRole('alert').boundingBox()).y).toBeLessThan(LAPTOP.height - 100);
  await fill(page, { 'Authorize URL': `${issuer.url}/auth` });
  await button(page, 'Save connection').click();
  await textOf(row).toContain('Not connected');

  await button(page, 'Connect accounts').click();
  await page.locator('[name=login]').fill('ann');
  await page.locator('[name=password]').fill('anything');
  await button(page, 'Sign-in').click();
  await button(page, 'Continue').click();
  await page.getByText('accounts is connected.').waitFor();

  await button(page, 'Test accounts').click();
  await fill(page, { 'URL to try': issuer.api.url });
  await button(page, 'Run test').click();
  await textOf(dialog(page).getByRole('status')).toMatch(/Passed\. .* answered 200/);

  const steps = step('a', posts(issuer.api.url, {}, { auth: 'accounts' }), returns('{{http.data}}'));
  const id = await api.publish(steps, { credentials: ['accounts'] });
  await issuer.expireToken();
  expect((await api.start(id)).body).toEqual({ for: 'ann' });
  expect(issuer.grants).toEqual(['authorization_code', 'refresh_token', 'refresh_token']);

  await issuer.revokeGrant();
  const { body, instance } = await api.start(id);
  expect(body.error.code).toBe('auth_failed');
  await page.goto('/credentials');
  await textOf(row).toMatch(/Needs attention.*invalid_grant/s);
  await button(page, 'Reconnect accounts').click();
  await button(page, 'Continue').click();
  await page.getByText('accounts is connected.').waitFor();
  await api.ok('POST', `/instances/${instance}/retry`);
  await api.reaches(instance, 'completed');
});

test("a request's form makes a connection from a pasted key file, and lists it", async () => {
  const id = await api.draft({ ...step('a'), fetch: { url: 'https://sheets.googleapis.com/' } });
  const page = await open(`/workflows/${id}`);
  await card(page, 'a').getByText('Fetch', { exact: true }).click();
  await button(panel(page), 'More settings').click();
  await button(panel(page), 'New connection').click();
  await dialog(page).getByLabel('Type').selectOption('jwt');
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const file = { client_email: 'bot@example.com', private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }) };
  await fill(page, {
    'Connection name': 'sheets',
    'Private key': JSON.stringify(file, null, 2),
    Hosts: '*.googleapis.com',
  });
  expect(await field(dialog(page), 'Issuer').inputValue()).toBe('bot@example.com');
  await button(page, 'Save connection').dblclick();
  await draftOf(id).toMatchObject({ credentials: ['sheets'], steps: [{ fetch: { auth: 'sheets' } }] });
  await textOf(panel(page)).toContain('Ready');
  const set = (await api.all('/credentials')).find(({ name }) => name === 'sheets');
  expect(set.auth).toEqual({
    type: 'jwt',
    hosts: ['*.googleapis.com'],
    tokenUrl: 'https://oauth2.googleapis.com/token',
  });
});

test('saving a set removes no credential that someone added meanwhile', async () => {
  const set = await api.ok('POST', '/credentials', { name: 'shared', credentials: [{ name: 'one', value: '1' }] });
  const path = `/credentials/${set.id}`;
  const page = await open(`/credentials?set=${set.id}`);
  await fill(page, { Description: 'Mine' });
  await api.ok('PUT', path, { ...set, credentials: [...set.credentials, { name: 'two', value: '2' }] });
  await button(page, 'Save set').click();
  await textOf(dialog(page).getByRole('alert')).toContain('Someone has changed this set');
  await button(page, 'Cancel').click();
  await button(page, 'Edit shared').click();
  await fill(page, { Description: 'Mine' });
  await button(page, 'Save set').click();
  await expect
    .poll(() => api.get(path))
    .toMatchObject({ description: 'Mine', credentials: [{ name: 'one' }, { name: 'two' }] });
});

test('the hint for a set with dots in its name works, and a pasted token loses its line break', async () => {
  const shop = await mock();
  const page = await open('/credentials?set=new');
  await fill(page, { 'Set name': 'api.example.com', Name: 'token', Value: 'pasted-token\n' });
  const [placeholder] = (await dialog(page).innerText()).match(/\{\{.*\}\}/);
  await button(page, 'Save set').click();
  await button(page, 'Edit api.example.com').waitFor();
  const request = posts(shop.url, {}, { headers: { 'x-token': `<${placeholder}>` } });
  await api.run(step('a', request), {}, { credentials: ['api.example.com'] });
  expect(shop.calls.map(({ headers }) => headers['x-token'])).toEqual(['<pasted-token>']);
});
