// The rows of a JSON array or of JSON Lines, in portions that can be read again from their cursor.
import type { Failed, Portion, Results } from '../../engine/effects.ts';
import { asFailed, Failure } from '../../language/failure.ts';
import { type Json, type JsonObject, parseJson } from '../../language/json/json.ts';
import { LIMITS } from '../../language/limits.ts';
import type { Bytes } from '../bytes.ts';
import { decode, type Extent, rowTooLong } from '../window.ts';
import { CLOSE_ARRAY, COMMA, ValueScanner } from './scan.ts';

/**
 * Stored with a run, like `ValueCursor`, so a change to either needs one of the engine's upgrade steps.
 * `batch` is the size of a portion.
 */
export type ValueSource = { json: 'array' | 'lines'; encoding: string; firstRow: number; batch: Extent };

/** `row` and `line` count those before `at`. */
export type ValueCursor = { at: number; row: number; line: number; expects: Expected };

/** In an array: a first item or the end, an item after a comma, a comma or the end, and nothing after the end. */
type Expected = 'first' | 'item' | 'comma' | 'nothing';

/** Room for the longest row, and the character that ends it. */
export const LONGEST_VALUE = LIMITS.rowBytes + 2;

export function invalidJson(problem: string, details?: JsonObject): Failure {
  return new Failure('invalid_json_file', problem, details);
}

function broken({ row, line }: Pick<ValueCursor, 'row' | 'line'>, problem: string): Failure {
  const message = `The file is not valid JSON in line ${line + 1}: ${problem}. Mend the file, or get it again.`;
  return invalidJson(message, { row: row + 1 });
}

function parseValue(scanner: ValueScanner, start: number, encoding: string, place: ValueCursor): Json {
  const bytes = scanner.bytesFrom(start);
  if (bytes.length > LIMITS.rowBytes) throw rowTooLong(place.row + 1);
  if (scanner.depth > LIMITS.nesting) {
    const message = `The file's row ${place.row + 1} is nested more than ${LIMITS.nesting} levels deep.`;
    throw new Failure('limit_exceeded', message, { row: place.row + 1 });
  }
  const text = decode(bytes, encoding, place.row);
  try {
    return parseJson(text);
  } catch {
    // The parser's own message quotes a piece of the text, which could be a piece of a secret.
    throw broken(place, `row ${place.row + 1} can't be read`);
  }
}

/** What is expected after the comma or bracket that comes next, or undefined where a row begins. */
function afterPunctuation(code: number, place: ValueCursor): Expected | undefined {
  const { expects, row } = place;
  if (expects === 'nothing') throw broken(place, 'there is more after the end of the array');
  if (code === CLOSE_ARRAY && expects !== 'item') return 'nothing';
  if (code === CLOSE_ARRAY) throw broken(place, `a comma follows row ${row}, which is the last`);
  if (expects !== 'comma') return undefined;
  if (code === COMMA) return 'item';
  throw broken(place, `a comma is missing after row ${row}`);
}

/** Adds rows, and moves `place` past them. Gives whether the file has ended. */
function takeRows(
  scanner: ValueScanner,
  source: ValueSource,
  place: ValueCursor,
  rows: Json[][],
  most: number,
): boolean {
  const { at, line, row: first } = place;
  const isArray = source.json === 'array';
  const settle = (): void => {
    place.at = at + scanner.at * scanner.unit;
    place.line = line + scanner.lines;
  };
  while (place.row - first < most) {
    const code = scanner.next();
    settle();
    if (code === undefined) {
      if (scanner.isLast && isArray && place.expects !== 'nothing') throw broken(place, 'the array is never closed');
      return scanner.isLast;
    }
    const expected = isArray ? afterPunctuation(code, place) : undefined;
    if (expected) {
      place.expects = expected;
      scanner.at++;
      continue;
    }
    const start = scanner.at;
    if (!scanner.skipValue()) {
      if (scanner.isLast) throw broken(place, `row ${place.row + 1} is never closed`);
      return false;
    }
    if (place.row >= source.firstRow) rows.push([parseValue(scanner, start, source.encoding, place)]);
    place.row++;
    place.expects = 'comma';
    settle();
  }
  return false;
}

/** Undefined if `data` does not hold even the first value. A portion that ends at a fault carries it. */
function portionOf(file: Bytes, source: ValueSource, cursor: ValueCursor, data: Uint8Array): Portion | undefined {
  const scanner = new ValueScanner(data, source.encoding, cursor.at + data.length >= file.size);
  const place = { ...cursor };
  const rows: Json[][] = [];
  const numbered = (): Pick<Portion, 'rows' | 'lines'> => ({
    rows,
    lines: rows.map((_, at) => place.row - rows.length + at + 1),
  });
  try {
    const most = data.length > source.batch.bytes ? 1 : source.batch.rows;
    if (takeRows(scanner, source, place, rows, most)) return { ...numbered(), next: null, bytes: file.size };
  } catch (error) {
    return { ...numbered(), next: asFailed(error), bytes: place.at };
  }
  if (place.at === cursor.at) return undefined;
  const following = (): Portion | undefined => {
    const more = file.peek?.(place.at, source.batch.bytes);
    return more && portionOf(file, source, place, more);
  };
  return { ...numbered(), next: place, bytes: place.at, following };
}

export async function readValues(file: Bytes, stored: JsonObject, position: Json): Promise<Results['rows']> {
  const source = stored as ValueSource;
  const cursor = position as ValueCursor | Failed;
  if ('failed' in cursor) return cursor;
  for (let { bytes } = source.batch; ; bytes = Math.min(bytes * 4, LONGEST_VALUE)) {
    const portion = portionOf(file, source, cursor, await file.read(cursor.at, bytes));
    if (portion) return portion;
    if (bytes < LONGEST_VALUE) continue;
    return asFailed(
      rowTooLong(cursor.row + 1, ` It begins in line ${cursor.line + 1}, and may lack a closing bracket.`),
    );
  }
}
