// The commands that talk to a deployment.
import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { startServer } from '../support/server.ts';
import {
  bareApi as api,
  Client,
  eventually,
  fails,
  mock,
  offers,
  posts,
  returns,
  step,
  unique,
} from '../support/service.ts';
import { folderWith, launch } from './support/command.ts';

function launchAt({ origin, adminKey }, folder, args, input?) {
  return launch(folder, args, { env: { STEPWELL_URL: origin, STEPWELL_API_KEY: adminKey }, input });
}

const run = (folder, ...args) => launchAt(api, folder, args).ended;
const workflow = (id, ...actions) => ({ id, name: 'Test', steps: [step('a', ...actions)] });
const read = (...path) => readFileSync(join(...path), 'utf8');

test('push shows the difference, and publishes only what has changed', async () => {
  const id = unique();
  const folder = folderWith({ 'workflow.json': { $schema: './x.json', ...workflow(id, returns({ n: 1 })) } });
  expect((await run(folder, 'push', '--publish', '--dry-run')).stdout).toContain(`${id} (workflow.json): new`);
  expect((await api.call('GET', `/workflows/${id}`)).status).toBe(404);

  await run(folder, 'push', '--publish');
  expect((await run(folder, 'push', '--publish', '--json')).json().workflows).toMatchObject([
    { id, action: 'none', published: null },
  ]);

  writeFileSync(
    join(folder, 'workflow.json'),
    read(folder, 'workflow.json').replace('"n": 1', '"n": 7311940265508812345'),
  );
  expect((await run(folder, 'push')).stdout).toMatch(/changed step a\n.*- +"n": 1\n +\+ +"n": 7311940265508812345/s);
  expect((await api.start(id)).text).toBe('{"n":1}');
  expect((await run(folder, 'push', '--publish')).stdout).toContain(`Published ${id} as version 2.`);
  expect((await api.start(id)).text).toBe('{"n":7311940265508812345}');
});

test('after a rollback, push lists all that differs from the live version, and does not undo the pause', async () => {
  const id = await api.publish(step('a', returns('good')));
  await api.republish(id, step('a', returns('bad')));
  await api.ok('POST', `/workflows/${id}/versions/2/pause`);
  const push = async (file) => (await run(folderWith({ 'workflow.json': file }), 'push', '--publish')).stdout;
  expect(await push(workflow(id, returns('bad')))).toContain('Not published: this is version 2');
  expect((await api.get(`/workflows/${id}`)).version).toBe(1);
  expect(await push({ ...workflow(id, returns('bad')), name: 'Renamed' })).toMatch(
    /2 changes to live version 1:.*- +"body": "good"\n +\+ +"body": "bad".*as version 3/s,
  );
});

test('push keeps a copy of an unpublished draft that it replaces', async () => {
  const id = await api.draft(step('a', returns('edited in the console')));
  const { stderr } = await run(folderWith({ 'workflow.json': workflow(id, returns('from the file')) }), 'push');
  expect(JSON.parse(read(/kept as (.*)/.exec(stderr)[1]))).toEqual(workflow(id, returns('edited in the console')));
  expect((await api.get(`/workflows/${id}`)).draft.steps).toEqual([step('a', returns('from the file'))]);
});

test('a file with no ids gets one for the workflow, and is the same workflow on the next push', async () => {
  const folder = folderWith({ 'workflow.json': { name: 'Test', steps: [{ ...step('a'), id: null }] } });
  const [{ id }] = (await run(folder, 'push', '--json')).json().workflows;
  expect(JSON.parse(read(folder, 'workflow.json')).id).toBe(id);
  expect((await run(folder, 'push', '--json')).json().workflows).toMatchObject([{ id, action: 'none' }]);
});

test.each([
  ['a mistake', (id) => workflow(`${id}-b`, { type: 'retrun' }), 'retrun'],
  ['a set that the deployment lacks', (id) => ({ ...workflow(`${id}-b`), credentials: ['absent'] }), 'absent'],
  ['the same id', (id) => workflow(id), 'duplicate_id'],
])('nothing is pushed when one file has %s', async (_, other, cause) => {
  const id = unique();
  const folder = folderWith({ 'a.workflow.json': workflow(id), 'b.workflow.json': other(id) });
  const { code, stderr } = await run(folder, 'push', '--publish');
  expect(stderr).toMatch(new RegExp(`^b\\.workflow\\.json:\\d+:\\d+: .*${cause}`));
  expect([code, (await api.call('GET', `/workflows/${id}`)).status]).toEqual([1, 404]);
});

test('pull and push carry workflows, and their references, to another deployment without a secret', async () => {
  const set = await api.ok('POST', '/credentials', {
    name: unique('set'),
    credentials: [{ name: 'token', value: 'vault-value' }],
  });
  const child = await api.publish(step('a', returns({ from: 'child' })));
  const calling = step('a', { type: 'run', workflow: child }, returns('{{memory.run.data}}'));
  const parent = await api.publish(calling, { credentials: [set.id], webhook: {} });
  const token = (await api.get(`/workflows/${parent}`)).webhookUrl.split('/').at(-1);

  const folder = folderWith();
  const pulled = await run(folder, 'pull', parent);
  const names = readdirSync(join(folder, 'workflows')).filter((name) => name.endsWith('.json'));
  expect(names.sort()).toEqual([parent, child].map((id) => `${id}.workflow.json`).sort());
  expect((await run(folder, 'pull', child)).stdout).toContain('unchanged');

  const server = await startServer({ script: inject('script'), persist: folderWith() });
  onTestFinished(server.stop);
  const other = new Client(server.origin);
  await other.ok('POST', '/credentials', { name: set.name, credentials: [{ name: 'token', value: 'vault-value' }] });
  const pushed = await launchAt(other, folder, ['push', '--publish']).ended;
  expect((await other.start(parent)).body).toEqual({ from: 'child' });

  const written = [pulled.stdout, pushed.stdout, ...names.map((name) => read(folder, 'workflows', name))].join();
  for (const secret of [token, 'vault-value', api.adminKey]) expect(written).not.toContain(secret);
});

test('pull updates the file that has the id, wherever it is', async () => {
  const id = await api.draft(step('a', returns('new')));
  const folder = folderWith({
    'workflows/deep/mine.workflow.json': { $schema: '../s.json', ...workflow(id, returns('old')) },
  });
  const old = read(folder, 'workflows/deep/mine.workflow.json');
  expect((await run(folder, 'pull', id)).stderr).toMatch(/^not_published: .*--draft/);
  const { stderr } = await run(folder, 'pull', id, '--draft');
  expect(read(/kept as (.*)/.exec(stderr)[1])).toBe(old);
  expect(JSON.parse(read(folder, 'workflows/deep/mine.workflow.json'))).toEqual({
    $schema: '../s.json',
    ...workflow(id, returns('new')),
  });
  expect(readdirSync(join(folder, 'workflows'))).toEqual(['deep']);
});

test('a secret typed into a definition is neither pulled nor printed', async () => {
  const request = (secret) => posts('https://example.com', {}, { headers: { Authorization: `Bearer ${secret}` } });
  const id = await api.draft(step('a', request('typed-there')));
  const folder = folderWith({ 'workflow.json': workflow(id, request('typed-here')) });
  const [pulled, pushed] = await Promise.all([
    run(folder, 'pull', id, '--draft'),
    run(folder, 'push', '--dry-run', '--json'),
  ]);
  expect(pulled.stderr).toMatch(/^secret_in_definition: .*\/headers\/Authorization/);
  expect([pushed.json().workflows[0].action, readdirSync(folder)]).toEqual(['update', ['workflow.json']]);
  expect(pulled.stderr + pushed.stdout).not.toMatch(/typed-/);
});

test('start takes a payload as text, from a file or from standard input, and a start key', async () => {
  const id = await api.publish(step('a', returns('{{payload}}')));
  const folder = folderWith({ 'payload.json': { from: 'file' } });
  const [text, file, piped] = await Promise.all([
    run(folder, 'start', id, '{"n": 7311940265508812345}', '--start-key', 'a/b ?'),
    run(folder, 'start', id, '@payload.json'),
    launchAt(api, folder, ['start', id, '-'], '[1]').ended,
  ]);
  expect([text.stdout, file.json(), piped.json()]).toEqual([
    '{\n  "n": 7311940265508812345\n}\n',
    { from: 'file' },
    [1],
  ]);
  const again = await run(folder, 'start', id, '--start-key', 'a/b ?', '--json');
  expect(again.json().replayed).toBe(true);
  expect(text.stderr).toContain(again.json().instance);
});

test('start fails when the workflow does, and instances lists it', async () => {
  const id = await api.publish(step('a', fails()));
  const folder = folderWith();
  await api.start(id);
  const failed = await run(folder, 'start', id, '--json');
  expect([failed.code, failed.json().reply.body.error.code]).toEqual([1, 'invalid_save']);
  await eventually(async () => expect(await api.instances(id)).toHaveLength(2));
  const [newest, none] = await Promise.all([
    run(folder, 'instances', id, '--limit', '1'),
    run(folder, 'instances', id, '--status', 'waiting', '--json'),
  ]);
  expect(newest.stdout).toMatch(new RegExp(`^INSTANCE.*\\n${failed.json().instance} +failed .*invalid_save.*\\n$`));
  expect(none.json()).toEqual({ items: [] });
  const [across, counted] = await Promise.all([
    run(folder, 'instances', '--search', failed.json().instance, '--code', 'invalid_save', '--json'),
    run(folder, 'stats', id),
  ]);
  expect(across.json().items).toMatchObject([{ workflow: id }]);
  expect(counted.stdout).toMatch(new RegExp(`In all +2 +2\n[^]*\n2 +${id} +a +invalid_save\n[^]*The index holds`));
});

test('logs --follow prints each line once, hides keys, and ends with the instance', async () => {
  const steps = [step('a', offers('b')), step('b', returns({ done: true }))];
  const { instance, body } = await api.run(steps, {}, { logLevel: 'debug' });
  const following = launchAt(api, folderWith(), ['logs', instance, '--follow', '--json']);
  onTestFinished(() => void following.child.kill());
  await eventually(() => expect(following.stdout).toContain('xk_*******'), 50);
  await api.execute(body.execKeys.b);
  const { code, stdout } = await following.ended;
  const printed = stdout.trim().split('\n');
  expect(printed.map((line) => JSON.parse(line).seq)).toEqual((await api.logs(instance)).map(({ seq }) => seq));
  expect([code, stdout.includes(body.execKeys.b)]).toEqual([0, false]);
});

test.each([
  ['a wrong key', ['instances', 'x', '--key', 'wrong'], 'unauthorized'],
  ['an unknown workflow', ['start', 'absent'], 'not_found'],
  ['a payload that is not JSON', ['start', 'x', "{'a': 1}"], 'invalid_file'],
  ['an empty start key', ['start', 'x', '--start-key', ''], 'invalid_option'],
  ['no deployment', ['pull', '--url', ''], 'no_deployment'],
])('%s is an error with a code', async (_, args, code) => {
  const failed = await run(folderWith(), ...args, '--json');
  expect([failed.code, failed.json().error.code]).toEqual([1, code]);
});

test.each([{ ok: true }, [], 'not JSON'])('another server that answers %j is named as one', async (body) => {
  const other = await mock(() => ({ headers: { 'content-type': 'application/json' }, body }));
  const failed = await run(folderWith(), 'instances', 'x', '--url', other.url, '--json');
  expect([failed.code, failed.json().error.code]).toEqual([1, 'not_stepwell']);
});

test('upload stores a file whole, large or small, and prints its id', async () => {
  const large = Array.from({ length: 2_200_000 }, (_, n) => n).join('\n');
  const folder = folderWith({ 'large.csv': large, 'in/prix & café.csv': 'é;2' });
  const { stdout } = await run(folder, 'upload', 'large.csv');
  expect([large.length > 2 ** 23, (await api.get(`/files/${stdout.trim()}`)) === large]).toEqual([true, true]);
  const small = (await run(folder, 'upload', 'in/prix & café.csv', '--json')).json();
  expect([small.name, await api.get(`/files/${small.id}`)]).toEqual(['prix & café.csv', 'é;2']);
});

test.each([
  ['absent.csv', 'file_error', 0],
  ['in', 'file_error', 0],
  ['in/huge.csv', 'too_large', 2 ** 30 + 1],
  ['in/huge.csv', 'too_large', 2 ** 32 + 3],
])('upload of %s fails with %s, and names it (%i)', async (path, code, size) => {
  const folder = folderWith({ 'in/huge.csv': '' });
  truncateSync(join(folder, 'in/huge.csv'), size);
  const failed = await run(folder, 'upload', path, '--json');
  expect([failed.code, failed.json().error]).toEqual([1, { code, message: expect.stringContaining(path) }]);
});

test('a job only counts until it is told to act, and the audit log then names it', async () => {
  const id = await api.publish([step('a', offers('b')), step('b')], { labels: { shop: '{{payload.shop}}' } });
  const [kept, cancelled] = [await api.start(id, { shop: 'a' }), await api.start(id, { shop: 'b=1' })];
  const folder = folderWith();
  const job = ['jobs', 'start', 'cancel', id, '--label', 'shop=b=1'];
  await eventually(async () => expect((await run(folder, ...job)).stdout).toContain('It matches 1 instance.'));
  const [ended, mistyped] = await Promise.all([
    run(folder, ...job, '--yes', '--json'),
    run(folder, 'jobs', 'start', 'cancel', `${id}x`, '--yes'),
  ]);
  expect([mistyped.code, mistyped.stderr]).toEqual([1, expect.stringContaining('There is no workflow')]);
  const done = ended.json();
  expect(done).toMatchObject({ status: 'completed', done: 1 });
  const statuses = [kept, cancelled].map(async ({ instance }) => (await api.instance(instance)).status);
  expect(await Promise.all(statuses)).toEqual(['waiting', 'cancelled']);
  expect((await run(folder, 'audit', '--target', done.id)).stdout).toMatch(/Root key +job.create .*action: cancel/);
});
