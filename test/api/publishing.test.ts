import { expect, test } from 'vitest';
import { returns, step } from '../support/build.ts';
import { refusal } from '../support/client.ts';
import { apiInMemory } from '../support/memory-api.ts';

const says = (text) => step('a', returns({ text }));

async function withTwoVersions() {
  const { api } = apiInMemory();
  const id = await api.publish(says('good'));
  await api.republish(id, says('bad'));
  const path = `/workflows/${id}`;
  async function compared() {
    const [{ version, items }, { unpublishedChanges }] = [await api.get(`${path}/changes`), await api.get(path)];
    expect(unpublishedChanges).toBe(items.length);
    return [version, ...items.map(({ kind, name }) => `${kind} ${name}`)];
  }
  return { api, id, path, compared };
}

test('changes are listed against the version that a start would get', async () => {
  const { api, path, compared } = await withTwoVersions();
  expect(await compared()).toEqual([2]);
  await api.ok('POST', `${path}/versions/2/pause`);
  expect(await compared()).toEqual([1, 'changed a']);
  await api.ok('POST', `${path}/versions/2/deactivate`);
  expect(await compared()).toEqual([1, 'changed a']);
  await api.ok('POST', `${path}/versions/1/pause`);
  expect(await compared()).toEqual([null, 'added name', 'added a']);
  await api.ok('DELETE', `${path}/versions/2`);
  await api.ok('POST', `${path}/versions/1/resume`);
  expect(await compared()).toEqual([1, 'changed a']);
});

test.each([
  ['the draft is edited', (api, path) => api.ok('PUT', path, { name: 'Other', steps: [says('bad')] })],
  ['the live version is paused', (api, path) => api.ok('POST', `${path}/versions/2/pause`)],
  ['someone else publishes', (api, path) => api.ok('POST', `${path}/publish`)],
])('a publish with a fingerprint is refused if meanwhile %s', async (_, meanwhile) => {
  const { api, path } = await withTwoVersions();
  const { fingerprint } = await api.get(`${path}/changes`);
  await meanwhile(api, path);
  const { latestVersion } = await api.get(path);
  expect(refusal(await api.call('POST', `${path}/publish`, { fingerprint }))).toEqual([412, 'precondition_failed']);
  const fresh = { fingerprint: (await api.get(`${path}/changes`)).fingerprint };
  expect((await api.ok('POST', `${path}/publish`, fresh)).version).toBe(latestVersion + 1);
});

test('a fingerprint covers the apps that the draft uses, and publishes once', async () => {
  const { api } = apiInMemory();
  const app = (url) => ({
    id: 'site',
    name: 'Site',
    baseUrl: 'https://example.com',
    operations: { home: { request: { url } } },
  });
  await api.ok('POST', '/apps', app('/old'));
  const path = `/workflows/${await api.draft(step('a', { type: 'app', use: 'site.home' }))}`;
  const publish = async (fingerprint) => (await api.call('POST', `${path}/publish`, { fingerprint })).status;
  const before = await api.get(`${path}/changes`);
  await api.ok('PUT', '/apps/site', app('/new'));
  expect(await publish(before.fingerprint)).toBe(412);
  const { fingerprint } = await api.get(`${path}/changes`);
  expect((await Promise.all([publish(fingerprint), publish(fingerprint)])).sort()).toEqual([200, 412]);
});

test.each([
  [[{ name: 'shop', version: '1.0.0' }], 'This is not a step: it has "version"'],
  [[step('b'), { id: 7, name: 'Ada' }], 'Item 2 of 2 is not a step: its "id" is not text'],
  [[{ type: 'return', stream: true }], 'it has "type"'],
  [[{}], 'it has no "id"'],
  [[{ id: 'w', steps: [] }], 'it is a whole workflow'],
  [[[step('b')]], 'it is an array'],
])('an upload of %j is refused whole', async (body, cause) => {
  const { api } = apiInMemory();
  const path = `/workflows/${await api.draft(says('kept'))}/steps`;
  const answer = await api.call('POST', path, body);
  expect([answer.status, answer.body.error.message]).toEqual([400, expect.stringContaining(cause)]);
  expect(await api.get(path)).toEqual([says('kept')]);
});

test('empty steps, steps with mistakes and exports are uploaded', async () => {
  const { api } = apiInMemory();
  const exported = { id: null, workflowId: null, name: 'Empty', colour: 'red' };
  const steps = [{ id: 'b' }, { id: 'c', eval: 5, typo: 1 }, { fetch: { url: 'example.com' } }, exported, exported];
  expect((await api.ok('POST', `/workflows/${await api.draft([])}/steps`, steps)).draft.steps).toHaveLength(5);
});

test("a test's workflow sees the headers that are sent apart, and no others", async () => {
  const { api } = apiInMemory();
  const path = `/workflows/${await api.draft(step('a', returns('{{request}}')))}/test?n=1&n=2`;
  const send = (form) => api.call('POST', path, {}, { headers: { cookie: 'own=1', 'workflow-test-headers': form } });
  expect((await send(`X-Shop=Z%C3%BCrich&Accept=a&accept=b&x-api-key=${api.adminKey}`)).body.return).toEqual({
    method: 'POST',
    headers: { 'x-shop': 'Zürich', accept: 'a, b' },
    query: { n: ['1', '2'] },
  });
  for (const form of ['a+b=1', 'a=1%0A2']) expect(refusal(await send(form))).toEqual([400, 'invalid_request']);
});
