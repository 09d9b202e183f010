import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { read } from './read.ts';

const MiB = 2 ** 20;
const runs = { seed: 3, numRuns: 1500 };
const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => parts.join(''));
// In UTF-16, the bytes of ਊ and ഊ look like line breaks.
const cell = textOf('a', 'é', '😀', 'ਊ', 'ഊ', ' ', ',', ';', ':', '\t', '"', '\n', '\r', '\r\n');
const lineEnd = fc.constantFrom('\n', '\r\n', '\r');
const portionBytes = fc.integer({ min: 2, max: 60 }).map((units) => units * 2);
const encoders = {
  'utf-8': (text) => Buffer.from(text),
  'utf-16le': (text) => Buffer.from(text, 'utf16le'),
  'utf-16be': (text) => Buffer.from(text, 'utf16le').swap16(),
};
const reference = (text, delimiter, more = {}) =>
  parse(text, { delimiter, record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true, ...more });

describe('against csv-parse', () => {
  test('any table, in any encoding, line ends and portion size', async () => {
    const row = fc.tuple(fc.array(fc.tuple(cell, fc.boolean()), { minLength: 1, maxLength: 4 }), lineEnd);
    const shape = fc.record({
      rows: fc.array(row, { maxLength: 12 }),
      delimiter: fc.constantFrom(',', ';', '\t', '::', ' '),
      sameEnd: fc.option(lineEnd),
      finalEnd: fc.boolean(),
      encoding: fc.constantFrom(...Object.keys(encoders)),
      portionBytes,
    });
    const property = fc.asyncProperty(shape, async ({ rows, delimiter, sameEnd, finalEnd, encoding, portionBytes }) => {
      const write = ([text, quoted]) =>
        quoted || /^"|[\r\n]/.test(text) || text.includes(delimiter[0]) ? `"${text.replaceAll('"', '""')}"` : text;
      const whole = rows.map(([cells, end]) => cells.map(write).join(delimiter) + (sameEnd ?? end)).join('');
      const text = finalEnd ? whole : whole.replace(/(\r\n?|\n)$/, '');
      const bytes = encoders[encoding](`\uFEFF${text}`);
      const result = await read(bytes, { delimiter, includeEmpty: true, portionBytes });
      expect([result.code, result.rows]).toEqual([undefined, reference(text, delimiter, { relax_quotes: true })]);
      expect(result.portions.at(-1).bytes).toBe(bytes.length);
    });
    await fc.assert(property, runs);
  });

  test('any text reads the same in portions as whole, and as csv-parse reads it when that accepts it', async () => {
    const noise = fc
      .array(textOf('a', 'é', ',', ',', '"', '"', ' ', '\n', '\r'), { maxLength: 8 })
      .map((parts) => parts.join(''));
    let accepted = 0;
    const property = fc.asyncProperty(noise, portionBytes, async (text, portionBytes) => {
      const settings = { delimiter: ',', includeEmpty: true };
      const whole = await read(text, settings);
      const pieces = await read(text, { ...settings, portionBytes });
      expect([pieces.rows, pieces.message]).toEqual([whole.rows, whole.message]);
      const expected = await (async () => reference(text, ','))().catch((error) => error.code);
      if (expected === 'CSV_QUOTE_NOT_CLOSED') expect(whole.code).toBe('invalid_csv');
      if (typeof expected === 'string') return;
      accepted++;
      expect([whole.code, whole.rows]).toEqual([undefined, expected]);
    });
    await fc.assert(property, runs);
    expect(accepted).toBeGreaterThan(100);
  });
});

test('a text file is its lines, split at the delimiter', async () => {
  const property = fc.asyncProperty(fc.array(cell), portionBytes, async (pieces, portionBytes) => {
    const text = `${pieces.join('')}x`;
    const { rows } = await read(text, { fileType: 'txt', delimiter: ', ', includeEmpty: true, portionBytes });
    expect(rows).toEqual(text.split(/\r\n?|\n/).map((line) => line.split(', ')));
  });
  await fc.assert(property, { ...runs, numRuns: 300 });
});

test.each([
  ['a quote inside a cell is text', '5" nail,a"b"\n', { delimiter: ',' }, [['5" nail', 'a"b"']]],
  [
    'with no delimiter a line is one cell',
    'a,b\n"a","b"\n"Lee, ""Jr""\n2"\n',
    {},
    [['a,b'], ['"a","b"'], ['Lee, "Jr"\n2']],
  ],
  [
    'empty rows go, empty cells stay',
    '\na,,b\n,,\n  \n"",""\n,c\n',
    { delimiter: ',' },
    [
      ['a', '', 'b'],
      ['', 'c'],
    ],
  ],
  [
    'includeEmpty keeps them',
    'a,b\n\n,\n1\n',
    { headerIndex: 0, includeEmpty: true },
    [
      ['', ''],
      ['', ''],
      ['1', ''],
    ],
  ],
  [
    'short rows are padded, long ones kept',
    'a,b\n1\n1,2,3',
    { headerIndex: 0 },
    [
      ['1', ''],
      ['1', '2', '3'],
    ],
  ],
  ['skipLines past the header', 'a,b\nkg,m\n1,2', { headerIndex: 0, skipLines: 2 }, [['1', '2']]],
  ['the header past skipLines', 'x\n\na,b\n1,2', { headerIndex: 2, skipLines: 1 }, [['1', '2']]],
  ['skipped rows may hold any quotes', '"Q3" sales\n"draft\n1,2', { delimiter: ',', skipLines: 2 }, [['1', '2']]],
  ['skipLines past the end', 'a\nb', { skipLines: 5 }, []],
  ['an empty file', '', { headerIndex: 0, needs: ['a'], decimalComma: ['a'] }, []],
  ['a blank file', '\uFEFF\r\n\r\n', { headerIndex: 0, needs: ['a'] }, []],
  ['a long blank file', ',\n'.repeat(50), { headerIndex: 0, needs: ['a'] }, []],
  ['only a header', 'a,b', { headerIndex: 0, needs: ['a'] }, []],
])('%s', async (_, text, settings, rows) => {
  const result = await read(text, settings);
  expect([result.code, result.rows]).toEqual([undefined, rows]);
});

test.each([
  ['a,b\n1,2\n"3,4\n5,6\n', ',', 2, 'row 3 of the file is never closed'],
  ['a,b\n"x\ny",2\n"3,4\n"5",6\n', ',', 2, 'row 3 of the file is not closed at the end of its cell'],
  ['a\n"b\nc\n', undefined, 1, 'row 2 of the file is never closed'],
  [`a\n"${'b,c\n'.repeat(MiB)}`, ',', 1, 'row 2 of the file is not closed within 1 MiB'],
])('a broken quote names its row, after the rows before it (%#)', async (text, delimiter, good, message) => {
  const result = await read(text, { delimiter });
  expect([result.code, result.rows.length]).toEqual(['invalid_csv', good]);
  expect(result.message).toContain(message);
});

test.each(['\n', '\r\n', '\r', ''])('a row may have 1 MiB and no more, ended by %j', async (end) => {
  const file = (size) => `a\n${'é'.repeat(8)}${'x'.repeat(size - 16)}${end}${end && 'b'}`;
  expect((await read(file(MiB), { delimiter: ',' })).rows[1][0]).toHaveLength(MiB - 8);
  for (const size of [MiB + 1, 3 * MiB]) {
    const refused = { code: 'limit_exceeded', message: expect.stringContaining('row 2'), rows: [['a']] };
    expect(await read(file(size), { delimiter: ',' })).toMatchObject(refused);
  }
});

test('short rows under a wide header make small portions', async () => {
  const { portions, rows } = await read(`${'h,'.repeat(50_000)}h\n${'1\n'.repeat(20)}`, { headerIndex: 0 });
  expect(rows).toHaveLength(20);
  expect(Math.max(...portions.map((portion) => portion.rows.length))).toBeLessThanOrEqual(5);
});

describe('encodings', () => {
  const latin = Buffer.from('Zoë', 'latin1');

  test.each([
    ['the mark wins', encoders['utf-16be']('\uFEFFZoë'), { encoding: 'latin1', charset: 'utf-8' }],
    ['then the setting', latin, { encoding: 'ISO-8859-1', charset: 'utf-8' }],
    ['then the declared charset', latin, { charset: 'windows-1252' }],
    ['a charset that is none is passed over', 'Zoë', { charset: 'binary' }],
    ['ASCII is read as UTF-8', 'Zoë', { charset: 'US-ASCII' }],
    ['UTF-16 with no mark', encoders['utf-16le']('Zoë'), { encoding: 'utf-16le' }],
  ])('%s', async (_, bytes, settings) => {
    expect((await read(bytes, settings)).rows).toEqual([['Zoë']]);
  });

  test('windows-1252 is more than Latin-1', async () => {
    expect((await read([0x80, 0x92], { encoding: 'windows-1252' })).rows).toEqual([['€’']]);
  });

  test('a second byte that looks like a delimiter is none', async () => {
    const row = [0x83, 0x7c, 0x7c, 0x95, 0x5c, 0x0a];
    const { rows } = await read([...row, ...row], { encoding: 'shift_jis', delimiter: '|', portionBytes: 8 });
    expect(rows).toEqual([
      ['ポ', '表'],
      ['ポ', '表'],
    ]);
  });

  test.each([
    [latin, {}, 'row 1'],
    [Buffer.concat([Buffer.from('plain\n'.repeat(100_000)), latin]), {}, 'row 100001'],
    [encoders['utf-16le']('Name\n'), {}, 'utf-16le'],
    ['a', { encoding: 'klingon' }, 'klingon'],
  ])('bytes that do not fit name the setting (%#)', async (bytes, settings, detail) => {
    const { code, message } = await read(bytes, settings);
    expect([code, message]).toEqual(['file_encoding', expect.stringContaining(detail)]);
    expect(message).toContain('"encoding"');
  });
});

test.each([
  ['PK\x03\x04\x14\0', '.xlsx'],
  ['\xd0\xcf\x11\xe0\xa1\xb1', '.xls'],
  ['%PDF-1.7\n', 'PDF'],
  ['\n <!DOCTYPE html><title>Sign in</title>', 'web page'],
])('%j is named for what it is', async (start, name) => {
  const refused = { code: 'invalid_csv', message: expect.stringContaining(name) };
  expect(await read(Buffer.from(start, 'latin1'), { headerIndex: 0, needs: ['Name'] })).toMatchObject(refused);
});

test('a web page can be read as text', async () => {
  expect((await read('<html>\n</html>', { fileType: 'txt' })).rows).toEqual([['<html>'], ['</html>']]);
});
