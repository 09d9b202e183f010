// What one run adds to the bill, counted by workers/metered.ts around the deployed bundle.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { executes, keysTo, posts, returns, saves, step } from '../test/support/build.ts';
import type { Client } from '../test/support/client.ts';
import { fillIndex } from '../test/support/index-rows.ts';
import { withIndex } from '../test/support/server.ts';
import { bundle } from './bundle.ts';
import { bodyOf, load, startMock } from './load.ts';
import type { Part } from './measure.ts';
import { PRICES } from './prices.ts';
import { serving } from './serving.ts';
import { chain, checkedRunner, publish, type Runner } from './sums.ts';
import type { Counts } from './workers/metered.ts';

const RUNS = 10;
const JOB_RUNS = 100;
const DELAY_SECONDS = 2;
/** Longer than the watchdog, so that an alarm which was left set is counted too. */
const SETTLE_MS = 12_000;
/** Longer than an erased instance is remembered, so that forgetting it is counted too. */
const KEPT_MS = 65_000;

interface Case {
  workflow: string;
  runner: Runner;
}

async function sums(api: Client, steps: number, mock?: string): Promise<Case> {
  const { workflow, start } = await publish(api, chain({ steps, mock }));
  return { workflow, runner: checkedRunner(start, { steps }) };
}

/** The third step sends a key to the mock, which posts it a while after answering. */
async function fiveSteps(api: Client, mock: string, keys: Map<number, string>): Promise<Case> {
  const add = saves({ 'instance.n': 'M{ {{instance.n}} + 1 }' });
  const { workflow, start } = await publish(api, [
    step('one', saves({ 'instance.n': '{{payload.n}}' }), executes('two')),
    step('two', executes('three', {}, { delay: DELAY_SECONDS })),
    step('three', posts(mock, { n: '{{instance.n}}', key: '{{execKeys.four}}' }, { nextStep: keysTo('four') })),
    step('four', add, executes('five')),
    step('five', add, returns({ n: '{{instance.n}}' })),
  ]);
  const runner: Runner = async (n) => {
    bodyOf(await start({ n }));
    // Late enough for each rest to reach the index, as a real wait's would.
    await sleep((DELAY_SECONDS + 4) * 1000);
    assert.deepEqual((await api.execute(keys.get(n) ?? 'never-sent')).body, { n: n + 2 });
  };
  return { workflow, runner };
}

/** Starts the meter, and gives a way to read it. */
async function meterOf(api: Client): Promise<(runs: number) => Promise<Counts>> {
  await (await sums(api, 1)).runner(0);
  await sleep(2000);
  return async (runs) => {
    const counts: Counts = await api.get(`${api.origin}/meter`);
    const each = Object.entries(counts).map(([name, count]) => [name, name === 'objectBytes' ? count : count / runs]);
    return Object.fromEntries(each);
  };
}

/** Runs that end together share a row of the index's tallies, so a run alone costs the most. */
async function running(api: Client, made: Promise<Case>): Promise<Counts[]> {
  const [read, { workflow, runner }] = [await meterOf(api), await made];
  const measured: Counts[] = [];
  // The first run makes the workflow's groups in the index, once and for all.
  for (const runs of [1, 1, RUNS]) {
    await read(1);
    await load({ runs, seconds: 60 }, runner);
    await sleep(SETTLE_MS);
    measured.push(await read(runs));
  }
  assert.equal((await api.instances(workflow, 'status=completed')).length, RUNS + 2);
  assert.ok(
    measured.every((one) => one.objectRows * one.indexRows * one.objectCalls > 0),
    'The meter is not connected.',
  );
  return measured.slice(1);
}

const ERASERS = ['retention', 'a job', 'a call'] as const;

/** Each instance is erased once its object has left memory. */
async function erasing(api: Client, by: (typeof ERASERS)[number]): Promise<Counts> {
  const read = await meterOf(api);
  // A job has rows of its own, which are few beside those of many instances.
  const runs = by === 'a job' ? JOB_RUNS : RUNS;
  const settings = by === 'retention' ? { retentionDays: KEPT_MS / 86_400_000 } : {};
  const workflow = await api.publish(step('one', returns()), settings);
  const started = await Promise.all(Array.from({ length: runs }, () => api.start(workflow)));
  await sleep(SETTLE_MS + 3000);
  await read(1);
  if (by === 'a call') for (const { instance } of started) await api.ok('DELETE', `/instances/${instance}`);
  if (by === 'a job') await api.ok('POST', '/jobs', { action: 'erase', filter: { workflow } });
  await sleep(KEPT_MS + (by === 'a job' ? SETTLE_MS : 0));
  const counts = await read(runs);
  assert.deepEqual(await api.instances(workflow), []);
  return counts;
}

function rowsOf({ objectRows, alarmWrites, indexRows }: Counts): number {
  return objectRows + alarmWrites + indexRows;
}

/** A message is billed when written, when read, and when deleted. */
function queueOperationsOf({ messagesSent, messagesRead }: Counts): number {
  return messagesSent + 2 * messagesRead;
}

function usageOf(counts: Counts): Record<string, number> {
  return {
    'rows written': rowsOf(counts),
    'in the object': counts.objectRows,
    'for alarms': counts.alarmWrites,
    'in D1': counts.indexRows,
    'object requests': counts.objectCalls + counts.alarmsRung,
    'queue operations': queueOperationsOf(counts),
    'R2 lists and writes': counts.bucketCalls,
    'object seconds': counts.activeMs / 1000,
  };
}

/** For a million. */
function dollarsOf(counts: Counts): { operations: number; duration: number } {
  const operations =
    rowsOf(counts) * PRICES.rowWritten +
    counts.rowsRead * PRICES.rowRead +
    counts.workerRequests * PRICES.workerRequest +
    (counts.objectCalls + counts.alarmsRung) * PRICES.objectRequest +
    queueOperationsOf(counts) * PRICES.queueOperation +
    counts.bucketCalls * PRICES.bucketWriteOrList;
  return { operations, duration: (counts.activeMs / 1000) * PRICES.objectSecond };
}

async function bytesOfIndexRow(persist: string): Promise<number> {
  const rows = 10_000;
  return withIndex(persist, async (INDEX: D1Database) => {
    await fillIndex({ INDEX }, rows, Date.now());
    const [answer] = await INDEX.batch([INDEX.prepare('select 1').bind()]);
    return (answer?.meta.size_after ?? Number.NaN) / rows;
  });
}

function print(title: string, table: Record<string, Record<string, number>>): void {
  const rounded = (row: object): object =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [name, Number(value.toFixed(2))]));
  console.log(`\n${title}`);
  console.table(Object.fromEntries(Object.entries(table).map(([name, row]) => [name, rounded(row)])));
}

export const run: Part = async ({ script, folder }) => {
  const metered = await bundle('workers/metered.ts', folder, { stepwell: script });
  const indexBytes = await bytesOfIndexRow(join(folder, 'index'));
  const keys = new Map<number, string>();
  const mock = await startMock(({ n, key }) => key && keys.set(n, key));
  const cases = [
    { name: 'One step', steps: 1, make: (api: Client) => sums(api, 1) },
    { name: 'Three requests', steps: 3, make: (api: Client) => sums(api, 3, mock.url) },
    { name: 'Five steps, a delay and a callback', steps: 5, make: (api: Client) => fiveSteps(api, mock.url, keys) },
  ];
  // Each has a server, and so a meter, of its own. They mostly wait, so they do it side by side.
  const alone = <Value>(name: string, work: (api: Client) => Promise<Value>): Promise<Value> =>
    serving({ script: metered, persist: join(folder, name) }, work);
  const [erasures, measured] = await Promise.all([
    Promise.all(ERASERS.map((by) => alone(by, (api) => erasing(api, by)))),
    Promise.all(cases.map(({ steps, make }) => alone(String(steps), (api) => running(api, make(api))))),
  ]).finally(mock.stop);

  const retained = erasures[0] as Counts;
  const usage: Record<string, Record<string, number>> = {};
  const dollars: Record<string, Record<string, number>> = {};
  const erasure = (counts: Counts): number => dollarsOf(counts).operations + dollarsOf(counts).duration;
  for (const [at, { name, steps }] of cases.entries()) {
    const [single, together] = measured[at] as [Counts, Counts];
    usage[`${name}, alone`] = usageOf(single);
    usage[`${name}, ${RUNS} together`] = usageOf(together);
    const { operations, duration } = dollarsOf(single);
    const storage = single.objectBytes * PRICES.objectByte + indexBytes * PRICES.indexByte;
    dollars[name] = {
      ...{ operations, duration, 'a month of storage': storage, erasure: erasure(retained) },
      'in all': operations + duration + storage + erasure(retained),
      Workflows: steps * PRICES.workflowsStep + single.workerRequests * PRICES.workerRequest,
    };
  }
  const erased = ERASERS.map((by, at) => [`Erasing by ${by}`, erasures[at] as Counts] as const);
  print('For each run', { ...usage, ...Object.fromEntries(erased.map(([name, counts]) => [name, usageOf(counts)])) });
  print('Dollars for a million runs, each alone', dollars);
  print(
    'Dollars for a million erasures',
    Object.fromEntries(erased.map(([name, counts]) => [name, { ...dollarsOf(counts), 'in all': erasure(counts) }])),
  );
  console.log(
    `An instance takes ${measured[0]?.[0]?.objectBytes} bytes in its object, and ${Math.round(indexBytes)} in the index.`,
  );
};
