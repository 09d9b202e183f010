import { describe, expect, it } from 'vitest';
import { parseJson } from '../../src/language/json/json.ts';
import {
  compare,
  executes,
  fails,
  key,
  posts,
  pushes,
  returns,
  run,
  SECOND,
  sandbox,
  saves,
  step,
  URL_,
  when,
} from './sandbox.ts';

const each = (items, ...actions) => ({ ...step('a', ...actions), forEach: { items } });
const reading = (...actions) => ({ ...step('a', ...actions), stream: { file: '{{payload}}', headerIndex: 0 } });
const perRow = (more = {}) => executes('b', { n: '{{memory.record}}' }, { stream: true, ...more });
const numbers = (count) => Array.from({ length: count }, (_, n) => n);

describe('passes', () => {
  it('checks a condition with no actions in a pass only for the sake of its group', async () => {
    const isOne = [compare('{{memory.record}}', '==', 1)];
    const entries = [
      when(isOne, [returns({ last: true })], { group: 'g' }),
      when([], [pushes('{{memory.record}}')], { group: 'g' }),
    ];
    const call = await run({ id: 'a', forEach: { items: [1, 2, 1] }, eval: entries });
    expect([call.view.data.seen, call.body]).toEqual([[2], { last: true }]);
  });

  it('knows the count at the last row, whatever the size of a portion', async () => {
    for (const portionBytes of [8, 1000]) {
      const box = sandbox(reading(pushes(['{{loop.index}}', '{{loop.count ?? null}}'])), { portionBytes });
      const call = await box.start(box.upload('n\naaaaaaaa\nbbbbbbbb\ncccccccc\n\n\n'));
      expect(call.view.data.seen).toEqual([
        [0, null],
        [1, null],
        [2, 3],
      ]);
      expect(box.copies.length).toBe(0);
    }
  });

  it('gives every cell a name of its own', async () => {
    const box = sandbox(reading(pushes(['{{memory.row}}', '{{memory.row.Phone 3}}', '{{memory.record.column 5}}'])));
    const call = await box.start(box.upload('Name,Phone,Phone,phone 2,,\nAl,1,2,3,x,\nBo,,,,,y,z\n'));
    expect(call.view.data.seen).toEqual([
      [{ Name: 'Al', Phone: '1', 'Phone 3': '2', 'phone 2': '3', 'Column 5': 'x' }, '2', 'x'],
      [{ Name: 'Bo', Phone: '', 'Phone 3': '', 'phone 2': '', 'Column 6': 'y', 'Column 7': 'z' }, '', ''],
    ]);
  });

  it('lets a save change the current row, by title too', async () => {
    const box = sandbox(reading(saves({ 'memory.record.name': 'Dr {{memory.row.Name}}' }), pushes('{{memory.row}}')));
    expect((await box.start(box.upload('Name,Age\nAl,3\n'))).view.data.seen).toEqual([{ Name: 'Dr Al', Age: '3' }]);
  });

  it('lets a save add a column, for that row only', async () => {
    const adds = when([compare('{{memory.row.n}}', '==', 1)], [saves({ 'memory.row.a': 'x', 'memory.record.b.c': 2 })]);
    const shows = when([], [pushes(['{{memory.row}}', '{{memory.record.a ?? null}}', '{{memory.row.b.c ?? null}}'])]);
    const box = sandbox({ ...reading(), eval: [adds, shows] });
    expect((await box.start(box.upload('n\n1\n2\n'))).view.data.seen).toEqual([
      [{ n: '1', a: 'x', b: { c: 2 } }, 'x', 2],
      [{ n: '2' }, null, null],
    ]);
  });

  it('acts on every row before a broken one, and on none again after a retry', async () => {
    const box = sandbox(reading(pushes('{{memory.row.n}}')));
    const call = await box.start(box.upload('n\n1\n2\n"3\n'));
    expect([call.body.error.code, call.view.data.seen]).toEqual(['invalid_csv', ['1', '2']]);
    await call.act((engine) => engine.retry());
    expect([call.view.error.code, call.view.data.seen]).toEqual(['invalid_csv', ['1', '2']]);
  });

  it('loops over the items as they were when it began', async () => {
    const call = await run([
      step('z', saves({ 'instance.seen': [1, 2] }), executes('a')),
      each('{{instance.seen}}', pushes(0)),
    ]);
    expect(call.view.data.seen).toEqual([1, 2, 0, 0]);
  });

  it('runs no per-row action when the rows are skipped', async () => {
    const call = await run(
      each('{{payload.none}}', pushes(1), returns({ count: '{{loop.count}}' })),
      {},
      { onUndefined: 'skip' },
    );
    expect([call.body, call.view.data, call.reply.warnings]).toEqual([{ count: 0 }, {}, 1]);
  });

  it('gives each row a budget of its own, and stops a step that streams into itself', async () => {
    const call = await run([each(numbers(20), perRow()), step('b', posts(URL_))], {}, { maxSteps: 2, maxRequests: 1 });
    expect(call.view.status).toBe('completed');
    expect((await run(each([1, 2], executes('a', {}, { stream: true })))).body.error.code).toBe('limit_exceeded');
  });
});

describe('per-row targets', () => {
  it('finishes a row, with all that it executes, before the next', async () => {
    const steps = [
      each([1, 2], perRow(), pushes('row')),
      step('b', posts(URL_), pushes('b'), executes('c')),
      step('c', pushes('c')),
    ];
    expect((await run(steps)).view.data.seen).toEqual(['row', 'b', 'c', 'row', 'b', 'c']);
  });

  it('shows each of the overlapping rows its own reply', async () => {
    const steps = [
      each(numbers(9), perRow({ concurrency: 3 })),
      step(
        'b',
        posts(URL_, '{{payload}}', { name: 'own' }),
        posts(URL_),
        pushes(['{{payload.n}}', '{{http.own.data.n}}']),
      ),
    ];
    const call = await run(steps, {}, { answer: ({ json }) => ({ body: json }) });
    expect(call.view.data.seen.toSorted()).toEqual(numbers(9).map((n) => [n, n]));
  });

  it('overlaps rows that also set a delay', async () => {
    const call = await run([
      each([1, 2, 3], perRow({ concurrency: 3 }), perRow({ delay: 60 })),
      step('b', pushes('sent'), posts(URL_), pushes('answered')),
    ]);
    expect(call.view.data.seen).toEqual(['sent', 'sent', 'sent', 'answered', 'answered', 'answered']);
  });

  it('stops at a failed row once those under way have finished, and a retry repeats none of them', async () => {
    let broken = true;
    const steps = [
      each(numbers(8), perRow({ concurrency: 3 }), returns({ done: true })),
      step('b', posts(URL_, '{{payload}}'), pushes('{{payload.n}}')),
    ];
    const box = sandbox(steps, { answer: ({ json }) => ({ status: broken && json.n === 0 ? 500 : 200 }) });
    const call = await box.start();
    expect([call.reply.status, call.view.data.seen, call.view.progress]).toMatchObject([
      500,
      [1, 2],
      { rows: 2, totalRows: 8 },
    ]);
    broken = false;
    await call.act((engine) => engine.retry());
    expect([call.view.status, call.view.data.seen.toSorted(), call.reply.status]).toEqual([
      'completed',
      numbers(8),
      500,
    ]);
    expect(box.requests).toHaveLength(9);
  });

  it('goes on when a row handles its own failure', async () => {
    const steps = [
      each([1, 2], perRow(), returns('{{instance.seen}}')),
      { ...step('b', fails()), onError: 'c' },
      step('c', pushes('{{payload.n}}')),
    ];
    expect((await run(steps)).body).toEqual([1, 2]);
  });

  it('lets a key in while a throttle paces the rows, and the join waits for the last', async () => {
    const throttle = { name: 't', limit: 1, per: 'second' };
    const steps = [
      step('z', posts(URL_, { key: '{{execKeys.k}}' }, { nextStep: [key('k', 'c')] }), executes('a')),
      each([1, 2, 3], perRow({ throttle }), returns('{{instance.seen}}')),
      step('b', pushes('{{payload.n}}')),
      step('c', pushes('key')),
    ];
    const box = sandbox(steps);
    const call = await box.start();
    await box.post(box.requests[0].json.key);
    await box.pass(2 * SECOND - 1);
    expect(call.reply).toBeUndefined();
    await box.pass(1);
    expect(call.body).toEqual([1, 'key', 2, 3]);
  });
});

describe('streamTo', () => {
  const write = { type: 'streamTo', destination: 'out.csv', header: 'n', line: '{{memory.record}}' };
  const answer = returns(['{{memory.outCsvId}}', '{{memory.outCsvLines}}']);

  it('fills the footer in after the last row', async () => {
    const box = sandbox(each([1, 2], { ...write, footer: 'rows,{{loop.count}}' }, answer));
    const [id, lines] = (await box.start()).body;
    expect([box.read(id), lines]).toEqual(['n\n1\n2\nrows,2\n', 4]);
  });

  it('skips, with a warning, a file that has no rows and whose name a row would have given', async () => {
    const writes = { type: 'streamTo', destination: '{{memory.name}}.csv', header: 'n', line: '{{memory.record}}' };
    const call = await run(each([], saves({ 'memory.name': '{{memory.record}}' }), writes));
    expect([call.view.status, call.view.files, call.reply.warnings]).toEqual(['completed', [], 1]);
  });

  it('writes no header or footer that fills to nothing, and keeps a row that does', async () => {
    const blank = '{{payload.none ?? ""}}';
    const box = sandbox(each(['a', '', 'b'], { ...write, header: blank, footer: blank }, answer));
    const [id, lines] = (await box.start()).body;
    expect([box.read(id).replace('""', ''), lines]).toEqual(['a\n\nb\n', 3]);
  });

  it('writes a file for each destination that the rows choose, and no other', async () => {
    const entry = when([compare('{{memory.record}}', '!=', 'c')], [{ ...write, destination: '{{memory.record}}.csv' }]);
    const box = sandbox({ id: 'a', forEach: { items: ['a', 'b', 'a', 'c'] }, eval: [entry] });
    const { files } = (await box.start()).view;
    expect(files.map(({ id, name }) => [name, box.read(id)])).toEqual([
      ['a.csv', 'n\na\na\n'],
      ['b.csv', 'n\nb\n'],
    ]);
  });

  it('keeps a file whole and its size true across segments', async () => {
    const line = `{{memory.record}},${'é'.repeat(500)}`;
    const box = sandbox(
      { ...step('a', { ...write, line, footer: 'end' }, answer), forEach: { count: 6000 } },
      { fuel: 2000 },
    );
    const call = await box.start();
    const text = `n\n${numbers(6000)
      .map((n) => `${n},${'é'.repeat(500)}\n`)
      .join('')}end\n`;
    expect(box.read(call.body[0]) === text).toBe(true);
    expect(call.view.files[0].size).toBe(Buffer.byteLength(text));
    expect((await call.act((engine) => engine.file(Number(call.body[0].split('_')[2])))).segments).toHaveLength(2);
  });
});

describe('report', () => {
  const report = (items, more) =>
    run(each('{{payload}}', { type: 'report', name: 'r', ...more }, returns('{{memory.r}}')), items);
  const of = (...kinds) =>
    Object.fromEntries(kinds.map((kind) => [kind, { [kind]: kind === 'count' || '{{memory.record}}' }]));
  const all = of('count', 'distinct', 'sum', 'avg', 'min', 'max');

  it('leaves empty cells out of all but the count, and adds exactly', async () => {
    const { body } = await report(['0.1', '', '0.2', null, '0.1', ' ', '-10'], { measures: all });
    expect(body).toEqual([{ count: 7, distinct: 3, sum: -9.6, avg: -2.4, min: -10, max: 0.2 }]);
  });

  it('has one row with no `by`, even for no rows, and none with one', async () => {
    expect((await report([], { measures: all })).body).toEqual([
      { count: 0, distinct: 0, sum: 0, avg: null, min: null, max: null },
    ]);
    expect((await report([], { by: { k: '{{memory.record}}' }, measures: all })).body).toEqual([]);
  });

  it('keeps the order of first appearance, or sorts numbers as numbers', async () => {
    const keys = async (more) =>
      (await report(['10', '9', '10', '-2'], { by: { k: '{{memory.record}}' }, ...more })).body.map(({ k }) => k);
    expect([await keys({}), await keys({ sort: 'k' }), await keys({ sort: '-k', limit: 1 })]).toEqual([
      ['10', '9', '-2'],
      ['-2', '9', '10'],
      ['10'],
    ]);
  });

  it('sorts dates by time, and refuses those that can be read in two ways', async () => {
    const byDay = (days) => report(days, { by: { 'Day. Due': '{{memory.record}}' }, sort: '-Day. Due' });
    const [first, second, third] = ['Wed, 02 Jan 2030 09:00 +0000', '2030-01-03T09:00:00+10:00', '2030-01-02T23:30Z'];
    expect((await byDay([second, first, third])).body.flatMap(Object.values)).toEqual([third, second, first]);
    expect((await byDay(['04/03/2030', '03/04/2030'])).view.error.code).toBe('invalid_date');
  });

  it('takes two spellings of a number for one, and two long ids for two', async () => {
    const measures = { n: { count: true }, kinds: { distinct: '{{memory.record}}' } };
    const counts = { type: 'report', name: 'r', by: { value: '{{memory.record}}' }, measures };
    const items = parseJson('[10, 10.0, 1e1, 7311940265508812345, 7311940265508812346]');
    const call = await run(each('{{payload}}', counts, returns('{{memory.r}}')), items);
    expect(call.body.map(({ n, kinds }) => `${n} ${kinds}`)).toEqual(['3 1', '1 1', '1 1']);
  });

  it('takes the latest of dates, and refuses an amount with a decimal comma', async () => {
    expect((await report(['2030-02-01', '2030-11-01'], { measures: of('max') })).body).toEqual([{ max: '2030-11-01' }]);
    expect((await report(['1,50'], { measures: of('sum') })).body.error.code).toBe('not_a_number');
  });
});
