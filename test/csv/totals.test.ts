import fc from 'fast-check';
import { expect, it } from 'vitest';
import { SEEDED } from '../language/fake-scope.ts';
import { read } from './read.ts';

const table = (lines, settings = {}) => read(`${lines.replaceAll('|', '\n')}\n`, { headerIndex: 0, ...settings });
const notesOf = ({ portions }) => portions.flatMap(({ notes = [] }) => notes);
const TWO = 'City,Amount|Perth,10|Hobart,20';

it.each([
  ...['Total', ' Grand Total:', 'TOTAL (AUD)', 'Total amount', 'Total EUR', 'Total 2025', 'Total général', 'Summe'],
  ...[
    'Gesamt',
    'Gesamtsumme',
    'Totaal',
    'Totale',
    'Razem',
    'Summa',
    'I alt',
    'Итого',
    'ИТОГО:',
    'Yhteensä',
    'Összesen',
  ],
])('leaves out a row that says %s and adds up', async (label) => {
  const result = await table(`${TWO}|${label},30`);
  expect([result.rows.length, notesOf(result)]).toMatchObject([2, [{ event: 'totals_skipped' }]]);
});

it.each([
  ['footer lines', `${TWO}|Total,30||Exported on Monday,|Printed,2025-05-31`, 2],
  ['a label in a later cell', 'Id,City,Amount|1,a,5|2,b,6|,Total,11', 2],
  ['an average beside the sum', 'City,Price,Amount|a,2,5|b,4,6|Total,3,11', 2],
  ['one row', 'City,Amount|a,5|Total,5', 1],
  ['zeros', 'City,Amount|a,0|b,0|Total,0', 2],
  ['amounts', 'City,Amount|a,"$1,249.95"|b,($12.50)|c,n/a|Total,"$1,237.45"', 3],
  ['a total that alone has a separator', 'City,Amount|a,500|b,700|Total,"1,200"', 2],
  ['rounding', 'City,Amount|a,33.33|b,33.33|c,33.33|Total,100.00', 3],
  ['a rounded total', 'City,Amount|a,1.26|b,2.31|Total,3.6', 2],
  ["a double's noise", 'City,Amount|a,0.1|b,0.2|Total,0.30000000000000004', 2],
  ['a longer label, and a sum beyond chance', 'City,Amount|a,10.15|b,20.5|c,7|Total for Acme,37.65', 3],
  ['subtotals', 'City,Amount|a,1|a,4|a Total,5|b,7|b Total,7|Grand Total,12', 3],
  ['subtotals alone', 'City,Amount|a,1|a,4|Subtotal,5|b,7|Subtotal,7', 3],
  ["an invoice's foot", 'Item,Amount|a,60|b,40|Subtotal,100|Tax,10|Total,110', 3],
  ['a customer among the rows', 'Name,Amount|Total Tools,7|b,5|Total,12', 2],
])('finds the totals row of a file with %s', async (_, lines, count) => {
  const { rows, code } = await table(lines);
  expect([code, rows.length]).toEqual([undefined, count]);
});

it('follows decimalComma, and needs no header', async () => {
  const german = await table('Ort;Betrag|a;1.200|b;0,50 €|Summe;1.200,50', { decimalComma: ['Betrag'] });
  expect(german.rows.map(([, amount]) => amount)).toEqual(['1200', '0.50']);
  expect((await table('a,1|b,4|Total,5', { headerIndex: undefined, delimiter: ',' })).rows).toHaveLength(2);
});

it.each([
  ['no label', `${TWO}|,30`, 2],
  ['no label, and a footer', `${TWO}|,30|Exported on Monday,`, 2],
  ['a label that could be a name', `${TWO}|Total Tools,30`, 2],
  ['a label in another language', 'City,Amount|a,10.15|b,20.5|c,7|合計,37.65', 3],
  ['one column', 'Amount|10.15|20.5|7|37.65', 3],
  ['the numbers first', 'Amount,City|10,a|20,b|5,c|35,', 3],
  ['numbers after it', `${TWO}|Total,30|Darwin,5`, 3],
])('fails before any row for a sum with %s, until that is settled', async (_, lines, count) => {
  expect(await table(lines)).toMatchObject({
    code: 'totals_row',
    rows: [],
    message: expect.stringContaining('"skip"'),
  });
  expect((await table(lines, { totalsRow: 'skip' })).rows).toHaveLength(count);
  expect((await table(lines, { totalsRow: 'keep' })).rows).toHaveLength(lines.split('|').length - 1);
});

it('drops no customer with the subtotals', async () => {
  const lines = 'Name,Amount|Total Tools,1|a,4|Subtotal,5|b,7|Subtotal,7|Total,12';
  for (const totalsRow of [undefined, 'skip']) expect((await table(lines, { totalsRow })).code).toBe('totals_row');
});

it.each([
  'n|1|2|3',
  'n|10|20|30',
  'Id,Note|1,a|2,b|3,',
  'Id,Note,Qty|1,a,5|2,b,7|3,,4',
  'Id,Note,Qty|1,a,10|2,b,20|3,,30',
  'Name,Qty|a,1|b,2|,3',
  'Name,Qty|a,5|,5',
  'Name,Qty|a,5|Total Oil,5',
  'Name,Qty|a,0|b,0|,0',
  'Name,Qty|a,1|b,1|c,1|d,3',
  'Note,Qty|,10|a,20|,30',
  'Name,Amount|a,19.99|b,-19.99|c,45.55|d,45.55',
  `${TWO}|Darwin,30`,
  `${TWO}|Total Tools,7`,
  `${TWO}|,31`,
  `${TWO}|Exported on Monday,`,
])('reads all of %s, and says nothing', async (lines) => {
  const result = await table(lines);
  expect([result.code, result.rows.length, notesOf(result)]).toEqual([undefined, lines.split('|').length - 1, []]);
});

it.each([`${TWO}|Total,31`, 'Name,Amount,Discount|a,5,0|b,6,0|Total,7,0'])('refuses %s', async (lines) => {
  expect(await table(lines)).toMatchObject({ code: 'totals_row', rows: [] });
  expect((await table(lines, { totalsRow: 'keep' })).rows).toHaveLength(3);
  expect((await table(lines, { totalsRow: 'skip' })).rows).toHaveLength(2);
});

it('skips nothing in a file that has no totals row', async () => {
  expect((await table(`${TWO}|Darwin,30`, { totalsRow: 'skip' })).rows).toHaveLength(3);
});

it('adds a long file up only if it ends in a total, in any encoding and portions, wherever its tail begins', async () => {
  const file = fc.record({
    cents: fc.array(fc.integer({ min: -5000, max: 99_999 }), { minLength: 5, maxLength: 40 }),
    count: fc.integer({ min: 60, max: 2500 }),
    note: fc.constantFrom('plain é', '"two\nlines, ""quoted""\n"'),
    encoding: fc.constantFrom('utf8', 'utf16le'),
    portionBytes: fc.constantFrom(300, 65_536),
  });
  await fc.assert(
    fc.asyncProperty(file, async ({ cents, count, note, encoding, portionBytes }) => {
      const amounts = Array.from({ length: count }, (_, at) => cents[at % cents.length]);
      const rows = amounts.map((amount, at) => `${at},${note},${amount / 100}\r\n`).join('');
      const total = `,Total,${amounts.reduce((a, b) => a + b) / 100}\r\n\r\nExported today\r\n`;
      const readWith = (end) =>
        read(Buffer.from(`\uFEFFId,Note,Amount\r\n${rows}${end}`, encoding), { headerIndex: 0, portionBytes });
      const [plain, totalled] = [await readWith(''), await readWith(total)];
      expect([plain.rows.length, plain.portions.some(({ surveyed }) => surveyed)]).toEqual([count, false]);
      expect(totalled.rows.join()).toBe(plain.rows.join());
    }),
    { ...SEEDED, numRuns: 20 },
  );
});

it.each([
  ['Amount,City|10,Perth|20,Hobart|30,Total', 2],
  ['Id,Name|1,Shell|2,Esso|3,Total', 3],
  ['Year,Name|2024,Shell|2025,Esso|2025,Total', 3],
])('judges a label that follows its number, in %s', async (lines, rows) => {
  const result = await table(lines);
  expect([result.code, result.rows.length]).toEqual([undefined, rows]);
});
