import fc from 'fast-check';
import * as numfmt from 'numfmt';
import { describe, expect, test } from 'vitest';
import { numberReader } from '../../src/csv/workbook/numbers.ts';
import { LIMITS } from '../../src/language/limits.ts';
import { read } from './read.ts';
import { byExcelJs, byHand, byWriteExcelFile, zip } from './workbooks.ts';

const open = async (workbook, settings?) => read(await workbook, { fileType: undefined, ...settings });
const rowsOf = async (workbook, settings?) => {
  const { rows, message } = await open(workbook, settings);
  return message ?? rows;
};
const utc = (text) => new Date(`${text}Z`);
const HEADED = { headerIndex: 0 };

describe.each([
  ['ExcelJS', byExcelJs],
  ['ExcelJS with inline strings', (sheets) => byExcelJs(sheets, { useSharedStrings: false })],
  ['write-excel-file', byWriteExcelFile],
])('a workbook by %s', (_, write) => {
  test('gives each kind of cell as text', async () => {
    const cells = [
      [' Zoë & <Co> 😀 ', ' Zoë & <Co> 😀 '],
      ['two\nlines, "quoted"', 'two\nlines, "quoted"'],
      ['007', '007'],
      [{ value: 800, format: '0000' }, '0800'],
      [{ value: 412345678, format: '0000 000 000' }, '0412 345 678'],
      [0.1 + 0.2, '0.3'],
      [{ value: 1234.5678, format: '"$"#,##0.00' }, '1234.5678'],
      [{ value: 0.155, format: '0%' }, '0.155'],
      [9007199254740991, '9007199254740991'],
      [1e21, '1000000000000000000000'],
      [-1.5e-7, '-0.00000015'],
      [0, '0'],
      [true, 'TRUE'],
      [false, 'FALSE'],
      [utc('2026-03-04T00:00'), '2026-03-04'],
      [utc('2026-03-04T23:59:59'), '2026-03-04T23:59:59'],
      [{ value: utc('2026-03-04T00:00'), format: 'd/m/yy h:mm' }, '2026-03-04T00:00:00'],
    ];
    expect(await rowsOf(write({ Cells: [cells.map(([cell]) => cell)] }))).toEqual([cells.map(([, text]) => text)]);
  });

  test('gives back any table, whatever the size of a portion', async () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab ,;"\'<&\\\t\né😀'), minLength: 1 }).map((cell) => `x${cell}`);
    const cell = fc.oneof(
      text,
      fc.integer(),
      fc.integer().map((cents) => cents / 100),
      fc.constant(null),
    );
    const table = fc.array(fc.tuple(text, cell, cell), { minLength: 1, maxLength: 12 });
    const property = fc.asyncProperty(table, fc.integer({ min: 1, max: 200 }), async (rows, portionBytes) => {
      const settings = { ...HEADED, portionBytes, totalsRow: 'keep' };
      expect(await rowsOf(write({ Table: [['A', 'B', 'C'], ...rows] }), settings)).toEqual(
        rows.map((cells) => cells.map((value) => String(value ?? ''))),
      );
    });
    await fc.assert(property, { seed: 14, numRuns: 15 });
  });

  test('has its header found under a title, and its totals row left out', async () => {
    const rows = [['Sales; by city'], [], [null, 'CITY', 'Amount'], [null, 'Perth', 10.25], [], [null, 'Hobart', 20.5]];
    const found = await open(write({ Sales: [...rows, [null, 'Total', 30.75]] }), { ...HEADED, needs: ['city'] });
    expect([found.titles, ...found.rows]).toEqual([
      ['', 'CITY', 'Amount'],
      ['', 'Perth', '10.25'],
      ['', 'Hobart', '20.5'],
    ]);
    expect(found.notes).toEqual([expect.stringContaining('found in row 3')]);
    expect(found.portions[0].notes[0].message).toContain('Row 7 of the file, "Total", is a totals row');
  });

  test.each([
    [undefined, [['first']]],
    ['open ORDERS', [['second']]],
    ['2', [['second']]],
    ['1', [['third']]],
    ['4', expect.stringContaining('no sheet "4". Its sheets are "Notes", "Open orders", "1".')],
  ])('gives the sheet %s', async (sheet, expected) => {
    const workbook = write({ Notes: [['first']], 'Open orders': [['second']], '1 ': [['third']] });
    const found = await rowsOf(workbook, { sheet });
    expect(typeof found === 'string' ? found.replace('"1 "', '"1"') : found).toEqual(expected);
  });
});

test('the first sheet is the first that is not hidden, and the log names the others', async () => {
  const workbook = byExcelJs({ Lookups: [['no']], Data: [['yes']] }, { hidden: ['Lookups'] });
  expect(await open(workbook)).toMatchObject({ rows: [['yes']], notes: [expect.stringMatching(/"Data".*"Lookups"/)] });
  expect(await rowsOf(workbook, { ...HEADED, needs: ['no'] })).toMatch(/no column "no".*Set "sheet".*"Lookups"/);
  expect(await rowsOf(workbook, { sheet: 'Lookups' })).toEqual([['no']]);
});

test('dates are the same in both systems', async () => {
  const sheets = { Dates: [[utc('2024-02-29T00:00'), utc('1904-01-02T06:30'), { value: 0.75, format: 'h:mm' }]] };
  for (const date1904 of [false, true]) {
    expect(await rowsOf(byExcelJs(sheets, { date1904 }))).toEqual([['2024-02-29', '1904-01-02T06:30:00', '18:00:00']]);
  }
});

test('rich text, links, formulas and errors give what the cell shows', async () => {
  const cells = [
    { richText: [{ text: 'Very ' }, { text: 'bold', font: { bold: true } }] },
    { text: 'Ann', hyperlink: 'mailto:ann@example.com' },
    { formula: '1.1*3', result: 1.1 * 3 },
    { formula: 'A1', result: 'Very bold' },
    { formula: '1/0', result: { error: '#DIV/0!' } },
    { error: '#N/A' },
  ];
  expect(await rowsOf(byExcelJs({ S: [cells] }))).toEqual([
    ['Very bold', 'Ann', '3.3', 'Very bold', '#DIV/0!', '#N/A'],
  ]);
});

test('a formula with no value is not taken for an empty cell', async () => {
  expect(await rowsOf(byExcelJs({ S: [['a'], [1, { formula: 'A2*2' }]] }))).toMatch(/formula in B2 was saved without/);
  expect(await rowsOf(byHand('<row><c t="str"><f>""</f><v></v></c><c><v>1</v></c></row>'))).toEqual([['', '1']]);
});

test.each([
  ['1', 14, '1900-01-01'],
  ['59', 14, '1900-02-28'],
  ['61', 14, '1900-03-01'],
  ['2958465', 14, '9999-12-31'],
  ['2958466', 14, '2958466'],
  ['-3', 14, '-3'],
  ['45000.999999999', 22, '2023-03-16T00:00:00'],
  ['45000.520833', 22, '2023-03-15T12:30:00'],
  ['45000.5', 20, '2023-03-15T12:00:00'],
  ['45000', 31, '2023-03-15'],
  ['45000', '[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy', '2023-03-15'],
  ['45000', 'mmm', '2023-03-15'],
  ['0', 20, '00:00:00'],
  ['1.5', 46, '36:00:00'],
  ['-0.25', '[h]:mm', '-06:00:00'],
  ['0.00001736111111', 47, '00:00:01.500'],
  ['45000', '0 "days"', '45000'],
  ['45000', '[Red]#,##0\\ \\h', '45000'],
  ['5', '[$$-0C09]0.00', '5'],
  ['5', '"$"00.00', '5'],
  ['1234', '00000', '01234'],
  ['1234', '00000;;', '01234'],
  ['1234.5', '00000', '1234.5'],
  ['1.1', '00.00', '01.10'],
  ['1.125', '00.00', '1.125'],
  ['12345678', '000\\-00\\-0000', '012-34-5678'],
  ['612345678', '0#" "##" "##" "##" "##', '06 12 34 56 78'],
  ['412345678', '\\0#', '0412345678'],
  ['1234', '[>99999]00000\\-0000;00000', '01234'],
  ['12345678', '[>99999]00000\\-0000;00000', '01234-5678'],
  ['5', 'General\\ "days"', '5'],
  ['5', '0.00E+00', '5'],
  ['42', '"INV-"0000', 'INV-0042'],
  ['7311940265508812345', 0, '7311940265508812345'],
  ['1.2345678901234501E+19', 0, '12345678901234500000'],
  ['8.2499999999999993E-2', 0, '0.0825'],
  ['1100.0000000000002', 4, '1100'],
  ['12', '[[[', '12'],
])('%s in the format %s is %s', async (stored, format, text) => {
  expect(await rowsOf(byHand(`<row><c s="1"><v>${stored}</v></c></row>`, { formats: [format] }))).toEqual([[text]]);
});

test('codes are shown, and dates are told from numbers, as a library of formats does it', () => {
  const mask = fc.array(fc.constantFrom('0', '0', '\\-', '" "', '-', '"d;y"'), { maxLength: 9 });
  const codes = fc.property(mask, fc.nat(), (tokens, value) => {
    const code = `0${tokens.join('')}0`;
    expect(numberReader(code, false)(value, String(value))).toBe(numfmt.format(code, value));
  });
  fc.assert(codes, { seed: 14, numRuns: 300 });
  for (let id = 0; id <= 58; id++) {
    const isDate = typeof numberReader(id, false)(45_000, '45000') === 'string';
    expect([id, isDate]).toEqual([id, numfmt.isDateFormat(numfmt.getFormatFromId(id))]);
  }
});

test('what other writers do is read too', async () => {
  const strings =
    '<si/><si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si><si><t>a_x000D_b_x005F_x0041_</t></si>';
  const cells = [
    '<x:c t="s"><x:v>0</x:v></x:c><x:c t="s">\n <x:v>1</x:v>\n</x:c><c t="s"><v>2</v></c>',
    '<c t="inlineStr"><is><r><t>in</t></r> <r><t><![CDATA[<line>]]>&#x1F600;</t></r></is></c>',
    '<c t="d" s="1"><v>2026-03-04T00:00:00.000Z</v></c><c t="d"><v>2026-03-04T10:00:00</v></c><c s="1"/>',
  ];
  expect(await rowsOf(byHand(`<x:row>${cells.join('')}</x:row>`, { strings, formats: [14], level: 0 }))).toEqual([
    ['', '東京', 'a\rb_x0041_', 'in<line>😀', '2026-03-04', '2026-03-04T10:00:00'],
  ]);
});

test('sparse rows and cells keep their places, and formatting past the data adds none', async () => {
  const rows =
    '<row r="2"><c r="C2"><v>1</v></c></row><row r="4"><c r="A4"><v>2</v></c><c r="Z4" s="0"/></row><row r="1048576"><c s="0"/></row>';
  expect(await rowsOf(byHand(rows), { includeEmpty: true })).toEqual([
    ['', '', ''],
    ['', '', '1'],
    ['', '', ''],
    ['2', '', ''],
  ]);
  expect(await rowsOf(byHand(rows), { skipLines: 2 })).toEqual([['2', '', '']]);
  expect(await rowsOf(byHand(''), { ...HEADED, needs: ['Name'] })).toEqual([]);
});

test('a cell is never split, and decimalComma changes text but no number', async () => {
  expect(await rowsOf(byExcelJs({ S: [['sep=;'], ['a;b'], ['c;d']] }), { ...HEADED, highestIndex: 1 })).toEqual([
    ['a;b'],
    ['c;d'],
  ]);
  const workbook = byExcelJs({
    S: [
      ['Preis', 'Rest'],
      [1.234, 1.234],
      ['1.234', '1.234'],
      ['2,50 €', 2.5],
    ],
  });
  expect(await rowsOf(workbook, { ...HEADED, decimalComma: ['preis'] })).toEqual([
    ['1.234', '1.234'],
    ['1234', '1.234'],
    ['2.50', '2.5'],
  ]);
});

test('a long sheet is added up to find its totals row', async () => {
  const rows = Array.from({ length: 4000 }, (_, at) => [`Line\n${at}`, 1.25]);
  const found = await rowsOf(byWriteExcelFile({ S: [['Item', 'Amount'], ...rows, ['Total', 5000]] }), HEADED);
  expect(found).toEqual(rows.map(([item]) => [item, '1.25']));
});

const ONE_CELL = '<row><c><v>1</v></c></row>';

/** Changes the size that the archive's directory states for a part. */
function stating(name, size, workbook) {
  workbook.writeUInt32LE(size, workbook.lastIndexOf(name) - 22);
  return workbook;
}

test('an archive with 64-bit sizes is read', async () => {
  const plain = byHand(ONE_CELL);
  const end = plain.length - 22;
  const entry = plain.lastIndexOf('xl/s.xml') - 46;
  const extra = Buffer.alloc(12);
  extra.writeUInt32LE(0x80001);
  extra.writeUInt32LE(plain.readUInt32LE(entry + 24), 4);
  stating('xl/s.xml', 0xffffffff, plain).writeUInt16LE(12, entry + 30);
  const records = Buffer.alloc(76);
  records.writeUInt32LE(plain.readUInt32LE(end + 12) + 12, 40);
  records.writeUInt32LE(plain.readUInt32LE(end + 16), 48);
  records.writeUInt32LE(0x07064b50, 56);
  records.writeUInt32LE(end + 12, 64);
  const last = plain.subarray(end).fill(0xff, 12, 20);
  expect(await rowsOf(Buffer.concat([plain.subarray(0, end), extra, records, last]))).toEqual([['1']]);
});

const OLD = Buffer.from('d0cf11e0a1b11ae1', 'hex');
const LONG_TEXT = `<si><t>${'a'.repeat(32_000)}</t></si>`;
const LONG_CELL = '<c t="s"><v>0</v></c>';

test.each([
  ['an old workbook', () => OLD, 'invalid_workbook', 'old Excel workbook (.xls)'],
  [
    'a password',
    () => Buffer.concat([OLD, Buffer.from('EncryptedPackage', 'utf16le')]),
    'invalid_workbook',
    'encrypted',
  ],
  ['CSV', () => 'a,b\n', 'invalid_workbook', 'is text, such as CSV'],
  ['a sign-in page', () => '<!DOCTYPE html>', 'invalid_workbook', 'a web page'],
  ['an empty file', () => '', 'invalid_workbook', 'is empty'],
  [
    'another archive',
    () => zip({ 'a.csv': '' }),
    'invalid_workbook',
    'ZIP archive, not a workbook. Unpack it, and use the file inside. It holds "a.csv"',
  ],
  ['OpenDocument', () => zip({ 'content.xml': '' }), 'invalid_workbook', '.ods'],
  [
    'another document',
    () => byHand('', { files: { 'xl/workbook.xml': '<document/>' } }),
    'invalid_workbook',
    'no sheet of cells',
  ],
  ['half a workbook', () => byHand(ONE_CELL).subarray(0, 500), 'invalid_workbook', 'its end is missing'],
  ['broken XML', () => byHand('<row><c></row>'), 'invalid_workbook', 'not well-formed'],
  ['deep XML', () => byHand('<a>'.repeat(100)), 'invalid_workbook', 'nested too deeply'],
  ['an endless text', () => byHand(`<!--${' '.repeat(2 ** 21)}`), 'invalid_workbook', 'longer than any cell'],
  ['a missing string', () => byHand(`<row>${LONG_CELL}</row>`), 'invalid_workbook', "A1 can't be read"],
  ['rows out of order', () => byHand('<row r="2"/><row r="1"/>'), 'invalid_workbook', 'out of place'],
  [
    'a bomb that understates its size',
    () => stating('xl/s.xml', 100, byHand(ONE_CELL.repeat(9999))),
    'invalid_workbook',
    'ZIP bomb',
  ],
  [
    'a bomb that states it',
    () => stating('xl/s.xml', 2 ** 31, byHand('')),
    'limit_exceeded',
    'unpacks to more than 256 MiB',
  ],
  ['too much shared text', () => stating('t.xml', 2 ** 26, byHand('')), 'limit_exceeded', 'more than 48 MiB'],
  [
    'too large a file',
    () => Buffer.concat([byHand('')], LIMITS.workbookBytes + 1),
    'limit_exceeded',
    'more than 50 MiB',
  ],
  [
    'too long a row',
    () => byHand(`<row>${LONG_CELL.repeat(40)}</row>`, { strings: LONG_TEXT }),
    'limit_exceeded',
    'row 1 is longer',
  ],
])('%s is refused with its cause, before any row', async (_, file, code, cause) => {
  expect(await open(file(), { fileType: 'xlsx' })).toEqual({
    rows: [],
    code,
    message: expect.stringContaining(cause),
    ...(cause.startsWith('row') && { details: { row: 1 } }),
  });
});

test('a changed byte gives the same rows or a refusal, and never other rows', async () => {
  const rows = '<row><c t="s"><v>0</v></c><c s="1"><v>45000</v></c></row>';
  const workbooks = [0, 6].map((level) => byHand(rows, { strings: '<si><t>Ann</t></si>', formats: [14], level }));
  const change = fc.tuple(fc.constantFrom(...workbooks), fc.nat(), fc.integer({ min: 1, max: 255 }));
  const property = fc.asyncProperty(change, async ([workbook, at, bits]) => {
    const changed = Buffer.from(workbook);
    changed[at % changed.length] ^= bits;
    const found = await open(changed, { fileType: 'xlsx' });
    expect(found.rows).toEqual(found.code ? [] : [['Ann', '2023-03-15']]);
  });
  await fc.assert(property, { seed: 14, numRuns: 600 });
});
