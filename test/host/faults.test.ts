// A fault or an outage must never pass for something that the caller did wrong.
import { expect, onTestFinished, test, vi } from 'vitest';
import { admit, admitAll } from '../../src/admission/admission.ts';
import { startWorkflow } from '../../src/admission/children.ts';
import { chooseVersion, requirePublished } from '../../src/admission/version.ts';
import { MemoryClock } from '../../src/host/memory/clock.ts';
import { World } from '../../src/host/memory/world.ts';
import { Failure } from '../../src/language/failure.ts';
import { choreNamed } from '../../src/platform/chores.ts';
import { listRefusals } from '../../src/services/refusals/refusals.ts';
import { returns, step } from '../support/build.ts';
import { driverOf, instancesIn, SETTINGS } from '../support/memory.ts';

const CALL = { trigger: 'call', payload: {}, request: {}, depth: 0, waitMs: 30_000 };

async function deployed(properties = {}) {
  const logged = vi.spyOn(console, 'error').mockImplementation(() => undefined);
  const fetch = () => new Promise(() => undefined);
  const world = new World({ ...SETTINGS, clock: new MemoryClock(1e12), seed: 1, fetch });
  onTestFinished(() => {
    world.close();
    logged.mockRestore();
  });
  await world.publish(new Map([['a', { name: 'A', steps: [step('a', returns({}))], ...properties }]]), []);
  return { world, env: world.env, workflow: await requirePublished(world.env, 'a') };
}

test('an outage is not listed as a refusal', async () => {
  const { world, env, workflow } = await deployed({ payloadSchema: { type: 'object' } });
  const down = { ...env, INSTANCES: { ...env.INSTANCES, get: () => ({ command: () => Promise.reject(new Error()) }) } };
  await expect(world.run(admit(down, 'a', CALL, 'stepwell'))).rejects.toMatchObject({ code: 'unavailable' });
  await expect(world.run(admit(env, 'a', { ...CALL, payload: 1 }, 'stepwell'))).rejects.toThrow(Failure);
  expect((await world.run(listRefusals(env, workflow))).map(({ code }) => code)).toEqual(['invalid_payload']);
});

test('a fault in one item of a batch fails only that item', async () => {
  const { world, env, workflow } = await deployed();
  vi.spyOn(env.INSTANCES, 'newUniqueId').mockImplementationOnce(() => {
    throw new Error('A fault');
  });
  const results = await world.run(admitAll(env, await chooseVersion(env, workflow), [CALL, CALL], 'stepwell'));
  expect(results).toMatchObject([{ code: 'internal_error' }, { status: 'completed' }]);
});

test('a caller that waits while its instance is reset is told to try again, whatever was thrown', async () => {
  const { world, env } = await deployed({ steps: [{ ...step('a'), fetch: { url: 'https://example.com' } }] });
  const answer = admit(env, 'a', CALL, 'stepwell').catch((error) => error);
  await world.clock.pass(1);
  const driver = driverOf(world, instancesIn(world)[0].id);
  const fault = () => {
    throw new Failure('limit_exceeded', 'A fault of ours');
  };
  expect(() => driver.apply(fault)).toThrow('reset');
  expect(await world.run(answer)).toMatchObject({ code: 'unavailable' });
});

test("a parent hears only the code and the message of its child's refusal", async () => {
  const { world, env } = await deployed({ payloadSchema: { type: 'array' } });
  const start = { workflow: 'a', instance: env.INSTANCES.newUniqueId(), trigger: 'child', payload: {}, depth: 1 };
  const { code, details } = await world.run(startWorkflow(env, start).catch((error) => error));
  expect([code, details]).toEqual(['invalid_payload', undefined]);
});

test('a job that is begun while the last slice of an earlier one runs is kept', async () => {
  const { world, env, workflow } = await deployed();
  const sweep = { workflow: 'a', uid: workflow.uid, force: false, pass: 2, found: 0 };
  await world.run(choreNamed(env, 'job').begin('sweep', sweep, 1000));
  const [resident] = [...world.residents.values()];
  const job = world.objectOf(resident);
  const forced = { ...sweep, force: true, pass: 1 };
  await Promise.all([job.alarm(), job.begin('sweep', forced, 5000)]);
  expect([resident.storage.kv.get('job'), resident.storage.alarm]).toEqual([
    { kind: 'sweep', progress: forced },
    world.clock.now() + 5000,
  ]);
});
