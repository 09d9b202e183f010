// Chooses the reader for a file. Nothing here needs Cloudflare.
import type { OpenedStream, Results, StreamSettings } from '../engine/effects.ts';
import { byteOrderMark } from '../language/encodings.ts';
import { caught, Failure } from '../language/failure.ts';
import type { Json, JsonObject } from '../language/json/json.ts';
import type { Bytes } from './bytes.ts';
import { OLD_OFFICE, startsWith, ZIP } from './format.ts';
import { openValues } from './json/open.ts';
import { readValues } from './json/values.ts';
import { openTable, readRows } from './table.ts';
import { openSheet } from './workbook/workbook.ts';

export interface FileOptions {
  /** The one that the file's server or uploader declared. */
  charset?: string | undefined;
  portionBytes?: number | undefined;
  /** The same file, for reading much of it. */
  inBulk?: Bytes;
  /** Stores a workbook's sheet. The stream's rows are then read from what it gives, and not from the workbook. */
  keepSheet(lines: AsyncGenerator<Uint8Array>): Promise<Bytes>;
}

/** What people and language models put before JSON. It is refused, but as JSON, so that the message names it. */
const PREAMBLE = /^\s*(?:```|\/\/).*/;
/** A title such as `[id]`, and a log's `[2026-01-01]` or `[12] started`, begin otherwise. */
const JSON_START = /^\s*(?:\{\s*"[^"\n]*"\s*:|\[[\s[]*(?:\{\s*["}]|"[^"\n]*"\s*[,\]]|-?[\d.]+\s*,|\]\s*$))/;

function typeOf(head: Uint8Array, settings: StreamSettings): NonNullable<StreamSettings['fileType']> {
  const { fileType, delimiter, headerIndex, highestIndex, needs, wants } = settings;
  if (fileType) return fileType;
  if (startsWith(head, ZIP) || startsWith(head, OLD_OFFICE)) return 'xlsx';
  // A step that splits lines or reads their cells by number means to take JSON as lines of text.
  const readsCells = delimiter !== undefined || (highestIndex >= 0 && headerIndex === undefined);
  if (readsCells && needs.length + wants.length === 0) return 'csv';
  const text = new TextDecoder(byteOrderMark(head)?.encoding).decode(head);
  return JSON_START.test(text.replace(PREAMBLE, '')) ? 'json' : 'csv';
}

export async function openFile(file: Bytes, settings: StreamSettings, options: FileOptions): Promise<OpenedStream> {
  const { charset, portionBytes, inBulk = file, keepSheet } = options;
  const type = typeOf(await file.read(0, 512), settings);
  if (type === 'json' || type === 'jsonl') return openValues(inBulk, settings, charset, portionBytes);
  if (type !== 'xlsx') return openTable(file, settings, charset, portionBytes);
  const { lines, width, unpacked, notes } = await openSheet(inBulk, settings.sheet);
  const table = await openTable(await keepSheet(lines), settings, undefined, portionBytes, width()).catch((error) => {
    // The table may well be on another sheet.
    const { code, message, details } = caught(error);
    throw new Failure(code, [message, ...notes].join(' '), details);
  });
  return { ...table, notes: [...notes, ...table.notes], unpacked };
}

export function readPortion(file: Bytes, source: JsonObject, cursor: Json): Promise<Results['rows']> {
  return ('json' in source ? readValues : readRows)(file, source, cursor);
}
