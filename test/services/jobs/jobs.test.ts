import { expect, test, vi } from 'vitest';
import { offers, posts, returns, step } from '../../support/build.ts';
import { refusal } from '../../support/client.ts';
import { apiInMemory } from '../../support/memory-api.ts';

const waits = [step('a', offers('b')), step('b')];

/** So many instances that have failed in an outage, which `service.status` ends. */
async function outage(count) {
  const service = { status: 503, calls: [] };
  const { api, world } = apiInMemory({
    async fetch(request) {
      const time = world.clock.now();
      service.calls.push({ ...(await request.json()), time });
      return new Response(null, { status: service.status });
    },
  });
  const workflow = await api.publish(step('a', posts('https://api.example.com', '{{payload}}')));
  const instances = [];
  for (let n = 0; n < count; n++) {
    instances.push((await api.start(workflow, { n })).instance);
    await world.clock.pass(1);
  }
  service.calls.length = 0;
  const job = { action: 'retry', filter: { workflow, status: 'failed' } };
  const ended = async (id) => world.clock.pass(3_600_000).then(() => api.get(`/jobs/${id}`));
  return { api, world, service, workflow, instances, job, ended };
}

test('a job retries each instance once, oldest first and at its pace, even those that fail again', async () => {
  const { api, service, job, ended } = await outage(12);
  const { status, body } = await api.call('POST', '/jobs', { ...job, perSecond: 5 });
  expect([status, await ended(body.id)]).toMatchObject([
    202,
    { status: 'completed', matched: 12, done: 12, refused: 0 },
  ]);
  const [first] = service.calls;
  expect(service.calls.map(({ n, time }) => [n, Math.round((time - first.time) / 100)])).toEqual(
    Array.from({ length: 12 }, (_, n) => [n, n * 2]),
  );
});

test('a dry run counts, and leaves no job and no entry in the audit log', async () => {
  const { api, world, service, job } = await outage(3);
  await world.clock.pass(2000);
  const { status, body } = await api.call('POST', '/jobs', { ...job, dryRun: true });
  await world.clock.pass(60_000);
  expect([status, body, service.calls]).toEqual([200, { matched: 3 }, []]);
  expect([await api.all('/jobs'), await api.all('/audit?action=job')]).toEqual([[], []]);
});

test('an instance that has stopped matching is refused, and one that matches only later is left alone', async () => {
  const { api, world, service, workflow, instances, job, ended } = await outage(4);
  const { id } = await api.ok('POST', '/jobs', { ...job, action: 'erase', perSecond: 1 });
  await world.clock.pass(2000);
  const late = await api.start(workflow, { n: 4 });
  service.status = 200;
  await api.ok('POST', `/instances/${instances[3]}/retry`);
  const refusals = [{ instance: instances[3], code: 'precondition_failed' }];
  expect(await ended(id)).toMatchObject({ status: 'completed', matched: 4, done: 3, refused: 1, refusals });
  expect((await api.all('/instances')).map((item) => item.id)).toEqual([late.instance, instances[3]]);
});

test('an instance that is started just after a job was asked for is left alone', async () => {
  const { api, world, ended } = await outage(0);
  const workflow = await api.publish(waits);
  await api.start(workflow);
  const { id } = await api.ok('POST', '/jobs', { action: 'cancel', filter: { workflow } });
  await world.clock.pass(100);
  const { instance } = await api.start(workflow);
  expect(await ended(id)).toMatchObject({ matched: 1, done: 1 });
  expect((await api.instance(instance)).status).toBe('waiting');
});

test('a job that is stopped does no more than it says', async () => {
  const { api, world, service, job, ended } = await outage(10);
  const { id } = await api.ok('POST', '/jobs', { ...job, perSecond: 2 });
  await world.clock.pass(2600);
  const stopped = await api.ok('POST', `/jobs/${id}/stop`);
  expect(stopped).toMatchObject({ status: 'stopped', matched: 10, done: 4 });
  expect([await ended(id), service.calls.length]).toEqual([stopped, 4]);
  await world.clock.pass(31 * 86_400_000);
  expect(await api.all('/jobs')).toEqual([]);
});

test.each(['retry', 'erase', 'cancel'])(
  'a job to %s counts each once if every slice breaks off once',
  async (action) => {
    const { api, world, service, job, ended } = await outage(7);
    const { id } = await api.ok('POST', '/jobs', { ...job, action, perSecond: 3 });
    const { storage } = world.residents.get(world.env.SWEEPERS.idFromName(id));
    const { put } = storage.kv;
    let writes = 0;
    vi.spyOn(console, 'error').mockImplementation(() => undefined);
    storage.kv.put = (key, value) => {
      if (key === 'job' && writes++ % 2 === 0) throw new Error('The progress was not stored.');
      put(key, value);
    };
    expect(await ended(id)).toMatchObject({ status: 'completed', matched: 7, done: 7, refused: 0 });
    expect([writes > 6, service.calls.length]).toEqual([true, action === 'retry' ? 7 : 0]);
  },
);

test.each([
  [3, { done: 3, refused: 0 }],
  [Number.POSITIVE_INFINITY, { done: 2, refused: 1, refusals: [{ code: 'unavailable' }] }],
])('an instance that is out of reach %d times does not stop the job', async (times, counts) => {
  const { api, world, instances, job, ended } = await outage(3);
  const { object } = world.residents.get(instances[1]);
  const { operate } = object;
  let calls = 0;
  object.operate = (operation) =>
    calls++ < times ? Promise.reject(new Error('Reset.')) : operate.call(object, operation);
  expect(await ended((await api.ok('POST', '/jobs', job)).id)).toMatchObject({ status: 'completed', ...counts });
});

test('an Idempotency-Key begins one job, also after that has ended', async () => {
  const { api, service, job, ended } = await outage(2);
  const post = (body) => api.call('POST', '/jobs', body, { headers: { 'idempotency-key': 'outage' } });
  const [one, other] = await Promise.all([post(job), post(job)]);
  await ended(one.body.id);
  const again = await post(job);
  await ended(again.body.id);
  expect([other.body.id, again.body.id, again.headers.get('idempotent-replayed')]).toEqual([
    one.body.id,
    one.body.id,
    'true',
  ]);
  expect([service.calls.length, (await api.all('/audit?action=job')).length]).toEqual([2, 1]);
  expect(refusal(await post({ ...job, action: 'erase' }))).toEqual([409, 'conflict']);
});

test('a job that erases someone keeps no trace of whom, and still tells a repeat from another job', async () => {
  const { api, world, ended } = await outage(0);
  const workflow = await api.publish(waits, { labels: { customer: '{{payload.email}}' } });
  for (const email of ['ann@example.com', 'bob@example.com']) await api.start(`${workflow}/${email}`, { email });
  const post = (email) => {
    const filter = { workflow, q: email, key: email, 'label.customer': email };
    return api.call('POST', '/jobs', { action: 'erase', filter }, { headers: { 'idempotency-key': 'once' } });
  };
  const { id } = (await post('ann@example.com')).body;
  expect(await ended(id)).toMatchObject({
    matched: 1,
    done: 1,
    filter: { workflow, label: { customer: '(not kept)' } },
  });
  const stored = [
    await world.env.CATALOG.prepare('select * from jobs, audit').raw(),
    world.residents.get(world.env.SWEEPERS.idFromName(id)).storage.kv.get('job'),
  ];
  expect(JSON.stringify(stored)).not.toContain('ann@');
  expect((await post('ann@example.com')).body.id).toBe(id);
  expect(refusal(await post('bob@example.com'))).toEqual([409, 'conflict']);
});

test('a job migrates and retries in one', async () => {
  const { api, workflow, instances, job, ended } = await outage(2);
  const version = await api.republish(workflow, step('a', returns()));
  expect(await ended((await api.ok('POST', '/jobs', { ...job, version })).id)).toMatchObject({ done: 2 });
  expect(await api.instance(instances[1])).toMatchObject({ status: 'completed', version });
});

test.each([
  [{ action: 'cancel', filter: {} }, 'admin', 400],
  [{ action: 'cancel' }, 'admin', 400],
  [{ action: 'cancel', filter: { workflow: '' } }, 'admin', 400],
  [{ action: 'cancel', filter: { staus: 'failed' } }, 'admin', 400],
  [{ action: 'cancel', filter: { label: {} } }, 'admin', 400],
  [{ action: 'cancel', filter: { status: 'failed' }, version: 1 }, 'admin', 400],
  [{ action: 'migrate', filter: { workflow: 'a' } }, 'admin', 400],
  [{ action: 'migrate', filter: { status: 'failed' }, version: 2 }, 'admin', 400],
  [{ action: 'migrate', filter: { workflow: 'a' }, version: 2 }, 'admin', 404],
  [{ action: 'erase', filter: { workflow: 'a' } }, 'operator', 403],
  [{ action: 'migrate', filter: { workflow: 'a' }, version: 2 }, 'operator', 403],
  [{ action: 'retry', filter: { workflow: 'a' }, version: 2 }, 'operator', 403],
  [{ action: 'retry', filter: { workflow: 'a' } }, 'read', 403],
  [{ action: 'pause', filter: { 'label.customer': 7 } }, 'operator', 202],
])('%j from the role %s gets %d', async (job, role, status) => {
  const { api } = apiInMemory();
  expect((await api.call('POST', '/jobs', job, { key: await api.apiKey(role) })).status).toBe(status);
});

test('deleting a workflow can erase its instances, and spares those of its successor', async () => {
  const { api, world } = apiInMemory();
  await api.start(await api.publish(waits, { id: 'orders' }));
  await api.ok('DELETE', '/workflows/orders?confirm=Test&force=true&erase=true');
  const { instance } = await api.start(await api.publish(waits, { id: 'orders' }));
  await world.clock.pass(3_600_000);
  expect(await api.all('/jobs')).toMatchObject([{ action: 'erase', status: 'completed', done: 1 }]);
  expect(await api.all('/instances')).toMatchObject([{ id: instance, status: 'waiting' }]);
});

test('deleting a version can erase its instances alone', async () => {
  const { api, world } = apiInMemory();
  const id = await api.publish(step('a'));
  await api.start(id);
  await api.republish(id, step('b'));
  const { instance } = await api.start(id);
  await api.ok('POST', `/workflows/${id}/versions/1/deactivate`);
  await api.ok('DELETE', `/workflows/${id}/versions/1?erase=true`);
  await world.clock.pass(3_600_000);
  expect(await api.all('/instances')).toMatchObject([{ id: instance }]);
});
