// Bytes and a stream's settings in; titles and portions of rows out. Nothing here needs Cloudflare.

import type { Failed, OpenedStream, Portion, Results, StreamSettings } from '../engine/effects.ts';
import { asFailed, Failure } from '../language/failure.ts';
import { isBlank } from '../language/formats/records.ts';
import type { Json, JsonObject } from '../language/json/json.ts';
import { checkDelimiter } from '../language/messages/line.ts';
import type { Bytes } from './bytes.ts';
import { decimalColumns, toDecimalPoint } from './decimal-comma.ts';
import { readFormat } from './format.ts';
import { checkHeader, columnNotFound, findLayout, isSpaced, type Layout, SEARCHED_ROWS, titlesOf } from './layout.ts';
import { advanceSurvey, firstPosition, isOmitted, type Omitted, type Survey } from './totals/survey.ts';
import { type Cursor, type Extent, peekWindow, type Reading, readWindow, type Window } from './window.ts';

export { bytesOf } from './bytes.ts';

/**
 * Stored with a run, so a change to it or to `Position` needs one of the engine's upgrade steps. `batch` is the size
 * of a portion, which must stay the same because a run's position counts rows within one.
 */
type Source = Reading & {
  batch: Extent;
  width: number;
  includeEmpty: boolean;
  /** The table came in a Markdown code block, whose last line is no row. */
  fenced: boolean;
  decimals: number[];
};

type Place = Cursor & { omitted?: Omitted };

/** A portion that ends at a fault carries it, so that the rows before it are not lost. */
type Position = Place | Survey | Failed;

/** Small, since a run that waits holds one portion's rows in memory. */
export const PORTION_BYTES = 64 * 1024;
export const PORTION_ROWS = 10_000;
/** Padding could make far more cells than a portion has bytes. */
const PORTION_CELLS = 250_000;
const SAMPLE_BYTES = 8 * 1024;
const MOST_SAMPLED_BYTES = 256 * 1024;
const FENCE = '```';
const OPENING_LINE = /^(?:sep=([,;\t|])|```\w*)(?:\r\n?|\n)/;

/** `charset` is the one that the file's server or uploader declared. With `sheetWidth`, the file is a sheet's lines. */
export async function openTable(
  file: Bytes,
  settings: StreamSettings,
  charset?: string,
  portionBytes: number = PORTION_BYTES,
  sheetWidth?: number,
): Promise<OpenedStream> {
  const { headerIndex, skipLines } = settings;
  const sheet = sheetWidth !== undefined;
  const { reading, cursor, fenced } = sheet ? SHEET_START : await startOf(file, settings, charset);
  const from = headerIndex ?? skipLines;
  const sample = (dialect: Partial<Reading>, row = from): Promise<string[][]> =>
    sampleRows(file, { ...reading, ...dialect }, cursor, row, SEARCHED_ROWS);
  let layout = await findLayout(settings, reading.delimiter, (delimiter) => sample({ delimiter }), sheet);
  const { delimiter } = layout;
  const spaced = reading.quotes && headerIndex !== undefined && delimiter?.length === 1 && isSpaced(layout);
  if (spaced) layout = { ...layout, rows: await sample({ delimiter, spaced }) };

  const headerRow = from + layout.index;
  const titles = headerIndex === undefined ? null : titlesOf(layout);
  const isEmptyFrom = async (row: number): Promise<boolean> =>
    (await sampleRows(file, { ...reading, delimiter }, cursor, row, PORTION_ROWS)).flat().every(isBlank);
  const empty = layout.rows.flat().every(isBlank) && (await isEmptyFrom(from));
  if (titles && !empty) {
    // The search takes a broken quote for prose. In the header it is a fault, which this read throws.
    await sample({ delimiter, spaced, firstRow: headerRow }, headerRow);
    checkHeader(layout, settings, headerRow, sheet);
  } else if (titles && settings.needs.length > 0 && !(await isEmptyFrom(0))) {
    throw columnNotFound(settings.needs, [], 'Rows are counted from 0.');
  }
  const width = titles?.length ?? sheetWidth ?? 0;
  const source: Source = {
    ...reading,
    delimiter,
    spaced,
    firstRow: titles ? Math.max(skipLines, headerRow + 1) : skipLines,
    batch: { bytes: portionBytes, rows: Math.min(PORTION_ROWS, Math.ceil(PORTION_CELLS / Math.max(1, width))) },
    width,
    includeEmpty: settings.includeEmpty,
    fenced,
    decimals: empty ? [] : decimalColumns(settings, titles),
  };
  const mayHaveTotals = !empty && delimiter !== null && settings.totalsRow !== 'keep';
  const first = mayHaveTotals
    ? await firstPosition(file, source, cursor, titles ?? [], settings.totalsRow === 'skip')
    : cursor;
  return { source, cursor: first, titles, totalBytes: file.size, notes: notesOn(settings, layout, source) };
}

function configuredDelimiter({ delimiter, headerIndex }: StreamSettings): string | null {
  return delimiter || (headerIndex === undefined ? null : ',');
}

interface Start {
  reading: Reading;
  cursor: Cursor;
  fenced: boolean;
}

/** Any delimiter but a comma says that a row has cells, and that no number can have been split. */
const SHEET_START: Start = {
  reading: { sheet: true, encoding: 'utf-8', quotes: false, delimiter: '\t', spaced: false, firstRow: 0 },
  cursor: { at: 0, row: 0 },
  fenced: false,
};

async function startOf(file: Bytes, settings: StreamSettings, charset: string | undefined): Promise<Start> {
  const head = await file.read(0, 512);
  const { encoding, start } = readFormat(head, settings, charset, 'CSV or text');
  const quotes = settings.fileType !== 'txt';
  const delimiter = configuredDelimiter(settings);
  if (quotes && delimiter) checkDelimiter(delimiter);
  // Excel's hint at the delimiter is no row of the table, and nor is the first line of a Markdown code block.
  const hint = quotes && delimiter ? OPENING_LINE.exec(new TextDecoder(encoding).decode(head)) : null;
  const at = start + (hint?.[0].length ?? 0) * (encoding.startsWith('utf-16') ? 2 : 1);
  return {
    reading: { encoding, quotes, delimiter: hint?.[1] ?? delimiter, spaced: false, firstRow: Number.MAX_SAFE_INTEGER },
    // An author who puts the header lower has counted that line. If not, the search for titles finds it a row down.
    cursor: { at, row: hint && settings.headerIndex ? 1 : 0 },
    fenced: hint?.[0].startsWith(FENCE) ?? false,
  };
}

/** Up to `most` rows, from row `from` on. A fault after the first is left for the reader to meet in its turn. */
async function sampleRows(
  file: Bytes,
  reading: Reading,
  start: Cursor,
  from: number,
  most: number,
): Promise<string[][]> {
  const rows: string[][] = [];
  let cursor = start;
  let first: number | undefined;
  // Long rows are sampled less, to keep memory in bounds.
  while (cursor.at < file.size && rows.length < most && cursor.at - (first ?? cursor.at) < MOST_SAMPLED_BYTES) {
    const skipping = cursor.row < from;
    if (!skipping) first ??= cursor.at;
    const extent = skipping
      ? { bytes: from > SEARCHED_ROWS ? PORTION_BYTES : SAMPLE_BYTES, rows: Math.min(PORTION_ROWS, from - cursor.row) }
      : { bytes: SAMPLE_BYTES, rows: most - rows.length };
    try {
      const window = await readWindow(file, reading, cursor, extent);
      if (!skipping) rows.push(...window.rows);
      cursor = window.next;
    } catch (error) {
      if (rows.length === 0 || !(error instanceof Failure) || error.code === 'file_encoding') throw error;
      break;
    }
  }
  return rows;
}

function notesOn(settings: StreamSettings, { delimiter, index }: Layout, { spaced, sheet }: Reading): string[] {
  const notes: string[] = [];
  const name = (text: string | null): string => (text === '\t' ? 'tab' : `"${text}"`);
  const given = configuredDelimiter(settings);
  if (delimiter !== given && !sheet)
    notes.push(`The file was read with the delimiter ${name(delimiter)}, not ${name(given)}.`);
  if (settings.headerIndex !== undefined && index > 0) {
    const found = settings.headerIndex + index;
    notes.push(`The header was found in row ${found + 1} ("headerIndex": ${found}); the rows above it were left out.`);
  }
  if (spaced) notes.push('The file has a space after each delimiter, which was left out of its cells.');
  return notes;
}

export async function readRows(file: Bytes, stored: JsonObject, position: Json): Promise<Results['rows']> {
  const source = stored as Source;
  const cursor = position as Position;
  if ('failed' in cursor) return cursor;
  if ('survey' in cursor) {
    const { next, notes } = await advanceSurvey(file, source, cursor);
    return { rows: [], next, bytes: 0, notes, surveyed: ('survey' in next ? next.at : file.size) - cursor.at };
  }
  if (cursor.at >= file.size) return { rows: [], next: null, bytes: file.size };
  const window = await readWindow(file, source, cursor, source.batch).catch(asFailed);
  return 'failed' in window ? window : portionOf(file, source, cursor, window);
}

function portionOf(file: Bytes, source: Source, cursor: Place, window: Window): Portion {
  const { omitted } = cursor;
  const rows: string[][] = [];
  const lines: number[] = [];
  const bytes = window.next.at;
  let row = cursor.row;
  try {
    for (const cells of window.rows) {
      if (row++ < source.firstRow || (!source.includeEmpty && cells.every(isBlank))) continue;
      if (omitted && isOmitted(omitted, cells, row)) continue;
      if (source.fenced && cells.length === 1 && cells[0] === FENCE) continue;
      while (cells.length < source.width) cells.push('');
      if (source.decimals.length > 0) convertDecimals(cells, source, row);
      rows.push(cells);
      lines.push(row);
    }
  } catch (error) {
    return { rows, lines, next: asFailed(error), bytes };
  }
  if (bytes >= file.size) return { rows, lines, next: null, bytes };
  const next = omitted ? { ...window.next, omitted } : window.next;
  return { rows, lines, next, bytes, following: follower(file, source, next) };
}

function follower(file: Bytes, source: Source, cursor: Place): () => Portion | undefined {
  return () => {
    const window = peekWindow(file, source, cursor, source.batch);
    return window && portionOf(file, source, cursor, window);
  };
}

function convertDecimals(cells: string[], { decimals, delimiter, width }: Source, row: number): void {
  if (delimiter === ',' && width > 0 && !cells.slice(width).every(isBlank)) {
    throw new Failure(
      'invalid_csv',
      `The file's row ${row} has more cells than its header, so a decimal comma may have split a number. Put such numbers in quotes, or set "delimiter" to ";".`,
    );
  }
  for (const column of decimals) {
    const cell = cells[column];
    if (cell !== undefined) cells[column] = toDecimalPoint(cell, row);
  }
}
