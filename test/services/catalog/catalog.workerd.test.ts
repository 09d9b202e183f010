import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { loadVersion } from '../../../src/services/catalog/published.ts';
import { index } from '../../../src/services/index/index.ts';
import { loadCredentials } from '../../../src/services/vault/credentials.ts';
import { DAY, setClock } from '../../support/alarms.ts';
import { brokenD1, watchD1 } from '../../support/d1.ts';
import { api, apiWith, env, eventually, offers, refusal, returns, step, unique } from '../../support/worker.ts';

const ok = step('a', returns({ ok: true }));
const moveClock = (ms) => vi.setSystemTime(Date.now() + ms);

// On the real clock, publishing rings the workflow's scheduler, which drops what the cache holds or is reading.
let day = 0;
beforeEach(() => void setClock(Date.UTC(2090, 0, 1) + DAY * day++));
afterEach(() => void vi.restoreAllMocks());

test('a warm start, an unknown workflow and a wrong key read nothing from D1', async () => {
  const id = await api.publish(ok);
  const key = await api.apiKey('start');
  const { statements, database } = watchD1(env.CATALOG);
  const watched = apiWith({ CATALOG: database, INDEX: brokenD1 });
  const absent = unique();
  const calls = [
    [id, key],
    [absent, key],
    [id, `swk_${'x'.repeat(43)}`],
  ];
  const round = () =>
    Promise.all(calls.map(async ([workflow, key]) => (await watched.start(workflow, {}, { key })).status));
  expect(await round()).toEqual([200, 404, 401]);
  expect(statements.splice(0).length).toBeGreaterThan(0);
  expect(await round()).toEqual([200, 404, 401]);
  expect(statements).toEqual([]);
});

test('what another isolate changes is in force here within five seconds', async () => {
  const id = await api.publish(ok);
  const set = await api.vault({ token: 'secret' });
  const { id: keyId, key } = await api.ok('POST', '/api-keys', { name: 'Brief', role: 'start' });
  const state = async () => [
    (await api.start(id)).status,
    (await api.call('GET', '/me', undefined, { key })).status,
    (await loadCredentials(env, [set])).length,
  ];
  expect(await state()).toEqual([200, 200, 1]);
  await env.CATALOG.batch([
    env.CATALOG.prepare("update versions set state = 'paused' where workflow = ?").bind(id),
    env.CATALOG.prepare('delete from api_keys where id = ?').bind(keyId),
    env.CATALOG.prepare('delete from credential_sets where name = ?').bind(set),
  ]);
  expect(await state()).toEqual([200, 200, 1]);
  moveClock(5000);
  expect(await state()).toEqual([403, 401, 0]);
});

test('versions and unchanged credentials are the same objects each time', async () => {
  const [id, set] = [await api.publish(ok), await api.vault({ token: 'secret' })];
  expect(await loadVersion(env, id, 1)).toBe(await loadVersion(env, id, 1));
  const first = await loadCredentials(env, [set]);
  moveClock(60_000);
  expect(await loadCredentials(env, [set])).toBe(first);
  expect(await loadCredentials({ ...env, CATALOG: brokenD1 }, [])).toEqual([]);
});

test('secrets and API keys are not in the database in clear', async () => {
  await api.vault({ token: 'plain-to-see' });
  const key = await api.apiKey('read');
  const rows = await env.CATALOG.batch(
    ['credential_sets', 'api_keys'].map((table) => env.CATALOG.prepare(`select * from ${table}`)),
  );
  const stored = JSON.stringify(rows.map(({ results }) => results));
  expect(stored).toContain('token');
  for (const secret of ['plain-to-see', btoa('plain-to-see'), key]) expect(stored).not.toContain(secret);
});

test('saving a set moves it to the newest secret key', async () => {
  const set = await api.ok('POST', '/credentials', { name: unique(), credentials: [{ name: 'token', value: 'kept' }] });
  const opened = async (listed) => (await loadCredentials({ ...env, SECRET_KEYS: 'newer' }, [listed]))[0].credentials;
  expect(await opened(set.id)).toEqual([]);
  await apiWith({ SECRET_KEYS: `newer,${env.SECRET_KEYS}` }).ok('PUT', `/credentials/${set.id}`, set);
  expect(await opened(set.id)).toMatchObject([{ value: 'kept' }]);
});

test('a set stays in use while an instance of a deleted version is live', async () => {
  const set = await api.ok('POST', '/credentials', { name: unique(), credentials: [] });
  const id = await api.publish([step('a', offers('b')), step('b')], { credentials: [set.name] });
  const { instance } = await api.start(id);
  await api.republish(id, ok);
  await eventually(async () => expect(await api.instances(id)).toHaveLength(1));
  await env.CATALOG.prepare("update versions set state = 'deleted' where workflow = ?").bind(id).run();
  expect(refusal(await api.call('DELETE', `/credentials/${set.id}`))).toEqual([409, 'credentials_in_use']);
  await api.ok('POST', `/instances/${instance}/cancel`);
  expect((await api.call('DELETE', `/credentials/${set.id}`)).status).toBe(204);
});

test('links use PUBLIC_URL', async () => {
  const { startUrl } = await apiWith({ PUBLIC_URL: 'https://flows.example/' }).ok('POST', '/workflows', {
    name: 'A',
    id: 'linked',
  });
  expect(startUrl).toBe('https://flows.example/2022-02-14/start/linked');
});

test('without it, links use the origin at which the version was published', async () => {
  const id = await api.publish(ok, { webhook: {} });
  const elsewhere = `https://elsewhere.test/2022-02-14/workflows/${id}`;
  const { startUrl, webhookUrl } = await api.get(elsewhere);
  const rotated = await api.ok('POST', `${elsewhere}/webhook/rotate`);
  expect([startUrl, webhookUrl, rotated.webhookUrl].map((url) => new URL(url).origin)).toEqual(
    Array(3).fill(api.origin),
  );
});

test('a draft within its size limit is never too big for a row', async () => {
  const long = 'x'.repeat(1_030_000);
  expect(refusal(await api.call('POST', '/workflows', { name: 'A', tags: [long] }))).toEqual([413, 'too_large']);
  const id = await api.draft([], { errorHandler: long });
  expect(await env.CATALOG.prepare('select starts from workflows where id = ?').bind(id).first('starts')).toBe('[]');
});

test('storage that is down gives 503 with Retry-After, and no detail', async () => {
  vi.spyOn(console, 'error').mockImplementation(() => {});
  const id = await api.publish(ok);
  const overloaded = {
    command: () => Promise.reject(Object.assign(new Error('D1 aside, overloaded'), { overloaded: true })),
  };
  const INSTANCES = { newUniqueId: () => 'id', idFromString: (text) => text, get: () => overloaded };
  for (const answer of [
    await apiWith({ CATALOG: brokenD1 }).start(id),
    await apiWith({ CATALOG: brokenD1 }).call('GET', '/workflows'),
    await apiWith({ INDEX: brokenD1 }).call('GET', `/workflows/${id}/instances`),
    await apiWith({ INSTANCES }).start(id),
  ]) {
    expect([...refusal(answer), answer.headers.get('retry-after')]).toEqual([503, 'unavailable', '2']);
    expect(answer.text).not.toContain('D1');
  }
  expect((await apiWith({ INDEX: brokenD1 }).get(`/workflows?q=${id}`)).items).toMatchObject([
    { id, recentRuns: [], recentRunsUnknown: true },
  ]);
});

test.each([{ ADMIN_KEY: undefined }, { ADMIN_KEY: ' ' }, { SECRET_KEYS: '' }])(
  'with %j nothing is served',
  async (secrets) => {
    for (const path of [`${api.origin}/health`, '/workflows']) {
      const answer = await apiWith(secrets).call('GET', path);
      expect(refusal(answer)).toEqual([503, 'not_configured']);
      expect(answer.body.error.message).toContain(`wrangler secret put ${Object.keys(secrets)[0]}`);
    }
  },
);

test('a webhook token is not stored in clear, and outlasts the secret that sealed it', async () => {
  const id = await api.publish(ok, { webhook: {} });
  const { webhookUrl } = await api.get(`/workflows/${id}`);
  const row = await env.CATALOG.prepare('select * from workflows where id = ?').bind(id).first();
  expect(JSON.stringify(row)).not.toContain(webhookUrl.split('/').at(-1));

  const later = apiWith({ SECRET_KEYS: 'another secret' });
  expect((await later.call('POST', webhookUrl, {}, { key: null })).status).toBe(200);
  expect(await later.get(`/workflows/${id}`)).not.toHaveProperty('webhookUrl');
  const rotated = await later.ok('POST', `/workflows/${id}/webhook/rotate`);
  expect(await later.get(`/workflows/${id}`)).toMatchObject(rotated);
});

test('a workflow is deleted although the index still lists many of its instances as live', async () => {
  const id = await api.publish(ok);
  await api.ok('POST', `/batch/${id}`, Array(30).fill({}));
  await eventually(async () => expect(await api.instances(id, 'status=completed')).toHaveLength(30));
  await env.INDEX.prepare("update groups set status = 'waiting' where workflow = ?").bind(id).run();
  expect(await index.listLive(env, { formerly: id }, { limit: 50 })).toHaveLength(30);
  expect((await api.call('DELETE', `/workflows/${id}?confirm=Test`)).status).toBe(204);
});

test.each(['flows.example', 'localhost:8787'])('with a PUBLIC_URL of %s it refuses to serve', async (PUBLIC_URL) => {
  const answer = await apiWith({ PUBLIC_URL }).call('GET', '/workflows');
  expect([...refusal(answer), answer.body.error.message]).toEqual([
    503,
    'not_configured',
    expect.stringContaining('PUBLIC_URL'),
  ]);
});
