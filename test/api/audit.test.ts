import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { routes } from '../../src/api/app.ts';
import { returns, step } from '../support/build.ts';
import { refusal } from '../support/client.ts';
import { apiInMemory } from '../support/memory-api.ts';

const ok = step('a', returns({ ok: true }));
const actions = async (api, query = '') => (await api.all(`/audit?${query}`, 2)).map(({ action }) => action);

test('a version shows its author and message, and the audit log has both', async () => {
  const { api } = apiInMemory();
  const id = await api.draft(ok);
  const { key, id: keyId } = await api.ok('POST', '/api-keys', { name: 'Deploys', role: 'admin' });
  await api.ok('POST', `/workflows/${id}/publish`, { message: ' Mend the URL ' }, { key });
  await api.ok('DELETE', `/api-keys/${keyId}`);
  const author = { id: keyId, name: 'Deploys' };
  expect(await api.get(`/workflows/${id}/versions/1`)).toMatchObject({ author, message: 'Mend the URL' });
  expect((await api.get('/audit?actor=Deploys')).items).toEqual([
    {
      id: expect.any(Number),
      time: expect.stringMatching(/^2030-01-01T/),
      actor: author,
      action: 'workflow.publish',
      target: id,
      details: { message: 'Mend the URL', version: 1 },
    },
  ]);
  expect(JSON.stringify(await api.get('/audit'))).not.toContain(key);
});

test("an actor's name is found whatever its case, accents and spaces, and an exact name finds only its own", async () => {
  const { api } = apiInMemory();
  for (const name of ['Zoë  Ng', 'ops', 'Ops']) {
    const { key } = await api.ok('POST', '/api-keys', { name, role: 'admin' });
    for (const made of ['a', 'b', 'c']) await api.ok('POST', '/workflows', { name: made }, { key });
  }
  const actors = async (typed) =>
    (await api.all(`/audit?actor=${encodeURIComponent(typed)}`, 2)).map(({ actor }) => actor.name).join();
  expect(await actors(' zoe ng')).toBe('Zoë  Ng,Zoë  Ng,Zoë  Ng');
  expect(await actors('ops')).toBe('ops,ops,ops');
  expect(await actors('OPS')).toBe('Ops,Ops,Ops,ops,ops,ops');
  expect(await actors('zoe')).toBe('');
});

test('the log is filtered by kind, action, target and time, newest first', async () => {
  const { api, world } = apiInMemory();
  const id = await api.publish(ok);
  await world.clock.pass(86_400_000);
  await api.ok('POST', `/workflows/${id}/versions/1/pause`);
  await api.apiKey('read');
  expect(await actions(api)).toEqual(['api_key.create', 'version.pause', 'workflow.publish', 'workflow.create']);
  expect(await actions(api, 'action=workflow')).toEqual(['workflow.publish', 'workflow.create']);
  expect(await actions(api, 'action=work')).toEqual([]);
  expect(await actions(api, `target=${id}&from=2030-01-02`)).toEqual(['version.pause']);
  expect(await actions(api, 'action=workflow.create&to=2030-01-01')).toEqual(['workflow.create']);
});

test("the entry for a change to a version has that version's number", async () => {
  const { api } = apiInMemory();
  const id = await api.publish(ok);
  await api.ok('POST', `/workflows/${id}/versions/1/deactivate`);
  await api.ok('DELETE', `/workflows/${id}/versions/1?force=true`);
  const { items } = await api.get('/audit?action=version');
  expect(items.map(({ details }) => details)).toEqual([{ version: 1, force: true }, { version: 1 }]);
});

test('a change that is refused leaves no entry', async () => {
  const { api } = apiInMemory();
  const id = await api.draft(step('a', { type: 'execute', id: 'absent' }));
  expect(refusal(await api.call('POST', `/workflows/${id}/publish`))).toEqual([422, 'invalid_workflow']);
  expect(await actions(api)).toEqual(['workflow.create']);
});

test('nothing is changed while its entry cannot be written', async () => {
  const { api, world } = apiInMemory();
  const id = await api.draft(ok);
  await world.env.CATALOG.prepare('ALTER TABLE audit RENAME TO elsewhere').run();
  vi.spyOn(console, 'error').mockImplementation(() => undefined);
  expect(refusal(await api.call('POST', `/workflows/${id}/publish`))).toEqual([503, 'unavailable']);
  expect((await api.get(`/workflows/${id}`)).latestVersion).toBeNull();
});

const changing = routes.map(({ spec }) => spec).filter(({ method, access }) => method !== 'get' && access !== 'public');
const nameOf = ({ method, path }) => `${method} ${path}`;

test('every route that takes a key and is no GET is audited as the manual says, or has a reason not to be', () => {
  const starts = ['post /inbox', 'post /batch/{workflow}'];
  const drafts = ['put /workflows/{id}', 'post /workflows/{id}/steps'];
  const checks = ['post /validate', 'post /credentials/{id}/test'];
  const isUpload = (name) => /^post \/files$|^\w+ \/uploads/.test(name);
  const unaudited = changing.filter(({ audit }) => !audit).map(nameOf);
  expect(unaudited.filter((name) => !isUpload(name)).sort()).toEqual([...starts, ...drafts, ...checks].sort());
  const manual = readFileSync('docs/security.md', 'utf8');
  for (const [kind, verb] of changing.flatMap(({ audit }) => (audit ? [audit.action.split('.')] : [])))
    expect(manual).toMatch(new RegExp(`^\\| \`${kind}\` \\|.*\`${verb}\``, 'm'));
});

test.each([
  ['read', []],
  [
    'operator',
    ['retry', 'cancel', 'pause', 'resume'].map((verb) => `/instances/{id}/${verb}`).concat('/jobs', '/jobs/{id}/stop'),
  ],
])('the role %s is refused every change but its own', async (role, own) => {
  const { api } = apiInMemory();
  const [key, id] = [await api.apiKey(role), await api.publish(ok)];
  const allowed = [];
  for (const { method, path } of changing) {
    const { status } = await api.call(method.toUpperCase(), path.replaceAll(/\{\w+\}/g, id), [{}], { key });
    if (status !== 403) allowed.push(path);
  }
  expect(allowed).toEqual(['/validate', ...own]);
});

test("an edit of a keystore is listed by its store, without the entry's key or value", async () => {
  const { api } = apiInMemory();
  await api.ok('PUT', '/keystores/blocked/ann@example.com', { value: 'fraud' });
  await api.ok('DELETE', '/keystores/blocked/ann@example.com');
  expect(await actions(api, 'target=blocked')).toEqual(['keystore.delete', 'keystore.set']);
  expect(JSON.stringify(await api.get('/audit'))).not.toMatch(/ann@|fraud/);
});
