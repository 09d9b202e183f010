// Plays one generated workflow to its end under one schedule, as its callers and its operator would.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { admit } from '../../src/admission/admission.ts';
import { isPassing } from '../../src/language/failure.ts';
import { stringifyJson } from '../../src/language/json/json.ts';
import { wait } from '../../src/platform/clock.ts';
import { executeKey } from '../../src/services/instances/client.ts';
import { listEntries } from '../../src/services/keystores/keystores.ts';
import { bytesOf, copiesIn, driverOf, instancesIn, viewOf } from '../support/memory.ts';
import { FaultyWorld, type Schedule, type Tally } from './faulty-world.ts';
import { firstIdOf, Mender } from './mender.ts';
import { checkPace } from './pace.ts';
import { Service } from './service.ts';
import { CREDENTIALS } from './workflows.ts';

const DAY = 86_400_000;
const CALL = { request: { method: 'POST', headers: {}, query: {} }, depth: 0 };
const PATIENCE = 1000 * DAY;
const plain = (value) => JSON.parse(stringifyJson(value));
const sorted = (items: unknown[]) => items.map((item) => JSON.stringify(item)).sort();

/** The people outside: they start the workflow, post its keys, and keep what they are told. */
class Callers {
  answers: Record<string, string[]> = {};
  replies: Record<string, unknown> = {};
  /** Keys that are held back until all is over, by path. */
  kept: [string, string][] = [];
  #world: FaultyWorld;

  constructor(world: FaultyWorld) {
    this.#world = world;
  }

  /** Two callers race with the same start key. */
  start(workflow: string) {
    const payload = { path: 'root', from: 'outside' };
    const call = { ...CALL, payload, trigger: 'call', key: { kind: 'call', text: 'root' }, waitMs: PATIENCE };
    for (let caller = 0; caller < 2; caller++) this.#ask('root', (env) => admit(env, workflow, call, 'stepwell'));
  }

  /** Two callers race with the same key. */
  post(path: string, from: string, key: string) {
    for (const idempotencyKey of ['one', 'other']) {
      this.#ask(path, (env) => executeKey(env, key, { ...CALL, payload: { path, from }, idempotencyKey }, PATIENCE));
    }
  }

  /** Calls again and again, until there is a reply or a failure that lasts. Keys in a reply are posted. */
  async #ask(path: string, call) {
    const { clock, front } = this.#world;
    const outcome = await call(front).catch((error) => (isPassing(error) ? {} : error));
    if (!outcome.reply && !outcome.code) return wait(clock, 100).then(() => this.#ask(path, call));
    this.answers[path] = [...(this.answers[path] ?? []), outcome.code ?? 'accepted'].sort();
    if (outcome.code || this.replies[path]) return;
    const { execKeys = {}, error, ...body } = JSON.parse(outcome.reply.body);
    // Of two failures, either may be the one that the caller hears of.
    this.replies[path] = error ? outcome.reply.status : { ...outcome.reply, body, keys: Object.keys(execKeys).sort() };
    for (const [name, key] of Object.entries(execKeys)) this.post(`${path}-${name}`, path, key);
  }
}

const enginesIn = (world) => instancesIn(world).flatMap(({ id }) => driverOf(world, id)?.engine ?? []);

/** One try. A crash may undo it, so the operator looks again before the next. */
const operate = (world, engine, verb) =>
  world.env.INSTANCES.get(engine.view().id)
    .command(verb, '[]')
    .catch(() => {});

/** The operator retries parents before their children, and only once nothing else can happen. */
function retryFirstFailed(world: FaultyWorld, mender?: Mender) {
  const failed = enginesIn(world).filter(({ status }) => status === 'failed');
  const [first] = failed.sort((a, b) => a.firstCall().depth - b.firstCall().depth);
  if (!first) return false;
  assert.match(first.core.error.code, /^(request|child)_failed$/, first.core.error.message);
  world.count('operator retries');
  if (mender) mender.migrate(first.view().id).then(() => operate(world, first, 'retry'));
  else operate(world, first, 'retry');
  return true;
}

/** What still waits, waits for a key that a failure kept from its caller. */
function cancelRoot(world: FaultyWorld) {
  const root = enginesIn(world).find(({ core }) => core.trigger === 'call' && core.finished === null);
  if (root) operate(world, root, 'cancel');
  return root !== undefined;
}

function filesOf(world: FaultyWorld, { files }) {
  const read = ({ id, name, lines, size }) => {
    const bytes = bytesOf(world, id);
    assert.equal(bytes.length, size, `The size of ${name}`);
    if (name === 'any-order.txt') return { lines, text: bytes.toString().split('\n').sort() };
    return { lines, text: size > 10_000 ? createHash('sha1').update(bytes).digest('hex') : bytes.toString() };
  };
  return Object.fromEntries(files.map((file) => [file.name, read(file)]));
}

function runsByStep({ path }) {
  const totals = {};
  for (const { step, runs } of path.steps) totals[firstIdOf(step)] = (totals[firstIdOf(step)] ?? 0) + runs;
  return Object.entries(totals);
}

/** Instance ids are drawn by chance, so an instance goes by its path. */
async function instancesOf(world: FaultyWorld) {
  const { results } = await world.env.INDEX.prepare('SELECT id, status FROM summaries').all();
  const instances = {};
  for (const resident of instancesIn(world)) {
    // Only what is stored counts.
    resident.object = undefined;
    const { id, storage } = resident;
    const view = viewOf(world, id);
    assert.ok(!driverOf(world, id)?.engine.working, 'An instance was left with work to do.');
    assert.equal(storage.alarm, null, 'An instance was left with an alarm.');
    assert.equal(results.find((row) => row.id === id)?.status, view?.status, 'The index is wrong.');
    assert.ok(view || !driverOf(world, id), 'An erased instance left something stored.');
    if (view && storage.sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'records'").length > 0)
      world.count('instances that spilled');
    const name = !view ? 'erased' : view.trigger === 'handler' ? 'handler' : view.payload.path;
    const outcome = view && {
      status: view.status,
      data: plain(view.data),
      files: filesOf(world, view),
      steps: sorted(runsByStep(view)),
      warnings: view.warnings.toSorted(),
      unused: view.keyCount + view.timers.length,
    };
    instances[name] = [...(instances[name] ?? []), outcome];
  }
  return instances;
}

async function entriesOf(world: FaultyWorld, store: string) {
  const { items } = await world.run(listEntries(world.env, store, { prefix: '', after: '', limit: 10_000 }));
  return plain(items.map(({ key, value }) => [key, value]));
}

export async function play({ workflows, first, fuel }, schedule: Schedule, tally: Tally) {
  const service = new Service((from, keys, chosen) => {
    for (const [at, key] of keys.entries()) {
      if (at === chosen) callers.post(`${from}-key${at}`, from, key);
      else callers.kept.push([`${from}-key${at}`, key]);
    }
  });
  const world = new FaultyWorld({ fuel, portionBytes: 48 }, service, schedule, tally);
  const callers = new Callers(world);
  try {
    await world.publish(workflows, CREDENTIALS);
    const mender = schedule.mending && new Mender(world, schedule.mending);
    service.refills = mender !== undefined;
    await mender?.begin(workflows);
    callers.start(first);
    do await world.rest();
    while (retryFirstFailed(world, mender));
    for (const [path, key] of callers.kept) callers.post(path, 'outside', key);
    do await world.rest();
    while (retryFirstFailed(world, mender) || cancelRoot(world));
    // Long enough for every object to clear up after itself.
    await world.clock.pass(100 * DAY);
    world.count('throttled targets timed', checkPace(workflows, world.begun));
    world.count('resends', service.resends);
    const instances = await instancesOf(world);
    // A saved file is the copy that its reply was downloaded to.
    const saved = instancesIn(world)
      .flatMap(({ id }) => viewOf(world, id)?.files ?? [])
      .flatMap(({ id, lines }) => (lines === null ? [id.replace(/^fw_(.+)_/, 'v1/instances/$1/sources/')] : []));
    assert.deepEqual(copiesIn(world).sort(), saved.sort(), 'A copy of a file was left behind.');
    const outcome = {
      instances,
      replies: callers.replies,
      answers: callers.answers,
      requests: service.distinct,
      keystores: [await entriesOf(world, 'shared'), await entriesOf(world, 'failures')],
    };
    return { outcome, commits: world.commits };
  } finally {
    world.close();
  }
}
