// Workbooks and JSON in a stream, through the whole deployment in memory.
import { describe, expect, test } from 'vitest';
import { stringifyJson } from '../../src/language/json/json.ts';
import { validate } from '../../src/language/validate/validate.ts';
import { byExcelJs } from '../csv/workbooks.ts';
import { posts, pushes, returns, sandbox, saves, step, URL_ } from './sandbox.ts';

const ORDERS = Array.from({ length: 30 }, (_, at) => ({ id: `A-${at}`, qty: at }));
const IDS = ORDERS.map(({ id }) => id);
const streaming = (stream, ...actions) => ({ ...step('read', ...actions), stream });
const STORED = { file: '{{payload.file}}' };

describe.each([
  [
    'a workbook',
    () => byExcelJs({ Orders: [['Orders'], ['ID', 'Qty'], ...ORDERS.map(Object.values), ['Total', 435]] }),
  ],
  ['a JSON array', async () => Buffer.from(JSON.stringify(ORDERS, null, 2))],
  ['JSON Lines', async () => Buffer.from(ORDERS.map((order) => JSON.stringify(order)).join('\n'))],
])('%s', (_, write) => {
  test('is read from a URL, and leaves nothing behind', async () => {
    const body = await write();
    const actions = [pushes('{{memory.row.id}}'), returns(['{{instance.seen}}', '{{loop.count}}'])];
    const box = sandbox(streaming({ url: URL_, headerIndex: 0 }, ...actions), { answer: () => ({ body }) });
    expect([(await box.start()).body, box.copies]).toEqual([[IDS, 30], []]);
  });

  test('goes on at the same row after a failure and a restart, and shows its progress', async () => {
    const send = posts(URL_, { id: '{{memory.record.id}}' }, { stream: true });
    const answer = (_request, n) => ({ status: n === 18 ? 500 : 200 });
    const box = sandbox(streaming({ ...STORED, headerIndex: 0 }, send), { answer, portionBytes: 64 });
    const call = await box.start({ file: box.upload(await write()) });
    const { status, progress } = call.view;
    expect([status, progress.rows]).toEqual(['failed', 17]);
    expect(Math.abs(progress.bytes / progress.totalBytes - 17 / 30)).toBeLessThan(0.15);
    box.restart(call.id);
    await call.act((engine) => engine.retry());
    expect(box.requests.map(({ json }) => json.id)).toEqual([...IDS.slice(0, 18), ...IDS.slice(17)]);
    expect([call.view.status, box.copies]).toEqual(['completed', []]);
  });
});

test('a JSON row is its value, even null, and keeps its digits across a restart', async () => {
  const rows = ['null', '{"a":{"id":7311940265508812345}}', 'false', '[1.10]', '""'];
  const answer = (_request, n) => ({ status: n === 1 ? 500 : 200 });
  const actions = [posts(URL_, {}, { stream: true }), pushes('{{memory.record}}'), returns('{{instance.seen}}')];
  const box = sandbox(streaming({ ...STORED, fileType: 'jsonl' }, ...actions), { answer });
  const call = await box.start({ file: box.upload(rows.join('\n')) });
  box.restart(call.id);
  await call.act((engine) => engine.retry());
  expect(stringifyJson(call.view.data.seen)).toBe(`[${rows.join()}]`);
});

test('memory.row is the same value as memory.record, and a save changes it', async () => {
  const actions = [
    saves({ 'memory.row.b.c': '{{memory.row.a}}' }),
    pushes('{{memory.record}}'),
    returns('{{instance.seen}}'),
  ];
  const box = sandbox(streaming({ ...STORED, fileType: 'json' }, ...actions));
  expect((await box.start({ file: box.upload('[{"a":1}]') })).body).toEqual([{ a: 1, b: { c: 1 } }]);
});

test('the sheet may come from a placeholder, and a workbook that fails leaves nothing behind', async () => {
  const box = sandbox(
    streaming({ ...STORED, sheet: '{{payload.sheet}}', headerIndex: 0 }, returns('{{memory.row.a}}')),
  );
  const file = box.upload(await byExcelJs({ 2025: [['b'], [1]], 2026: [['a'], [2]] }));
  expect((await box.start({ file, sheet: 2026 })).body).toBe('2');
  expect((await box.start({ file, sheet: 2025 })).view.error.code).toBe('column_not_found');
  expect((await box.start({ file, sheet: 2027 })).view.error.code).toBe('invalid_workbook');
  expect(box.copies).toEqual([]);
});

test.each([
  [{ fileType: 'jsonl' }, []],
  [{ fileType: 'xlsx', sheet: 2, headerIndex: 0 }, []],
  [{ fileType: 'xlsx' }, ['unresolved_placeholder']],
  [{ fileType: 'xls', headerIndex: 0 }, ['invalid_value']],
  [{ sheet: 0, headerIndex: 0 }, ['invalid_value']],
  [{ fileType: 'json', headerIndex: 0 }, ['no_effect']],
  [{ fileType: 'csv', sheet: 'Orders', headerIndex: 0 }, ['no_effect']],
])('the validator on a stream with %j', (settings, codes) => {
  const steps = [streaming({ ...STORED, ...settings }, pushes('{{memory.row.id}}'))];
  expect(validate({ name: 'w', steps }).map(({ code }) => code)).toEqual(codes);
});
