// Looks for a totals row before any row is handed over. Only a file whose end looks like one is added up, and that is
// done a slice at a time, with the sums in the cursor, so that it costs flat memory and goes on after a crash.
import type { Portion } from '../../engine/effects.ts';
import { asFailed, caught, type Failed, Failure } from '../../language/failure.ts';
import { isBlank } from '../../language/formats/records.ts';
import { type Bytes, LineBreaks } from '../bytes.ts';
import { type Cursor, type Extent, type Reading, readWindow } from '../window.ts';
import { CANDIDATES, type Finding, findTotals, MOST_COLUMNS, NEIGHBOURS } from './judge.ts';
import { mentionsTotal, saysTotal } from './labels.ts';
import { addRow, amountIn, type ColumnSum, newSum, readingsOf } from './sums.ts';

type Table = Reading & { batch: Extent; decimals: number[] };

/** `start` is where the rows will be read from afterwards. */
export type Survey = Cursor & { survey: { start: Cursor; sums: ColumnSum[]; titles: string[]; skip: boolean } };

/** The rows that are no data. They are counted from 1. */
export type Omitted = {
  /** The totals row, and whether all that follows it goes too. */
  row: number;
  isLast: boolean;
  /** The column that has subtotals, if there are any. */
  subtotals: Pick<ColumnSum, 'column' | 'mark'> | null;
};

export type Surveyed = Pick<Portion, 'notes'> & { next: Survey | (Cursor & { omitted?: Omitted }) | Failed };

const TAIL_BYTES = 16 * 1024;
/** How often to take the tail from a later line, when it began inside a quoted cell. */
const TAIL_TRIES = 20;
const WINDOWS_PER_SLICE = 64;

interface Tail {
  rows: string[][];
  /** Each row's number, from 1. */
  numbers: number[];
}

/** The data rows from a cursor to the end of the file, without the empty ones. */
async function readTail(file: Bytes, table: Table, from: Cursor): Promise<Tail> {
  const tail: Tail = { rows: [], numbers: [] };
  for (let cursor = from; cursor.at < file.size; ) {
    const window = await readWindow(file, table, cursor, { bytes: TAIL_BYTES, rows: TAIL_BYTES });
    window.rows.forEach((cells, at) => {
      if (cursor.row + at < table.firstRow || cells.every(isBlank)) return;
      tail.rows.push(cells);
      tail.numbers.push(cursor.row + at + 1);
    });
    cursor = window.next;
  }
  return tail;
}

/** The last rows of a long file. A line break may lie in a quoted cell, so the first of them can be wrong. */
async function guessTail(file: Bytes, table: Table, start: Cursor): Promise<string[][]> {
  // An even distance from the start keeps to whole characters of UTF-16.
  const at = file.size - TAIL_BYTES + ((file.size - start.at) % 2);
  const breaks = new LineBreaks(await file.read(at, TAIL_BYTES), table.encoding);
  for (let lines = 1; lines <= TAIL_TRIES; lines++) {
    const tail = await readTail(file, table, { at: at + breaks.after(lines), row: table.firstRow }).catch(passOver);
    if (tail) return tail.rows;
  }
  return [];
}

/** A fault in the file is left for the reader to meet in its turn. */
function passOver(error: unknown): undefined {
  caught(error);
}

/** An empty sum for each column in which a row that could be the total has a number. */
function sumsFor(rows: string[][], { decimals }: Table): ColumnSum[] {
  const sums = new Map<number, ColumnSum>();
  for (const cells of rows.slice(-CANDIDATES)) {
    cells.forEach((cell, column) => {
      const mark = decimals.includes(column) ? ',' : null;
      if (!sums.has(column) && readingsOf(cell, mark).length > 0) sums.set(column, newSum(column, mark));
    });
  }
  return [...sums.values()].sort((a, b) => a.column - b.column).slice(0, MOST_COLUMNS);
}

/** Where reading begins: at `start`, or with a survey if the end of the file calls for one. */
export async function firstPosition(
  file: Bytes,
  table: Table,
  start: Cursor,
  titles: string[],
  skip: boolean,
): Promise<Cursor | Survey> {
  const isLong = file.size - start.at > TAIL_BYTES;
  const all = isLong ? await guessTail(file, table, start) : (await readTail(file, table, start).catch(passOver))?.rows;
  const rows = all?.slice(-(NEIGHBOURS + CANDIDATES)) ?? [];
  const partial = isLong || rows.length !== all?.length;
  if (!findTotals({ rows, titles, sums: sumsFor(rows, table), partial, expected: skip })) return start;
  return { ...start, survey: { start, sums: sumsFor(rows, table), titles, skip } };
}

/** Adds up one more slice or, at the end, says what to leave out. */
export async function advanceSurvey(file: Bytes, table: Table, position: Survey): Promise<Surveyed> {
  const { start, titles, skip } = position.survey;
  // A copy, since the same position may be asked for again.
  const sums = position.survey.sums.map((sum) => ({ ...sum }));
  let cursor: Cursor = { at: position.at, row: position.row };
  try {
    // This stops short of the tail, so that the rows to be judged are all read together.
    for (let windows = 0; file.size - cursor.at > 2 * TAIL_BYTES; windows++) {
      if (windows === WINDOWS_PER_SLICE) return { next: { ...cursor, survey: { ...position.survey, sums } } };
      const bytes = Math.min(table.batch.bytes, file.size - cursor.at - TAIL_BYTES);
      const window = await readWindow(file, table, cursor, { ...table.batch, bytes });
      if (file.size - window.next.at < TAIL_BYTES) break;
      for (const cells of window.rows.slice(Math.max(0, table.firstRow - cursor.row))) addRow(sums, cells);
      cursor = window.next;
    }
    const tail = await readTail(file, table, cursor);
    const finding = findTotals({ rows: tail.rows, titles, sums, partial: false, expected: skip });
    return finding ? verdictOn(finding, tail, position.survey) : { next: start };
  } catch (error) {
    passOver(error);
    return { next: start };
  }
}

function verdictOn(finding: Finding, { numbers }: Tail, { start, titles, skip }: Survey['survey']): Surveyed {
  const { at, kind, label, sum, fit, isLast } = finding;
  const row = numbers[at] as number;
  const subject = `Row ${row} of the file${label === undefined ? '' : `, "${label}",`}`;
  const column = titles[sum.column] ? `the column "${titles[sum.column]}"` : `column ${sum.column + 1}`;
  const fail = (problem: string): Surveyed => ({ next: asFailed(new Failure('totals_row', problem, { row })) });
  if (fit === 'tangled') {
    return fail(
      `${subject} is a total, and the rows above it have subtotals that can't be told from data by their labels. Delete those rows, or set the stream's "totalsRow" to "keep" and leave them out with a condition.`,
    );
  }
  if (kind === 'doubtful' && !skip) {
    const rest = isLast ? '' : ' The rows after it have numbers too, and are read as data either way.';
    return fail(
      `${subject} holds the sum of ${column}, so it may be a totals row. No row was acted on. Set the stream's "totalsRow" to "skip" to leave it out, or to "keep" if it is data.${rest}`,
    );
  }
  if (kind === 'label' && !skip) {
    return fail(
      `${subject} is labelled as a total, but is not the sum of ${column}. No row was acted on. Set the stream's "totalsRow" to "skip" to leave it out, or to "keep" if it is data.`,
    );
  }
  const subtotals = fit === 'subtotals' ? { column: sum.column, mark: sum.mark } : null;
  const footers = isLast ? numbers.length - at - 1 : 0;
  const message =
    `${subject} is a totals row, and was left out.` +
    (subtotals ? ' So were the subtotals above it.' : '') +
    (footers > 0 ? ` So ${footers === 1 ? 'was the footer line' : `were the ${footers} footer lines`} after it.` : '');
  return { next: { ...start, omitted: { row, isLast, subtotals } }, notes: [{ event: 'totals_skipped', message }] };
}

export function isOmitted({ row: total, isLast, subtotals }: Omitted, cells: string[], row: number): boolean {
  if (row >= total) return isLast || row === total;
  if (!subtotals) return false;
  const label = cells.slice(0, subtotals.column).find(mentionsTotal);
  return label !== undefined && (amountIn(cells[subtotals.column] ?? '', subtotals.mark) !== 0 || saysTotal(label, []));
}
