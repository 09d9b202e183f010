import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringifyJson } from '../../src/language/json/json.ts';
import { read } from './read.ts';

const open = (text, settings?) => read(text, { fileType: undefined, ...settings });
const ENCODINGS = {
  plain: (text) => Buffer.from(text),
  marked: (text) => Buffer.from(`\uFEFF${text}`),
  'UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  'UTF-16, big end first': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
};

test('any values come back from an array and from lines, whatever the size of a portion', async () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'"\\[]{},\n é😀\u0a5b') });
  const values = fc.array(fc.oneof(fc.jsonValue({ maxDepth: 3 }), tricky), { maxLength: 8 });
  const style = fc.record({
    indent: fc.constantFrom(0, 2),
    end: fc.constantFrom('\n', '\r\n', '\n\n', '\r'),
    hasLastEnd: fc.boolean(),
    encode: fc.constantFrom(...Object.values(ENCODINGS)),
    portionBytes: fc.integer({ min: 1, max: 40 }).map((units) => 2 * units),
  });
  const property = fc.asyncProperty(values, style, async (rows, { indent, end, hasLastEnd, encode, portionBytes }) => {
    const texts = {
      json: JSON.stringify(rows, null, indent),
      jsonl: rows.map((row) => JSON.stringify(row)).join(end),
    };
    for (const [fileType, text] of Object.entries(texts)) {
      const found = await read(encode(text + (hasLastEnd ? end : '')), { fileType, portionBytes });
      expect([found.message, JSON.stringify(found.rows)]).toEqual([undefined, JSON.stringify(rows)]);
    }
  });
  await fc.assert(property, { seed: 14, numRuns: 300 });
});

test('an array is read to its end only if all of it is JSON', async () => {
  const pieces = fc.array(fc.constantFrom(...'[]{},:"\\ \n1', '"a"', 'null'), { maxLength: 9 });
  const property = fc.asyncProperty(pieces, fc.integer({ min: 1, max: 9 }), async (parts, portionBytes) => {
    const text = `[\n${parts.join('')}]`;
    const { rows, code } = await read(text, { fileType: 'json', portionBytes });
    let expected = 'invalid_json_file';
    try {
      expected = JSON.parse(text);
    } catch {}
    expect(code ?? rows).toEqual(expected);
  });
  await fc.assert(property, { seed: 14, numRuns: 2000 });
});

test('numbers keep their digits, and __proto__ is only a name', async () => {
  const text = '[{"id":7311940265508812345,"price":1.10,"__proto__":{"a":1}}]';
  expect(stringifyJson((await open(text)).rows)).toBe(text);
});

const [A, B] = [{ a: 1 }, { a: 2 }];

test.each([
  ['[{"a":1},{"a":2}]', {}, [A, B]],
  ['\n [\n  {\n "a": 1}]\n', { headerIndex: 0, needs: ['a'] }, [A]],
  ['["x", "y"]', {}, ['x', 'y']],
  ['[]', {}, []],
  ['{"a":1}\n{"a":2}', {}, [A, B]],
  ['{"a":1}\n{"a":2}', { fileType: 'json' }, [A, B]],
  ['{"a":1}\n{"a":2}', { skipLines: 1 }, [B]],
  ['{\n"a":1\n}\n{\n"a":2\n}\n', {}, [A, B]],
  [
    '[1,2]\n[3,4]',
    {},
    [
      [1, 2],
      [3, 4],
    ],
  ],
  ['{"a":1}\n', {}, [A]],
  ['{"a":1,"items":[]}\n', { needs: ['a'] }, [{ a: 1, items: [] }]],
  ['{"items":[]}', { fileType: 'jsonl' }, [{ items: [] }]],
  ['[\n{"a":1}]', { fileType: 'jsonl' }, [A]],
  ['', { fileType: 'json' }, []],
  ['{"a":1}\n', { highestIndex: 0 }, [['{"a":1}']]],
  ['{"a":1}\n', { fileType: 'txt' }, [['{"a":1}']]],
  ['[2026-01-01] up\n[12] down', {}, [['[2026-01-01] up'], ['[12] down']]],
  ['[id],[name]\n1,Ann', { headerIndex: 0 }, [['1', 'Ann']]],
])('%j with %j is told apart', async (text, settings, rows) => {
  const found = await open(text, settings);
  expect(found.message ?? found.rows).toEqual(rows);
});

test.each(
  [
    [
      '{"items":[{"a":1}]}',
      { needs: ['a'] },
      [],
      'one JSON object, not an array of rows. To go through a list inside it (it has "items")',
    ],
    ['{"data":{"items":[]}}', {}, [], 'one JSON object'],
    ['{\n"a":1\n}', {}, [], 'one JSON object'],
    ['{"a":1}', { fileType: 'json' }, [], 'one JSON object'],
    [`{"items":[${'1,'.repeat(2 ** 20)}1]}`, {}, [], 'one JSON object'],
    ['a,b\n1,2', { fileType: 'json' }, [], 'does not begin with "["'],
    ['```json\n[{"a":1}]\n```', {}, [], 'a comment or a Markdown fence'],
    ['// exported\n{"a":1}', {}, [], 'a comment or a Markdown fence'],
    ['<html>', { fileType: 'jsonl' }, [], 'a web page (HTML), not JSON'],
    ['{"a":1}\n\n{"a":"2}\n{"a":3}', {}, [A], "line 3: row 2 can't be read"],
    ['[{"a":1},\n{"a":', {}, [A], 'line 2: row 2 is never closed'],
    ['[{"a":1}', {}, [A], 'the array is never closed'],
    ['[{"a":1},]', {}, [A], 'a comma follows row 1'],
    ['[{"a":1}{"a":2}]', {}, [A], 'a comma is missing after row 1'],
    ['[\n{"a":1}]\n[]', {}, [A], 'more after the end'],
  ].map((row, at) => [at, ...row]),
)('fault %i is named, after the rows before it', async (_, text, settings, rows, cause) => {
  expect(await open(text, settings)).toMatchObject({
    rows,
    code: 'invalid_json_file',
    message: expect.stringContaining(cause),
  });
});

test('a row may be as long and as deep as the limits, and no more', async () => {
  const long = (bytes) => `"${'a'.repeat(bytes - 2)}"`;
  const deep = (levels) => '['.repeat(levels) + ']'.repeat(levels);
  const outcome = async (row) => {
    const { rows, code } = await read(`[1,${row},2]`, { fileType: 'json' });
    return [rows.length, code];
  };
  for (const row of [long(2 ** 20), deep(64)]) expect(await outcome(row)).toEqual([3, undefined]);
  for (const row of [long(2 ** 20 + 1), long(2 ** 21), deep(65)])
    expect(await outcome(row)).toEqual([1, 'limit_exceeded']);
});

test('bytes that are not text, and decimalComma, are refused', async () => {
  const latin = Buffer.from('[{"a":"é"}]', 'latin1');
  expect((await open(latin)).code).toBe('file_encoding');
  expect((await open(latin, { encoding: 'windows-1252' })).rows).toEqual([{ a: 'é' }]);
  expect((await open('[{"a":"1,5"}]', { decimalComma: ['a'] })).code).toBe('invalid_setting');
});
