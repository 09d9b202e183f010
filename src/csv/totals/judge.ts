// Whether one of a file's last rows is a totals row. A row that is dropped in error is lost data, and one that fails a
// step in error stops an ordinary file, so each takes more than a sum that happens to fit.
import { mentionsTotal, saysTotal } from './labels.ts';
import { addRow, amountIn, type ColumnSum, readingsOf } from './sums.ts';

/** How a number is the sum of its column: of every row, or of those that are not subtotals. */
type Fit = 'all' | 'subtotals' | 'tangled';

export interface Finding {
  /** The row's index among those judged. */
  at: number;
  /** `total` is beyond doubt, `doubtful` adds up, and `label` says that it is a total and does not add up. */
  kind: 'total' | 'doubtful' | 'label';
  label: string | undefined;
  /** The column that adds up, or for `label` the first with a number. */
  sum: ColumnSum;
  fit?: Fit;
  /** Whether the rows after it are only footer lines, with no number in that column. */
  isLast: boolean;
}

export interface Evidence {
  /** The last rows, none of them empty. */
  rows: string[][];
  titles: string[];
  /** Of the rows before `rows`. Judging adds `rows` to them. */
  sums: ColumnSum[];
  /** The sums lack earlier rows, so the question is only whether the whole file is worth adding up. */
  partial: boolean;
  /** The stream says that its files have totals rows. */
  expected: boolean;
}

/** A totals row and up to ten lines after it. */
export const CANDIDATES = 11;
/** Enough rows to tell which columns are usually filled. */
export const NEIGHBOURS = 40;
/** Bounds the work on a very wide file. */
export const MOST_COLUMNS = 256;

/** A dash or a line of them fills no cell. */
function isFilled(cell = ''): boolean {
  return /[\p{L}\p{N}]/u.test(cell);
}

/** The last row that adds up, since any before it are its subtotals. Failing that, the first that says it does. */
export function findTotals(evidence: Evidence): Finding | undefined {
  const { rows, sums } = evidence;
  let found: Finding | undefined;
  rows.forEach((cells, at) => {
    const finding = at >= rows.length - CANDIDATES ? judgeRow(evidence, cells, at) : undefined;
    if (finding && (finding.fit || !found)) found = finding;
    addRow(sums, cells);
  });
  return found;
}

function judgeRow(evidence: Evidence, cells: string[], at: number): Finding | undefined {
  const { rows, titles, partial, expected } = evidence;
  const labelAt = cells.findIndex(mentionsTotal);
  const label = cells[labelAt]?.trim();
  const isPlain = label !== undefined && saysTotal(label, titles);
  const inRow = evidence.sums.filter(({ column, mark }) => readingsOf(cells[column] ?? '', mark).length > 0);
  const afterLabel = inRow.filter(({ column }) => column > labelAt);
  // A number before the label is more often an id or a year, so it counts only where it adds up beyond chance.
  const labelIsLast = isPlain && afterLabel.length === 0;
  const numbers = labelIsLast ? inRow : afterLabel;
  const endsColumn = ({ column, mark }: ColumnSum): boolean =>
    rows.slice(at + 1).every((later) => readingsOf(later[column] ?? '', mark).length === 0);
  const isBare = label === undefined && cells.filter(isFilled).length === numbers.length;
  const gap = isBare ? gapIn(cells, rows.slice(Math.max(0, at - NEIGHBOURS), at)) : -1;
  const isShaped = label !== undefined || gap >= 0;

  const fitting = numbers.flatMap((sum) => {
    const cell = cells[sum.column] ?? '';
    const fit = partial ? mayFit(cell, sum, isShaped) : fitOf(cell, sum, label !== undefined, isShaped, isPlain);
    return fit ? [{ sum, fit, chance: partial ? 'slight' : chanceOf(cell, sum) }] : [];
  });
  const found = (kind: Finding['kind'], { sum, fit }: Pick<Finding, 'sum' | 'fit'>): Finding => ({
    at,
    kind,
    label,
    sum,
    fit,
    isLast: endsColumn(sum),
  });
  const allFit = fitting.length === numbers.length;
  const slight = fitting.find(({ chance }) => chance === 'slight');
  const telling = slight ?? fitting.find(({ chance }) => chance === 'fair');

  if (labelIsLast && !telling && !expected) return undefined;
  if (isPlain) {
    const best = telling ?? (allFit ? fitting[0] : undefined);
    // A number further down, such as an average or a late entry, may or may not be data.
    if (best && endsColumn(best.sum)) return found(best.fit === 'tangled' ? 'doubtful' : 'total', best);
    if (telling) return found('doubtful', telling);
    return numbers[0] && endsColumn(numbers[0]) ? found('label', { sum: numbers[0] }) : undefined;
  }
  const best = telling ?? (expected && isShaped && allFit ? fitting.find(({ sum }) => sum.count > 0) : undefined);
  if (!best || !endsColumn(best.sum)) return undefined;
  if (label !== undefined) return found(slight && best.fit !== 'tangled' ? 'total' : 'doubtful', best);
  // A gap where a label would stand tells more than one after the number, which may be a note that was left empty.
  const first = cells.findIndex(isFilled);
  const hasTellingGap = gap >= 0 && (gap < first || (best.sum.column === first && best.sum.count >= 3));
  return slight || hasTellingGap || (expected && isBare) ? found('doubtful', best) : undefined;
}

/** The first column that the row leaves empty though nine in ten rows above it fill it, or -1. */
function gapIn(cells: string[], above: string[][]): number {
  const width = Math.min((above.at(-1) ?? cells).length, MOST_COLUMNS);
  const isUsual = (column: number): boolean =>
    above.filter((row) => isFilled(row[column])).length >= 0.9 * above.length;
  return Array.from({ length: width }).findIndex((_, column) => !isFilled(cells[column]) && isUsual(column));
}

/**
 * How likely it is that an ordinary cell equals the sum of those above it by chance. That is high for a sum of 0, for a
 * 5 after one 5, and for 1, 2, 3. It is fair for 10, 20, 30, and slight with many rows or many digits.
 */
function chanceOf(cell: string, { mark, count, largest }: ColumnSum): 'high' | 'fair' | 'slight' {
  const size = Math.abs(Number(amountIn(cell, mark)));
  if (size === 0 || count < 2 || (count === 2 && size <= 3 && Number.isInteger(largest))) return 'high';
  const digits = cell.replace(/\D/g, '').replace(/^0+|0+$/g, '').length;
  return size > largest && count >= 3 && (digits >= 4 || (count >= 10 && size > 2 * largest)) ? 'slight' : 'fair';
}

/** A row that has not the shape of a total is worth a look only if it outweighs all the rows in sight together. */
function mayFit(cell: string, { mark, sum, count, largest }: ColumnSum, isShaped: boolean): Fit | undefined {
  const size = Math.abs(Number(amountIn(cell, mark)));
  return isShaped || (count >= 3 && size > largest && size >= Math.abs(Number(sum))) ? 'all' : undefined;
}

function fitOf(
  cell: string,
  sums: ColumnSum,
  isLabelled: boolean,
  isShaped: boolean,
  isPlain: boolean,
): Fit | undefined {
  const [sum, labelled, subtotals] = [Number(sums.sum), Number(sums.labelled), Number(sums.subtotals)];
  const equals = (target: number): boolean =>
    readingsOf(cell, sums.mark).some((digits) => {
      const places = digits.split('.')[1]?.length ?? 0;
      const size = Math.abs(Number(digits));
      // A spreadsheet adds its numbers up before it rounds them, so the errors of the rows add up too.
      const drift = isPlain || (isShaped && places > 0) ? Math.floor(Math.sqrt(sums.count)) / 10 ** places : 0;
      const allowed = Math.max(0.5 / 10 ** places, Math.min(drift, size / 100));
      return Math.abs(Number(digits) - target) <= (isShaped ? allowed : 0) + size * 1e-14;
    });
  if (equals(sum)) return 'all';
  if (!isShaped) return undefined;
  if (labelled !== 0 && equals(sum - labelled)) return 'subtotals';
  // The last subtotal of a file with no grand total, or subtotals among rows that only look like them.
  if (subtotals === 0 || !(equals(sum - subtotals) || (isLabelled && equals(Number(sums.section))))) return undefined;
  return labelled === subtotals ? 'subtotals' : 'tangled';
}
