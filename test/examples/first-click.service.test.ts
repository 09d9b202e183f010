// The real `stepwell dev`, and each example run as the console's Test runs it: on the payload that is offered.
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { samplePayload } from '../../src/console/testing/sample-payload.ts';
import { folderWith } from '../cli/support/command.ts';
import { dev } from '../cli/support/dev.ts';
import { eventually, mock, posts, refusal, step } from '../support/service.ts';
import { exampleFile } from './load.ts';

const has = (text) => expect.stringContaining(text);
const request = (to, text = '') => ({ title: has(to), status: 200, text: has(text) });
const email = (subject, text = '', more = {}) => ({ title: has(subject), status: null, text: has(text), ...more });
const PDF = { name: 'INV-204.pdf', size: 573, text: null };

/** In the order of running. `sent` is what the mocks get, oldest first. */
const FIRST_CLICKS = {
  hello: { reply: { message: 'Hello, Stepwell!' }, sent: [] },
  'refund-approval': { status: 'waiting', reply: { outcome: 'pending' }, sent: [] },
  'csv-campaign': { status: 'waiting', reply: { contacts: 4 }, sent: Array(3).fill(request('/sms', '/execute/')) },
  'api-export': {
    reply: { orders: 3 },
    sent: [
      request('/oauth/token', 'grant_type: client_credentials'),
      request('/orders'),
      request('/orders?cursor=2'),
      email('Orders', '3 orders', { files: [{ name: 'orders.csv', text: has('A-1001,Corner Café,250') }] }),
    ],
  },
  invoice: {
    sent: [
      request('/INV-204/pdf'),
      { ...request('/archive'), files: [PDF] },
      email('INV-204', '/links/', { files: [PDF] }),
    ],
  },
  'invoice-inbox': { sent: [request('/v1/messages', 'JVBERi'), request('Invoices:append', 'Harbour Books')] },
  'sms-question': { status: 'waiting', sent: [request('/sms', 'Is Tuesday good?')] },
  'sms-inbound': { reply: has('Thank you'), sent: [] },
  leaderboard: { reply: { leader: 'Perth', changed: true }, sent: [email('Perth takes the lead', 'Perth 350.5 3')] },
  'welcome-email': { sent: [email('Welcome, Corner Café', 'Your account is ready.')] },
  'chat-alert': { sent: [request('/chat', 'Welcome email failed with email_failed')] },
  'github-webhook': { sent: [request('/chat', 'New issue in example/shop')] },
  'order-webhook': { sent: [request('/shipments', '$82.50')] },
  'feed-digest': { reply: { entries: 3 }, sent: [request('feeds.'), request('feeds.'), email('3', 'Ferries & buses')] },
  'nightly-check': { reply: { overdue: 1 }, sent: [request('/invoices'), request('/chat', 'Overdue invoices: 1')] },
};

test('every example works at the first click, and the mocks list what they were sent', async () => {
  const { api, origin, run } = await dev(folderWith());
  const files = readdirSync('examples', { recursive: true }).filter((path) => path.endsWith('workflow.json'));
  expect(Object.keys(FIRST_CLICKS).sort()).toEqual(files.map((path) => JSON.parse(exampleFile(path)).id).sort());
  expect(run.stdout).toContain(`${origin}/mocks`);
  const received = async () => (await api.get('/mocks')).items.toReversed();

  for (const [id, { status = 'completed', reply, sent }] of Object.entries(FIRST_CLICKS)) {
    const before = (await received()).length;
    const { draft, problems } = await api.get(`/workflows/${id}`);
    const result = await api.ok('POST', `/workflows/${id}/test`, samplePayload(draft));
    const { warnings } = await api.reaches(result.instance, status);
    expect({ id, problems, warnings, reply: result.return }).toMatchObject({
      id,
      problems: [],
      warnings: [],
      ...(reply && { reply }),
    });
    await eventually(async () => expect({ id, sent: (await received()).slice(before) }).toMatchObject({ id, sent }));
  }

  const all = await received();
  expect(JSON.stringify(all)).not.toMatch(/not-a-real|stepwell-exit-pass/);
  const { replyUrl } = JSON.parse(all[0].text);
  expect(await api.ok('POST', replyUrl, { text: 'Yes' }, { key: null })).toEqual({ recorded: true });

  // A workflow's own server on this machine gets its request, even at a mock's path.
  const own = await mock();
  await api.run(step('a', posts(`${own.url}/chat`, {})));
  expect([own.calls.length, (await received()).length]).toEqual([1, all.length]);

  const listWith = async (key) => refusal(await api.call('GET', '/mocks', undefined, { key }));
  expect(await listWith(null)).toEqual([401, 'unauthorized']);
  expect(await listWith('wrong')).toEqual([401, 'unauthorized']);
  expect(await listWith(await api.apiKey('read'))).toEqual([403, 'forbidden']);
}, 240_000);
