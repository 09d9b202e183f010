import { Readable } from 'node:stream';
import { createTransport } from 'nodemailer';
import { expect, onTestFinished, test } from 'vitest';
import { State } from '../../../src/cli/local/state.ts';
import { describeRequest } from '../../../src/cli/mocks/describe.ts';
import { openMocks } from '../../../src/cli/mocks/mocks.ts';
import { Received } from '../../../src/cli/mocks/received.ts';
import { answerOf } from '../../../src/cli/mocks/services.ts';
import { folderWith } from '../support/command.ts';

function receivedIn(folder = folderWith()) {
  const received = new Received(new State(folder));
  onTestFinished(() => received.save());
  return received;
}

async function mailServer() {
  const received = receivedIn();
  const mocks = await openMocks(received);
  onTestFinished(mocks.close);
  const transport = createTransport({ host: '127.0.0.1', port: Number(mocks.loopbackMail.split(':')[1]) });
  const send = (message) => transport.sendMail({ from: 'a@example.com', to: 'b@example.com', ...message });
  return { send, items: () => received.list().items };
}

test('two servers at once each see only their own email', async () => {
  const [one, other] = [await mailServer(), await mailServer()];
  await one.send({
    subject: 'Für Ana',
    html: '<p>Hi, <a href="https://a.example/?a=1&amp;b=2">join</a></p>',
    bcc: 'c@example.com',
  });
  await other.send({ subject: 'For Bo', text: 'Hi' });
  const headers = [
    ['From', 'a@example.com'],
    ['To', 'b@example.com, c@example.com'],
  ];
  expect(one.items()).toMatchObject([
    { title: 'Für Ana', headers, text: 'Hi, join\n\njoin: https://a.example/?a=1&b=2' },
  ]);
  expect(other.items()).toMatchObject([{ title: 'For Bo' }]);
});

test('only the newest messages are kept, each cut short, and they outlast a restart', () => {
  const folder = folderWith();
  const received = receivedIn(folder);
  const long = 'x'.repeat(20_000);
  const files = Array(50).fill({ name: long, size: 1, text: long });
  for (let n = 0; n < 102; n++) received.add({ title: `${n}`, status: 200, headers: [], text: '', files: [] });
  received.add({ title: long, status: 200, headers: Array(50).fill([long, long]), text: long, files });
  received.save();
  const { items } = receivedIn(folder).list();
  expect([items.length, items[0].id, items[1].title, items.at(-1).title]).toEqual([100, 103, '101', '3']);
  expect(JSON.stringify(items[0]).length).toBeLessThan(70_000);
});

test.each([
  ['a long number', 'application/json', '{"n":12345678901234567890}', { text: '{\n  "n": 12345678901234567890\n}' }],
  ['broken JSON', 'application/json', '{"n":', { text: '{"n":' }],
  ['a broken form', 'multipart/form-data; boundary=x', 'no parts', { text: 'no parts' }],
  ['bytes', 'image/png', Buffer.from([0xff, 0xfe]), { files: [{ size: 2, text: null }] }],
  ['too much', 'text/plain', Buffer.alloc(11 * 2 ** 20), { text: expect.stringContaining('too large') }],
])('a body of %s is shown', async (_, type, body, shown) => {
  const call = Object.assign(Readable.from([Buffer.from(body)]), { headers: { 'content-type': type } });
  expect(await describeRequest(call)).toMatchObject(shown);
});

test('a path that a mock lacks is answered with those that it has', () => {
  const answer = answerOf(new URL('https://billing.stepwell-mock.internal/invoices/INV-1/pdf'), {});
  expect(answer).toMatchObject({ status: 404, body: expect.stringContaining('/invoices/INV-204/pdf') });
});
