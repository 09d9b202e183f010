import { runDurableObjectAlarm } from 'cloudflare:test';
import { beforeEach, expect, test } from 'vitest';
import { choreNamed } from '../../../src/platform/chores.ts';
import { deleteWorkflow, readWorkflow } from '../../../src/services/catalog/workflows.ts';
import { mailingOf } from '../../../src/services/email/subscriptions.ts';
import { index } from '../../../src/services/index/index.ts';
import { DAY, HOUR, holdsNothing, passTime, SECOND, setClock } from '../../support/alarms.ts';
import { api, env, eventually, offers, step, unique } from '../../support/worker.ts';

const waits = [step('a', offers('b')), step('b')];

let day = 0;
beforeEach(() => void setClock(Date.UTC(2090, 0, 1) + DAY * day++));

async function armed(count) {
  const id = await api.publish(waits, { id: unique() });
  const { items } = await api.ok('POST', `/batch/${id}`, Array(count).fill({}));
  const row = await readWorkflow(env, id);
  await eventually(
    async () => expect(await index.listLive(env, { owner: row }, { limit: count })).toHaveLength(count),
    40,
  );
  const sweeper = env.SWEEPERS.getByName(row.uid);
  await choreNamed(env, row.uid).begin(
    'sweep',
    { workflow: id, uid: row.uid, force: true, pass: 1, found: 0 },
    10 * SECOND,
  );
  return { row, sweeper, instances: items.map(({ instance }) => instance) };
}

test("it cancels more than a slice of a deleted workflow's instances, and none of its successor's", async () => {
  const { row, sweeper, instances } = await armed(260);
  await deleteWorkflow(env, row);
  const { instance } = await api.start(await api.publish(waits, { id: row.id }));
  await eventually(async () => expect(await api.instances(row.id)).toHaveLength(1));
  await passTime(sweeper, 10 * SECOND);
  for (const id of instances) await api.reaches(id, 'cancelled');
  await passTime(sweeper, HOUR);
  expect(await runDurableObjectAlarm(sweeper)).toBe(false);
  expect((await api.instance(instance)).status).toBe('waiting');
}, 120_000);

test('it cancels nothing when the deletion never came', async () => {
  const { sweeper, instances } = await armed(1);
  await passTime(sweeper, HOUR);
  expect(await runDurableObjectAlarm(sweeper)).toBe(false);
  expect((await api.instance(instances[0])).status).toBe('waiting');
});

test('it erases the subscribers after any deletion, and a late click on a link stores nothing', async () => {
  const id = await api.publish(waits);
  const { uid } = await readWorkflow(env, id);
  const mailing = mailingOf(env, uid);
  const { ask } = await mailing.plan('email', [], { list: 'list', addresses: ['ann@example.com'], wholeAt: 0 });
  await api.ok('DELETE', `/workflows/${id}?confirm=Test`);
  await runDurableObjectAlarm(env.SWEEPERS.getByName(uid));
  expect(await mailing.choose('confirm', ask[0])).toBe(false);
  expect(await mailing.choose('unsubscribe', ask[0])).toBe(true);
  expect(await holdsNothing(env.MAILINGS.getByName(uid))).toBe(true);
});
