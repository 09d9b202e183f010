// These tests have a server to themselves, to restart it and to see all that is in its bucket.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { startModel } from '../../model/model.ts';
import { BUCKET_LISTER, keysInBucket } from '../../support/server.ts';
import { Client, compare, eventually, fails, mock, posts, returns, saves, step } from '../../support/service.ts';

let persist: string;
let server: Awaited<ReturnType<typeof startModel>>;
let api: Client;

async function start() {
  server = await startModel({ script: inject('script'), persist, workers: [BUCKET_LISTER] });
  api = new Client(server.origin);
}

beforeAll(async () => {
  persist = await mkdtemp(join(tmpdir(), 'stepwell-streams-'));
  await start();
});

afterAll(async () => {
  await server.stop();
  await rm(persist, { recursive: true });
});

const stored = () => keysInBucket(server);
const emptied = () => eventually(async () => expect(await stored()).toEqual([]));
const reading = (from, ...actions) => ({ ...step('read', ...actions), stream: { headerIndex: 0, ...from } });

test('a copy is dropped when its stream ends or is refused', async () => {
  const { url } = await mock(() => ({ body: 'n\n1\n' }));
  expect((await api.run(reading({ url }, returns('{{memory.record.n}}')))).body).toBe('1');
  await emptied();
  expect((await api.run(reading({ url }, returns('{{memory.record.m}}')))).body.error.code).toBe('column_not_found');
  await emptied();
});

test.each([
  ['POST', '/cancel'],
  ['DELETE', ''],
])('a failed stream keeps its bytes until %s /instances/{id}%s', async (method, path) => {
  const { url } = await mock(() => ({ body: 'n\n1\n' }));
  const { id: file } = await api.ok('POST', '/files', 'n\n1\n');
  for (const from of [{ url }, { file }]) {
    const { instance } = await api.run(reading(from, fails()));
    if (from.file) await api.ok('DELETE', `/files/${file}`);
    expect(await stored()).toContainEqual(expect.stringContaining(from.file ? `${file}/bytes` : instance));
    await api.ok(method, `/instances/${instance}${path}`);
    await eventually(async () => expect((await stored()).filter((key) => key.includes(instance))).toEqual([]));
  }
  await emptied();
});

test('after a restart, a stream goes on from its row in the same bytes', async () => {
  const lines = Array.from({ length: 60_000 }, (_, n) => `${n},"Zoë\n${'é'.repeat(40)}"\n`).join('');
  const source = await mock((_, count) => ({ body: count === 1 ? `n,name\n${lines}` : 'n,name\nchanged,\n' }));
  const receiver = await mock((_, count) => (count === 1 ? new Promise(() => {}) : {}));
  const read = reading(
    { url: source.url },
    saves({ 'instance.sum': 'M{ {{instance.sum ?? 0}} + {{memory.record.n}} }' }),
    { type: 'streamTo', destination: 'out.csv', line: '{{memory.record}}' },
  );
  read.eval.push({
    conditions: [compare('{{loop.index}}', '==', 34_567)],
    actions: [posts(receiver.url, {}, { stream: true })],
  });
  const { instance } = await api.start(await api.publish(read), {}, { headers: { prefer: 'respond-async' } });
  await eventually(() => expect(receiver.calls).toHaveLength(1));

  await server.stop();
  await start();

  const { data, files } = await api.reaches(instance, 'completed', 50);
  expect([data.sum, source.calls.length, receiver.calls.length]).toEqual([1_799_970_000, 1, 2]);
  expect((await api.get(`/files/${files[0].id}`)) === lines).toBe(true);
  await api.ok('DELETE', `/instances/${instance}`);
  await emptied();
}, 90_000);
