import { expect, test } from 'vitest';
import {
  api,
  button,
  card,
  choose,
  dialog,
  download,
  field,
  link,
  mock,
  offers,
  open,
  posts,
  region,
  step,
  textOf,
  upload,
  write,
} from './support/browser.ts';

test('workflows are searched, sorted, copied and deleted', async () => {
  await api.draft(step('a'), { name: 'Apples', tags: ['Fruit'] });
  await api.run([step('a', offers('b')), step('b')], {}, { name: 'Beans' });
  const page = await open('/');
  const names = () => expect.poll(() => page.locator('.name').allInnerTexts());
  await names().toEqual(['Beans', 'Apples']);
  await button(page, 'Name').click();
  await names().toEqual(['Apples', 'Beans']);
  await button(page, 'Fruit').click();
  await names().toEqual(['Apples']);
  await button(page, 'Tag: Fruit').click();
  await page.getByRole('searchbox').fill('bean');
  await names().toEqual(['Beans']);

  await choose(page, button(page, 'Actions for Beans'), 'Copy');
  await button(page, 'Copy workflow').click();
  await page.getByRole('heading', { name: 'Beans copy' }).waitFor();
  await page.goBack();
  await choose(page, button(page, 'Actions for Beans'), 'Delete');
  await field(page, 'Type its name to confirm').fill('Bean');
  expect(await button(page, 'Delete workflow').isDisabled()).toBe(true);
  await field(page, 'Type its name to confirm').fill('Beans');
  await button(page, 'Delete workflow').click();
  await page.getByLabel('Cancel its unfinished instances').check();
  await button(page, 'Delete workflow').click();
  await names().toEqual(['Beans copy']);
});

test('a workflow is made from an example, twice, and runs on the payload that is offered', async () => {
  const page = await open('/');
  for (const name of ['First refunds', 'Second refunds']) {
    await page.goto('/?dialog=new');
    await field(page, 'Name').fill(name);
    await page.getByRole('radio', { name: /^Refund approval/ }).check();
    await button(page, 'Create workflow').click();
    await card(page, 'Request a refund').waitFor();
    await button(page, 'No problems').waitFor();
  }
  await button(page, 'Test').click();
  await button(page, 'Run test').click();
  await textOf(region(page, 'Response')).toContain('outcome: "pending"');
  expect((await api.get('/workflows?q=refunds')).items).toHaveLength(2);
});

test('a secret is stored, never shown, and kept when its set is edited', async () => {
  const shop = await mock();
  const page = await open('/credentials?set=new');
  await field(page, 'Set name').fill('shop');
  await field(page, 'Name').fill('token');
  await page.getByLabel('Value').fill('a-long\nsecret');
  await button(page, 'Save set').click();
  await button(page, 'Edit shop').click();
  expect(await page.getByLabel('Value').inputValue()).toBe('');
  await field(page, 'Description').fill('The online shop');
  await button(page, 'Save set').click();
  await textOf(page.getByRole('table')).toContain('The online shop');
  await api.run(step('a', posts(shop.url, { token: '{{CREDENTIAL.shop.token}}' })), {}, { credentials: ['shop'] });
  expect(shop.calls[0].body).toEqual({ token: 'a-long\nsecret' });
  await button(page, 'Delete shop').click();
  await button(dialog(page), 'Delete').click();
  await textOf(dialog(page).getByRole('alert')).toContain('while it is used');
});

test('a file is uploaded, downloaded and deleted', async () => {
  const page = await open('/files');
  await upload(page, button(page, 'Upload'), 'prix & café.csv', 'a;b\né;2\n');
  expect(await download(page, button(page, 'Download prix & café.csv'))).toBe('a;b\né;2\n');
  await button(page, 'Delete prix & café.csv').click();
  await button(dialog(page), 'Delete').click();
  await page.getByText('No files yet').waitFor();
});

test('a large file goes in parts with its progress shown, and one that fails is named and stops no other', async () => {
  const page = await open('/files');
  let release = () => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route('**/parts/2', (route) => released.then(() => route.continue()));
  const choosing = page.waitForEvent('filechooser');
  await button(page, 'Upload').click();
  const refused = `${'long '.repeat(52)}.csv`;
  await (await choosing).setFiles([
    { name: refused, mimeType: 'text/csv', buffer: Buffer.from('a') },
    { name: 'large.csv', mimeType: 'text/csv', buffer: Buffer.alloc(9 * 2 ** 20, 'a') },
  ]);
  await page.getByText('Uploading large.csv: 8 MiB of 9 MiB').waitFor();
  await textOf(page.locator('.notice')).toContain(`${refused} was not uploaded.`);
  release();
  await button(page, 'Delete large.csv').waitFor();
  const [file, ...others] = await api.all('/files');
  expect([file.size, others]).toEqual([9 * 2 ** 20, []]);
  await api.ok('DELETE', `/files/${file.id}`);
});

test('a keystore entry is set, edited and deleted', async () => {
  const page = await open('/keystores');
  await button(page, 'New entry').click();
  await field(page, 'Keystore').fill('sms replies');
  await field(page, 'Key').fill('+61/400?#');
  await write(field(page, 'Value'), '{id: 7311940265508812345}');
  await button(page, 'Save entry').click();
  await textOf(page.getByRole('table')).toContain('{"id":7311940265508812345}');
  await button(page, 'New entry').click();
  await field(page, 'Key').fill('+61/400?#');
  await write(field(page, 'Value'), '1');
  await button(page, 'Save entry').click();
  await textOf(dialog(page)).toContain('has an entry already');
  await button(dialog(page), 'Cancel').click();
  await button(page, 'Edit +61/400?#').click();
  await write(field(page, 'Value'), '"changed"');
  await button(page, 'Save entry').click();
  await expect
    .poll(async () => (await api.get('/keystores/sms%20replies')).items)
    .toMatchObject([{ key: '+61/400?#', value: 'changed' }]);
  await button(page, 'Delete +61/400?#').click();
  await button(dialog(page), 'Delete').click();
  await page.getByText('No entries').waitFor();
});

test('a read key is made, can change nothing, and is signed out when revoked', async () => {
  const id = await api.draft(step('a', offers('a')));
  const page = await open('/api-keys');
  await button(page, 'New key').click();
  await field(page, 'Name').fill('Auditor');
  await page.getByLabel('It may').selectOption('read');
  await button(page, 'Create key').click();
  const key = await dialog(page).locator('code').innerText();
  await page.keyboard.press('Escape');

  const reader = await open(`/workflows/${id}?step=a`, { key });
  await reader.getByText('Read only').waitFor();
  await card(reader, 'a').waitFor();
  expect(await reader.getByRole('button', { name: /^(Add|Remove|Publish|Test)/ }).count()).toBe(0);
  expect(await link(reader, 'API keys').count()).toBe(0);

  await button(page, 'Revoke Auditor').click();
  await button(dialog(page), 'Revoke').click();
  await reader.getByText('That key is not valid here.').waitFor();
});

test('a list that fails to load says so, and loads when asked again', async () => {
  const page = await open('/');
  await page.route('**/2022-02-14/files', (route) => route.abort());
  await link(page, 'Files').click();
  await textOf(page.getByRole('alert')).toContain('The server did not answer');
  await page.unrouteAll();
  await button(page, 'Try again').click();
  await page.getByText('No files yet').waitFor();
});
