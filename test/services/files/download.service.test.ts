// Downloads that outlast an alarm, against real R2 and sockets. The model fails this file if an alarm runs too long.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { modelForFile } from '../../model/for-file.ts';
import { BUCKET_LISTER, keysInBucket } from '../../support/server.ts';
import { eventually, executes, returns, saves, step } from '../../support/service.ts';

const ALARM_MS = 9000;
/** The watchdog first rings after ten seconds. */
const SLOW_MS = 10_000 + ALARM_MS + 1000;
const model = modelForFile({ limits: { alarmMs: ALARM_MS }, workers: [BUCKET_LISTER] });

const ROWS = 200;
const lines = Array.from({ length: ROWS }, (_, row) => `${row},${randomBytes(45_000).toString('base64')}\n`);
const file = Buffer.from(`Number,Text\n${lines.join('')}`);
const adds = { ...saves({ 'instance.sum': 'M{ {{instance.sum ?? 0}} + {{memory.record.Number}} }' }), stream: true };
const reads = (stream) => ({
  ...step('read', adds, returns({ sum: '{{instance.sum}}', rows: '{{loop.count}}' })),
  stream: { ...stream, headerIndex: 0 },
});
const TOTALS = { sum: (ROWS * (ROWS - 1)) / 2, rows: ROWS };

/** Serves `bytes` over `SLOW_MS`. With an ETag, the first connection breaks at seven tenths. */
async function slowly(bytes: Buffer, etag?: string) {
  const ranges = [];
  const server = createServer(async (request, response) => {
    const { range } = request.headers;
    ranges.push(range);
    const first = range ? Number(/\d+/.exec(range)) : 0;
    const last = etag && !range ? Math.floor(bytes.length * 0.7) : bytes.length;
    const rest = range && { 'content-range': `bytes ${first}-${bytes.length - 1}/${bytes.length}` };
    response.writeHead(range ? 206 : 200, { ...(etag && { etag }), ...rest });
    const size = Math.ceil(bytes.length / 40);
    for (let at = first; at < last; at += size) {
      response.write(bytes.subarray(at, Math.min(at + size, last)));
      await sleep(SLOW_MS / 40);
    }
    if (last < bytes.length) response.destroy();
    else response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, ranges };
}

test('slow downloads are read whole, resumed or not, packed or not, and leave nothing', async () => {
  const servers = await Promise.all([slowly(file), slowly(file, '"1"'), slowly(gzipSync(file, { level: 1 }), '"1"')]);
  const workflow = await model.api.publish(reads({ url: '{{payload.url}}' }));
  const answers = await Promise.all(servers.map(({ url }) => model.api.finish(workflow, { url })));
  expect(answers.map(({ body }) => body)).toEqual([TOTALS, TOTALS, TOTALS]);
  const resumed = [undefined, expect.stringMatching(/^bytes=\d{7}-$/)];
  expect(servers.map(({ ranges }) => ranges)).toEqual([[undefined], resumed, resumed]);
  await eventually(async () => expect(await keysInBucket(model)).toEqual([]));
}, 120_000);

test('six rows that each copy a written file do not wait for each other for ever', async () => {
  const writes = { type: 'streamTo', stream: true, destination: 'a.txt', line: '{{payload.text}}' };
  const writer = await model.api.publish({ ...step('write', writes, returns()), forEach: { count: 50 } });
  const { instance } = await model.api.finish(writer, { text: 'x'.repeat(100_000) });
  const [{ id }] = (await model.api.reaches(instance, 'completed')).files;
  const reader = await model.api.publish([
    {
      ...step('rows', executes('read', {}, { stream: true, concurrency: 6 }), returns({ done: true })),
      forEach: { count: 6 },
    },
    { ...step('read'), stream: { file: id, fileType: 'txt' } },
  ]);
  expect((await model.api.finish(reader)).body).toEqual({ done: true });
});
