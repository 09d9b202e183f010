// A deployment in memory, with a clock that moves when told and a function in place of the network.

import { expect, onTestFinished } from 'vitest';
import { MemoryClock } from '../../src/host/memory/clock.ts';
import { World } from '../../src/host/memory/world.ts';
import { withApps } from '../../src/language/apps/freeze.ts';
import { parseJson } from '../../src/language/json/json.ts';
import { validate } from '../../src/language/validate/validate.ts';
import { ownerHoldKey, uploadKey } from '../../src/services/files/layout.ts';
import { executeKey, newInstanceId, startInstance } from '../../src/services/instances/client.ts';
import { openKey } from '../../src/services/instances/key-text.ts';
import { bytesOf, copiesIn, describeRequest, driverOf, instancesIn, SETTINGS, viewOf } from '../support/memory.ts';

export * from '../support/build.ts';

export const NOW = Date.parse('2030-01-01T00:00:00Z');
export const [SECOND, MINUTE, DAY] = [1000, 60_000, 86_400_000];
const FOR_EVER = 10_000 * DAY;
export const URL_ = 'https://api.example.com/';

export const when = (conditions, actions, more = {}) => ({ conditions, actions, ...more });
export const key = (name, id, more = {}) => ({ name, id, ...more });
export const pushes = (value, location = 'instance.seen') => ({
  type: 'save',
  store: [[location, value, { push: true }]],
});

const bodyOf = (reply) =>
  reply && (reply.headers['content-type']?.includes('json') ? parseJson(reply.body) : reply.body);

/** `answer(request, n)` gives `{status, headers, body}`, or throws for no connection. */
export function sandbox(
  steps,
  { answer = () => ({}), others = {}, vault = [], apps = [], fuel, portionBytes, serve, ...properties } = {},
) {
  const definitions = { main: { steps: [steps].flat(), ...properties }, ...others };
  const workflows = new Map(Object.entries(definitions).map(([name, rest]) => [name, { name, ...rest }]));
  for (const definition of workflows.values()) {
    expect(validate(definition).filter(({ severity }) => severity === 'error')).toEqual([]);
  }
  for (const [name, definition] of workflows) workflows.set(name, withApps(definition, apps));
  const requests = [];
  const clock = new MemoryClock(NOW);
  const world = new World({
    ...SETTINGS,
    clock,
    seed: 1,
    serve,
    sizes: { fuel, portionBytes },
    openMail: () => ({ send: async (_, accepted) => ({ accepted, rejected: [] }), close() {} }),
    async fetch(outgoing) {
      const request = await describeRequest(outgoing);
      const sent = { ...request, at: clock.time, json: request.body?.startsWith('{') ? parseJson(request.body) : null };
      const { status = 200, headers, body = {} } = (await answer(sent, requests.push(sent))) ?? {};
      return new Response(typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body), {
        status,
        headers,
      });
    },
  });
  onTestFinished(() => world.close());
  const { env } = world;
  const published = world.publish(workflows, vault);
  const settle = () => clock.pass(0);

  /** `outcome` waits for the reply however long that takes, as no real caller would. */
  const callOf = (instance, outcome) => {
    const call = {
      id: instance,
      reply: undefined,
      get body() {
        return bodyOf(this.reply);
      },
      get view() {
        return viewOf(world, instance);
      },
      get logs() {
        return driverOf(world, instance).engine.logs(0, 10_000).items;
      },
      act: (event) => box.act(instance, event),
    };
    outcome.then(
      ({ reply, replayed }) => Object.assign(call, { reply: reply ?? undefined, replayed }),
      () => {},
    );
    return call;
  };

  let uploads = 0;
  const box = {
    world,
    clock,
    requests,
    settle,
    begin(payload = {}, more = {}) {
      const start = { workflow: 'main', version: 1, trigger: 'call', payload, request: {}, depth: 0, ...more };
      const instance = newInstanceId(env);
      return callOf(
        instance,
        published.then(() => startInstance(env, instance, start, FOR_EVER)),
      );
    },
    async start(payload?, more?) {
      const call = box.begin(payload, more);
      await settle();
      return call;
    },
    /** Gives the code of its failure, or the call. */
    async post(text, payload = {}, more = {}) {
      let code: string | undefined;
      const outcome = executeKey(env, text, { payload, request: {}, depth: 0, ...more }, FOR_EVER);
      outcome.catch((failure) => ({ code } = failure));
      const call = callOf(openKey(env, text)?.instance, outcome);
      await settle();
      return code ?? call;
    },
    /** Applies an event to an instance's engine and commits, as its commands do. */
    apply: (instance, event) => driverOf(world, instance).apply(event),
    async act(instance, event) {
      const outcome = box.apply(instance, event);
      await settle();
      return outcome;
    },
    view: (instance) => viewOf(world, instance),
    /** Every instance that has been started. */
    get instances() {
      return instancesIn(world).map(({ id }) => id);
    },
    get copies() {
      return copiesIn(world);
    },
    /** Has an instance that is at rest forget all that it has not stored. */
    restart(instance) {
      driverOf(world, instance).broken = true;
    },
    upload(text) {
      const id = `fu_${String(++uploads).padStart(32, '0')}`;
      const customMetadata = { name: 'rows.csv', size: String(Buffer.byteLength(text)) };
      world.bucket.put(uploadKey(id), text);
      world.bucket.put(ownerHoldKey(id), '', { customMetadata });
      return id;
    },
    read: (id) => bytesOf(world, id).toString(),
    pass: (milliseconds) => clock.pass(milliseconds),
  };
  return box;
}

export const run = (steps, payload?, settings?) => sandbox(steps, settings).start(payload);
