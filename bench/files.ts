import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Miniflare } from 'miniflare';
import Papa from 'papaparse';
import { byWriteExcelFile } from '../test/csv/workbooks.ts';
import { compare, posts, returns, saves, step } from '../test/support/build.ts';
import { Client } from '../test/support/client.ts';
import { startServer } from '../test/support/server.ts';
import { benchWorker } from './bundle.ts';
import { type Inspector, inspect } from './inspector.ts';
import { interleaved, type Part, timed } from './measure.ts';

const PATIENT = { headers: { prefer: 'wait=90' } };
const QUANTITY_COLUMN = 6;
const stream = { file: '{{payload.file}}', headerIndex: 0 };
const addUp = saves({ 'instance.sum': 'M{ {{instance.sum ?? 0}} + {{memory.record.Quantity}} }' });

interface Orders {
  bytes: Uint8Array;
  rows: number;
  sum: number;
}

type Sample = Orders & { file: string };

/** These calls are seconds apart, and the server may close a kept connection just as it is used again. */
function send(request: Request): Promise<Response> {
  request.headers.set('connection', 'close');
  return fetch(request);
}

/** Eight columns, with a quoted cell in every tenth row. */
function orders(rows: number): Orders {
  const lines = ['Id,Name,Email,Phone,City,Date,Quantity,Status'];
  let sum = 0;
  for (let n = 0; n < rows; n++) {
    const city = n % 10 === 0 ? '"Perth, WA"' : 'Brisbane';
    lines.push(`${n},Customer ${n},user${n}@example.com,+614${10_000_000 + n},${city},2026-04-21,${n % 97},shipped`);
    sum += n % 97;
  }
  return { bytes: Buffer.from(`${lines.join('\n')}\n`), rows, sum };
}

async function upload(api: Client, sample: Orders): Promise<Sample> {
  return { ...sample, file: (await api.ok('POST', '/files?name=orders.csv', sample.bytes)).id };
}

/** A workflow that sums the Quantity column, after these other conditions. */
function publishSum(api: Client, conditions: object[]): Promise<string> {
  const sum = step('sum', addUp, returns('{{instance.sum}}'));
  return api.publish({ ...sum, eval: [...conditions, ...sum.eval], stream });
}

function every(rows: number, action: object): object {
  return { conditions: [compare(`M{ {{loop.index}} % ${rows} }`, '==', rows - 1)], actions: [action] };
}

/** Runs a workflow on a sample to its end, and checks its sum. */
async function total(api: Client, workflow: string, { file, sum }: Sample): Promise<void> {
  const { status, body } = await api.start(workflow, { file }, PATIENT);
  assert.deepEqual(status === 202 ? (await api.reaches(body.instance, 'completed', 600)).data.sum : body, sum);
}

async function rateAgainstParser(api: Client, sample: Sample): Promise<void> {
  const parser = `${api.origin}/parser/`;
  await send(new Request(parser, { method: 'PUT', body: sample.bytes }));
  const workflow = await publishSum(api, []);
  const parse = (query: string) => async (): Promise<void> => {
    const reply = await send(new Request(`${parser}?column=${QUANTITY_COLUMN}${query}`));
    assert.equal(await reply.json(), sample.sum);
  };
  const [usual = 0, tuned = 0, ours = 0] = await interleaved(15, [
    parse(''),
    parse('&portions'),
    () => total(api, workflow, sample),
  ]);
  const row = (ms: number): object => ({
    ms: Math.round(ms),
    'rows a second': Math.round((sample.rows / ms) * 1000),
    "Stepwell's share of it": Number((ms / ours).toFixed(2)),
  });
  console.log('\nSumming one column of 100,000 rows (median of 15). The parser has the text in memory.');
  console.table({
    'Papa.parse': row(usual),
    "Papa's inner parser, in batches": row(tuned),
    'Stepwell, call to reply': row(ours),
  });
}

/** The same orders as a workbook, with numbers and dates as a spreadsheet has them. */
async function asWorkbook(sample: Orders): Promise<Orders> {
  const [titles, ...lines] = Papa.parse<string[]>(sample.bytes.toString(), { skipEmptyLines: true }).data;
  const typed = (cell: string): unknown =>
    /^\d+$/.test(cell) ? Number(cell) : /^\d{4}-/.test(cell) ? new Date(cell) : cell;
  return { ...sample, bytes: await byWriteExcelFile({ Orders: [titles, ...lines.map((cells) => cells.map(typed))] }) };
}

async function workbookRate(api: Client, csv: Sample): Promise<void> {
  const workbook = await upload(api, await asWorkbook(csv));
  const workflow = await publishSum(api, []);
  const [plain = 0, packed = 0] = await interleaved(
    3,
    [csv, workbook].map((sample) => () => total(api, workflow, sample)),
  );
  const row = ({ bytes, rows }: Sample, ms: number): object => ({
    MiB: Number((bytes.length / 2 ** 20).toFixed(1)),
    ms: Math.round(ms),
    'rows a second': Math.round((rows / ms) * 1000),
  });
  console.log('\nThe same sum from a workbook of 100,000 rows, call to reply (median of 3)');
  console.table({ CSV: row(csv, plain), workbook: row(workbook, packed) });
}

/** The same stream three times, with a condition on each row that never holds. Only the functions differ. */
async function rateWithFunctions(api: Client, sample: Sample): Promise<void> {
  const reads = {
    'no function': '{{memory.record.Name}}',
    'trim | lowercase': '{{memory.record.Name | trim | lowercase}}',
    'number | fixed(2)': '{{memory.record.Quantity | number | fixed(2)}}',
  };
  const runs = [];
  for (const read of Object.values(reads)) {
    const workflow = await publishSum(api, [{ conditions: [compare(read, '==', '')], actions: [{ type: 'end' }] }]);
    runs.push(() => total(api, workflow, sample));
  }
  const times = await interleaved(15, runs);
  const row = (ms: number): object => ({
    ms: Math.round(ms),
    'rows a second': Math.round((sample.rows / ms) * 1000),
    'share of the plain rate': Number(((times[0] ?? 0) / ms).toFixed(2)),
  });
  console.log('\nTwo functions on each of 100,000 rows (median of 15).');
  console.table(Object.fromEntries(Object.keys(reads).map((name, at) => [name, row(times[at] ?? 0)])));
}

async function rateOfCode(api: Client, sample: Sample): Promise<void> {
  const input = { sum: '{{instance.sum ?? 0}}', quantity: '{{memory.record.Quantity}}' };
  const code = { type: 'code', stream: true, input, source: 'return input.sum + Number(input.quantity);' };
  const inCode = step('sum', code, saves({ 'instance.sum': '{{memory.code}}' }), returns('{{instance.sum}}'));
  const workflows = [await publishSum(api, []), await api.publish({ ...inCode, stream })];
  const [plain = 0, coded = 0] = await interleaved(
    5,
    workflows.map((workflow) => () => total(api, workflow, sample)),
  );
  const row = (ms: number): object => ({ ms: Math.round(ms), 'rows a second': Math.round((sample.rows / ms) * 1000) });
  console.log('\nSumming one column of 100,000 rows, with and without code (median of 5)');
  console.table({ 'M{}': row(plain), 'code on each row': row(coded) });
}

/** An idle isolate does not get round to it, so the Worker is called until it has. */
async function collectGarbage(api: Client, inspector: Inspector): Promise<void> {
  const collected = inspector.send('HeapProfiler.collectGarbage').then(() => true);
  for (let calls = 0; !(await Promise.race([collected, sleep(20, false)])); calls++) {
    assert.ok(calls < 500, 'The isolate did not collect its garbage.');
    await api.get(`${api.origin}/health`);
  }
}

async function memoryInUse(api: Client, inspector: Inspector): Promise<number> {
  // Buffers are freed only some time after the collection that finds them dead.
  for (let round = 0; round < 3; round++) await collectGarbage(api, inspector);
  return inspector.memory();
}

/** The most memory still in use, in MiB, at ten rows where the stream waits for us to collect garbage and look. */
async function liveMemory(api: Client, inspector: Inspector, conditions: object[], sample: Sample): Promise<number> {
  const readings: number[] = [];
  const probe = createServer(async (_, response) => {
    readings.push(await memoryInUse(api, inspector));
    response.writeHead(200, { connection: 'close' }).end();
  }).listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  const pause = every(sample.rows / 10, posts(`http://127.0.0.1:${port}`, {}, { stream: true }));
  await total(api, await publishSum(api, [...conditions, pause]), sample).finally(() => probe.close());
  assert.equal(readings.length, 10);
  return Math.round(Math.max(...readings) / 2 ** 20);
}

async function timeAndMemory(api: Client, miniflare: Miniflare, samples: Sample[]): Promise<void> {
  const works = {
    sum: [],
    'sum, keep some cells, rewrite': [
      // A cell that is kept must not keep its whole portion alive.
      every(1000, saves({ 'instance.emails': '{{memory.record.Email}}' }, { push: true })),
      { conditions: [], actions: [{ type: 'streamTo', destination: 'copy.csv', line: '{{memory.record}}' }] },
    ],
  };
  const cases = [];
  for (const [work, conditions] of Object.entries(works)) {
    const workflow = await publishSum(api, conditions);
    for (const sample of samples) cases.push({ work, conditions, sample, run: () => total(api, workflow, sample) });
  }
  const times = await interleaved(
    3,
    cases.map(({ run }) => run),
  );
  const inspector = await inspect(miniflare);
  const table = [];
  for (const [index, { work, conditions, sample }] of cases.entries()) {
    const ms = Math.round(times[index] ?? 0);
    const { rows } = sample;
    table.push({
      work,
      rows,
      ms,
      'rows a second': Math.round((rows / ms) * 1000),
      'live MiB': await liveMemory(api, inspector, conditions, sample),
    });
  }
  await inspector.close();
  console.log("\nTime (median of 3), and memory in the Worker's whole isolate");
  console.table(table);
}

/** Saves a reply of so many MB and sends it on. Both servers stop for `look` after each fifth of it. */
async function relay(api: Client, megabytes: number, look = async (): Promise<void> => {}): Promise<void> {
  const [sent, received] = [createHash('sha1'), createHash('sha1')];
  const fifth = (megabytes * 1e6) / 5;
  async function* source(): AsyncGenerator<Uint8Array> {
    for (let done = 1; done <= megabytes; done++) {
      const block = Buffer.alloc(1e6, done);
      sent.update(block);
      yield block;
      if ((done * 1e6) % fifth === 0) await look();
    }
  }
  const server = createServer(async (request, response) => {
    response.setHeader('connection', 'close');
    if (request.method === 'GET') return pipeline(source(), response);
    let size = 0;
    for await (const chunk of request) {
      received.update(chunk);
      size += chunk.length;
      if (size % fifth < chunk.length) await look();
    }
    response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const pass = step('pass', { type: 'https', verb: 'PUT', url, file: '{{fetched.data.id}}' });
  const { instance } = await api.start(
    await api.publish({ ...pass, fetch: { url, saveAs: 'large.bin' } }),
    {},
    PATIENT,
  );
  await api.reaches(instance ?? '', 'completed', 600).finally(() => server.close());
  assert.equal(received.digest('hex'), sent.digest('hex'));
  await api.ok('DELETE', `/instances/${instance}`);
}

async function relayCost(api: Client, miniflare: Miniflare): Promise<void> {
  const table = [];
  for (const megabytes of [20, 200]) {
    const ms = await timed(() => relay(api, megabytes));
    const inspector = await inspect(miniflare);
    const readings: number[] = [];
    await relay(api, megabytes, async () => void readings.push(await memoryInUse(api, inspector)));
    await inspector.close();
    assert.equal(readings.length, 10);
    table.push({ MB: megabytes, ms: Math.round(ms), 'live MiB': Math.round(Math.max(...readings) / 2 ** 20) });
  }
  console.log('\nA file that one request saves and the next sends (one run), and memory in the whole isolate');
  console.table(table);
}

/** Each key is used once, so the small case takes many instances. */
async function keyCost(api: Client, small: Sample, large: Sample): Promise<void> {
  const uses = 50;
  const offer = returns(
    {},
    { stream: true, nextStep: [{ name: 'row', id: 'answer', with: { id: '{{memory.record.Id}}' } }] },
  );
  const write = { type: 'streamTo', destination: 'keys.txt', line: '{{memory.record.Id}} {{execKeys.row}}' };
  const workflow = await api.publish([
    { ...step('offer', offer, write), stream },
    step('answer', returns('{{key.id}}')),
  ]);
  const keysFor = async ({ file, rows }: Sample): Promise<string[]> => {
    const { instance } = await api.start(workflow, { file }, PATIENT);
    const { files, keyCount } = await api.reaches(instance ?? '', 'waiting', 600);
    assert.equal(keyCount, rows);
    return (await api.get(`/files/${files[0].id}`)).trim().split('\n');
  };
  let many: string[] = [];
  const making = await timed(async () => {
    many = (await keysFor(large)).filter((_, index) => index % 1000 === 0);
  });
  const few: string[] = [];
  while (few.length <= uses) few.push(...(await keysFor(small)).slice(1));
  const use = (lines: string[]) => async (): Promise<void> => {
    const [id, key = ''] = lines.pop()?.split(' ') ?? [];
    assert.equal((await api.execute(key)).body, id);
  };
  const [ten = 0, hundredThousand = 0] = await interleaved(uses, [use(few), use(many)]);
  console.log(`\nUsing one per-row key (median of ${uses}). Making 100,000 took ${(making / 1000).toFixed(1)} s.`);
  console.table({ 'of 10': { ms: Number(ten.toFixed(1)) }, 'of 100,000': { ms: Number(hundredThousand.toFixed(1)) } });
}

export const run: Part = async ({ script, folder }) => {
  const workers = [await benchWorker('parser', 'workers/parser.ts', folder)];
  const server = await startServer({ script, persist: join(folder, 'data'), workers, inspect: true });
  try {
    const api = new Client(server.origin, server.adminKey, send);
    const medium = await upload(api, orders(100_000));
    await rateAgainstParser(api, medium);
    await workbookRate(api, medium);
    await rateWithFunctions(api, medium);
    await rateOfCode(api, medium);
    await timeAndMemory(api, server.miniflare, [medium, await upload(api, orders(1_000_000))]);
    await relayCost(api, server.miniflare);
    await keyCost(api, await upload(api, orders(10)), medium);
  } finally {
    await server.stop();
  }
};
