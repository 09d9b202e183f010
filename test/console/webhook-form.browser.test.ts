import { expect, test } from 'vitest';
import { api, button, hold, mock, open, posts, returns, step, textOf } from './support/browser.ts';

test("a webhook's form sends the chosen method, headers and body, and shows the answer as text", async () => {
  const echo = returns(['{{request.method}}', '{{request.headers.x-note}}', '{{payload.tag}}']);
  const id = await api.publish(step('a', echo), { webhook: { reply: true } });
  const page = await open((await api.get(`/workflows/${id}`)).webhookUrl, { key: null });
  await page.getByLabel('Method').selectOption('PUT');
  await page.getByLabel('Body').fill('{"tag": "<b>bold</b>"}');
  await page.getByLabel('Headers').fill('no colon');
  await button(page, 'Send test request').click();
  await textOf(page.getByRole('status')).toContain('Name: value');

  await page.getByLabel('Headers').fill('X-Note: at 10:30\n');
  await button(page, 'Send test request').click();
  await textOf(page.getByRole('status')).toBe('200\n["PUT","at 10:30","<b>bold</b>"]');
});

test("a webhook's form is sent once by a double click or a held Enter, whether the answer is quick or slow", async () => {
  const id = await api.publish(step('a', posts((await mock()).url)), { webhook: { reply: true } });
  const { webhookUrl } = await api.get(`/workflows/${id}`);
  const page = await open(webhookUrl, { key: null });
  const [send, status] = [button(page, 'Send test request'), page.getByRole('status')];
  const sent = [];
  page.on('request', (request) => sent.push(request.postData()));
  await send.dblclick({ delay: 60 });
  await textOf(status).toContain('200');

  const release = await hold(page, webhookUrl);
  await page.getByLabel('Body').fill('{"n": 2}');
  await send.focus();
  for (let presses = 0; presses < 3; presses++) await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');
  await page.getByLabel('Body').fill('{"n": 3}');
  await send.click({ force: true });
  release();
  await textOf(status).toContain('200');
  expect(sent).toEqual(['{}', '{"n": 2}']);
});
