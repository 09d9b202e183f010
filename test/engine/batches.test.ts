import { expect, test } from 'vitest';
import { validate } from '../../src/language/validate/validate.ts';
import {
  compare,
  executes,
  fails,
  keysTo,
  MINUTE,
  posts,
  pushes,
  returns,
  run,
  sandbox,
  saves,
  step,
  URL_,
  when,
} from './sandbox.ts';

const PER_ROW = { stream: true };
const seesBatch = pushes('{{memory.batch}}');

/** Streams the text a few bytes at a time, so that a batch spans several reads and commits. */
async function streaming(text, stream, actions, steps = [], settings = {}) {
  const first = { ...step('a', ...actions), stream: { file: '{{payload.file}}', ...stream } };
  const box = sandbox([first, ...steps], { portionBytes: 16, fuel: 5, ...settings });
  return Object.assign(await box.start({ file: box.upload(text) }), { box });
}

test.each([
  [
    'a header',
    'n,m\n1,a\n\n2,b\n3,c\n',
    { headerIndex: 0 },
    [
      [
        { n: '1', m: 'a' },
        { n: '2', m: 'b' },
      ],
      [{ n: '3', m: 'c' }],
    ],
  ],
  [
    'no header',
    '1;a\n2;b\n',
    { delimiter: ';' },
    [
      [
        ['1', 'a'],
        ['2', 'b'],
      ],
    ],
  ],
  ['JSON', '[{"n":1},null,[3]]', {}, [[{ n: 1 }, null], [[3]]]],
])('batches of a file with %s', async (_, text, stream, batches) => {
  const { view, body } = await streaming(text, { ...stream, batch: 2 }, [
    seesBatch,
    returns({ rows: '{{loop.count}}' }),
  ]);
  expect([view.data.seen, body.rows]).toEqual([batches, batches.flat().length]);
});

test('a forEach goes in batches, whose size may come from the payload', async () => {
  const first = step(
    'a',
    pushes(['{{loop.index}}', '{{loop.iteration}}', '{{memory.batch}}']),
    returns({ last: '{{memory.batch}}' }),
  );
  const steps = { ...first, forEach: { items: '{{payload.items}}', batch: '{{payload.size}}' } };
  const { view } = await run(steps, { items: ['a', null, 'c'], size: 2 });
  expect(view.data.seen).toEqual([
    [0, 1, ['a', null]],
    [2, 2, ['c']],
  ]);
  const none = await run(steps, { items: [], size: 2 });
  expect([none.body, none.view.data]).toEqual([{ last: [] }, {}]);
  expect((await run(steps, { items: [1], size: 0 })).body.error.code).toBe('invalid_setting');
});

test('the rows before a broken one are acted on, as a short batch', async () => {
  const { view } = await streaming('n\n1\n2\n3\n4\n5\n"6\n', { headerIndex: 0, batch: 3 }, [
    pushes('{{memory.batch.length}}'),
  ]);
  expect([view.data.seen, view.error.code, view.error.row]).toEqual([[3, 2], 'invalid_csv', 7]);
});

test('a batch of large rows ends early, and loses none', async () => {
  const text = `${'x'.repeat(900_000)}\n`.repeat(7);
  const { view } = await streaming(text, { batch: 100 }, [pushes('{{memory.batch.length}}')], [], {
    portionBytes: undefined,
  });
  expect(view.data.seen).toEqual([5, 2]);
});

test('a failed batch names its rows, and a retry sends it again and no other', async () => {
  const answer = (_, n) => ({ status: n === 2 ? 500 : 200 });
  const call = await streaming(
    'n\n1\n2\n3\n\n4\n5\n',
    { headerIndex: 0, batch: 2 },
    [posts(URL_, '{{memory.batch}}', PER_ROW)],
    [],
    { answer },
  );
  expect(call.view.error).toMatchObject({ row: 4, lastRow: 6, message: expect.stringContaining('rows 4 to 6') });
  expect(call.view.progress.rows).toBe(2);
  call.box.restart(call.id);
  await call.act((engine) => engine.retry());
  expect(call.box.requests.map(({ body }) => body.replace(/\D/g, ''))).toEqual(['12', '34', '34', '5']);
});

test.each([
  [pushes('{{memory.row.n}}'), 'conflicting_properties'],
  [{ type: 'report', name: 'r', measures: { n: { count: true } } }, 'conflicting_properties'],
  [saves({ 'memory.batch.0': 1 }), 'reserved_name'],
  [posts(URL_, '{{memory.batch}}'), 'last_row_only'],
])('validation knows what does not work with batches: %j', (action, code) => {
  const [first] = validate({ name: 'n', steps: [{ ...step('a', action), forEach: { count: 2, batch: 2 } }] });
  expect(first.code).toBe(code);
});

const FILE = 'Report\n\nName,Note\nAl,"two\nlines"\n\nBo,x\n';
const breaks = { id: 'b', eval: [when([compare('{{payload.name}}', '==', 'Bo')], [fails()])] };
const row = { name: '{{memory.row.Name}}' };

test.each([
  ['its target', [executes('b', row, PER_ROW)], []],
  ['a later step', [executes('c', row, PER_ROW)], [step('c', executes('b', '{{payload}}'))]],
  ['a delayed step', [executes('b', row, { ...PER_ROW, delay: 5 })], []],
  ['a throttled step', [executes('b', row, { ...PER_ROW, throttle: { name: 't', limit: 1, per: 'second' } })], []],
  ['a branch', [{ type: 'parallel', body: row, nextStep: keysTo('b'), ...PER_ROW }], []],
  [
    'a list inside it',
    [executes('c', row, PER_ROW)],
    [{ ...step('c', executes('b', '{{payload}}', PER_ROW)), forEach: { count: 1 } }],
  ],
])("a failure in %s names the spreadsheet's row", async (_, actions, steps) => {
  const call = await streaming(FILE, { headerIndex: 2 }, actions, [breaks, ...steps]);
  await call.box.pass(MINUTE);
  expect(call.view.error.row).toBe(6);
  expect(call.view.error.message.match(/at row \d+/g)).toEqual(['at row 6']);
  expect(call.logs.find(({ level }) => level === 'error').data.row).toBe(6);
});

test("a row's onError reads its number, and the last pass names the file that it wrote", async () => {
  const write = { type: 'streamTo', destination: 'bad.csv', header: 'Row', line: '{{error.row}}' };
  const actions = [
    executes('b', row, PER_ROW),
    returns({ id: '{{memory.badCsvId}}', lines: '{{memory.badCsvLines}}' }),
  ];
  const steps = [{ ...breaks, onError: 'note' }, step('note', write)];
  expect(
    validate({
      name: 'n',
      steps: [{ ...step('a', ...actions), stream: { file: '{{payload.f}}', headerIndex: 0 } }, ...steps],
    }),
  ).toEqual([]);
  for (const [text, lines] of [
    [FILE, ['Row', '6']],
    ['\n\nName\nAl\n', ['Row']],
    ['', ['Row']],
  ]) {
    const { body, box } = await streaming(text, { headerIndex: 2 }, actions, steps);
    expect([box.read(body.id).trim().split(/\r?\n/), body.lines]).toEqual([lines, lines.length]);
  }
});

test('a file that a branch named from its payload is known by its id, and one with a default need not exist', async () => {
  const write = (destination, id) => ({ type: 'streamTo', destination, id, line: 'x' });
  const { body, view } = await run([
    step(
      'a',
      { type: 'parallel', body: { n: 7 }, nextStep: keysTo('b') },
      returns(['{{memory.outId}}', '{{memory.noneId ?? null}}']),
    ),
    {
      id: 'b',
      eval: [when([], [write('{{payload.n}}.txt', 'out')]), when([compare(1, '==', 2)], [write('no.txt', 'none')])],
    },
  ]);
  expect(view.files).toMatchObject([{ name: '7.txt' }]);
  expect(body).toEqual([view.files[0].id, null]);
});
