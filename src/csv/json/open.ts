// Whether a JSON file is an array or has a value on each line. Its name often says one when it is the other.
import type { OpenedStream, StreamSettings } from '../../engine/effects.ts';
import { Failure } from '../../language/failure.ts';
import { isObject, type JsonObject } from '../../language/json/json.ts';
import type { Bytes } from '../bytes.ts';
import { readFormat } from '../format.ts';
import { listed } from '../layout.ts';
import { PORTION_BYTES, PORTION_ROWS } from '../table.ts';
import { OPEN_ARRAY, OPEN_OBJECT, ValueScanner } from './scan.ts';
import { invalidJson, LONGEST_VALUE, type ValueCursor, type ValueSource } from './values.ts';

/** In these, a byte of a character can look like a bracket or a backslash. */
const UNSCANNABLE = /^(?:shift_jis|gb|big5|iso-2022)/;

/** What the start of a file says about its first value. */
interface Opening {
  code: number | undefined;
  /** The place after its first character. */
  inside: Pick<ValueCursor, 'at' | 'line'>;
  /** It is `long` if it goes on past the longest row, and `unclosed` if the file ends first. */
  extent: 'alone' | 'followed' | 'long' | 'unclosed';
  isOneLine: boolean;
  /** Its properties, if it is an object that stands alone. */
  object: JsonObject | undefined;
}

async function readOpening(file: Bytes, encoding: string, start: number): Promise<Opening> {
  const data = await file.read(start, LONGEST_VALUE);
  const scanner = new ValueScanner(data, encoding, start + data.length >= file.size);
  const code = scanner.next();
  const { at, lines } = scanner;
  const hasEnded = scanner.skipValue();
  const isOneLine = scanner.lines === lines;
  const bytes = scanner.bytesFrom(at);
  const isFollowed = scanner.next() !== undefined;
  const extent = hasEnded ? (isFollowed ? 'followed' : 'alone') : scanner.isLast ? 'unclosed' : 'long';
  const object = code === OPEN_OBJECT && extent === 'alone' ? objectIn(bytes, encoding) : undefined;
  return { code, inside: { at: start + (at + 1) * scanner.unit, line: lines }, extent, isOneLine, object };
}

/** A fault in it is left for the reader to meet in its turn. */
function objectIn(bytes: Uint8Array, encoding: string): JsonObject | undefined {
  try {
    return JSON.parse(new TextDecoder(encoding).decode(bytes));
  } catch {
    return undefined;
  }
}

function notAnArray(object: JsonObject = {}): Failure {
  const lists = Object.keys(object).filter((key) => Array.isArray(object[key]));
  const where = lists.length > 0 ? `a list inside it (it has ${listed(lists)})` : 'a list inside it';
  return invalidJson(
    `The file is one JSON object, not an array of rows. To go through ${where}, read it with "fetch" and give that list to "forEach". If the object is itself a row, set "fileType" to "jsonl".`,
  );
}

/** JSON Lines with a single row look like an object that wraps its rows, as `{"items": [...]}` does. */
function isOneRow({ isOneLine, object }: Opening, { needs, wants }: StreamSettings): boolean {
  if (!object || !isOneLine) return isOneLine;
  const has = (name: string): boolean => Object.hasOwn(object, name);
  if (needs.length > 0 ? needs.every(has) : wants.some(has)) return true;
  const wraps = (holder: JsonObject): boolean => Object.values(holder).some(Array.isArray);
  return !wraps(object) && !Object.values(object).filter(isObject).some(wraps);
}

function layoutOf(opening: Opening, settings: StreamSettings): ValueSource['json'] {
  const { code, extent, isOneLine, object } = opening;
  const { fileType, needs } = settings;
  if (code === OPEN_ARRAY) {
    // An array over several lines is the whole file, and whatever follows it is a fault.
    if (!isOneLine || extent === 'long' || extent === 'unclosed') return 'array';
    if (extent === 'followed') return 'lines';
    return fileType === 'jsonl' && needs.length === 0 ? 'lines' : 'array';
  }
  if (code !== undefined && '`/#'.includes(String.fromCharCode(code))) {
    throw invalidJson('The file begins with a comment or a Markdown fence, which JSON does not have. Take it out.');
  }
  if (code === undefined || fileType === 'jsonl') return 'lines';
  if (code !== OPEN_OBJECT) {
    throw invalidJson('The file does not begin with "[", as a JSON array does. Check the stream\'s "fileType".');
  }
  if (extent === 'followed' || extent === 'unclosed') return 'lines';
  if (extent === 'alone' && !fileType && isOneRow(opening, settings)) return 'lines';
  throw notAnArray(object);
}

export async function openValues(
  file: Bytes,
  settings: StreamSettings,
  charset: string | undefined,
  portionBytes: number = PORTION_BYTES,
): Promise<OpenedStream> {
  if (settings.decimalComma.length > 0) {
    const remedy = 'Take it out, and read such text with number("de").';
    throw new Failure('invalid_setting', `The file is JSON, and "decimalComma" is only for tables. ${remedy}`);
  }
  const { encoding, start } = readFormat(await file.read(0, 512), settings, charset, 'JSON');
  if (UNSCANNABLE.test(encoding)) {
    throw new Failure('file_encoding', `JSON in ${encoding} can't be read as a stream. Save the file as UTF-8.`);
  }
  const opening = await readOpening(file, encoding, start);
  const json = layoutOf(opening, settings);
  const portion = { bytes: portionBytes, rows: PORTION_ROWS };
  const source: ValueSource = { json, encoding, firstRow: settings.skipLines, batch: portion };
  const cursor: ValueCursor = {
    row: 0,
    expects: 'first',
    ...(json === 'array' ? opening.inside : { at: start, line: 0 }),
  };
  const isAsSet = settings.fileType === (json === 'array' ? 'json' : 'jsonl');
  const notes = isAsSet ? [] : [`The file was read as ${json === 'array' ? 'a JSON array' : 'JSON Lines'}.`];
  return { source, cursor, titles: null, totalBytes: file.size, notes, values: true };
}
