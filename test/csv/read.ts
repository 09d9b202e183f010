import { expect } from 'vitest';
import { bytesOf } from '../../src/csv/bytes.ts';
import { openFile, readPortion } from '../../src/csv/file.ts';
import { asFailed } from '../../src/language/failure.ts';

const DEFAULTS = {
  from: { file: '' },
  fileType: 'csv',
  skipLines: 0,
  includeEmpty: false,
  decimalComma: [],
  needs: [],
  wants: [],
  highestIndex: -1,
};

const fileOf = (data) => ({ ...bytesOf(data), peek: (offset, length) => data.subarray(offset, offset + length) });

/** Reads a whole file. Between portions everything passes through JSON, as it does when a run is stored. */
export async function read(content, { charset = undefined, portionBytes = undefined, ...settings } = {}) {
  let file = fileOf(Buffer.from(content));
  const keepSheet = async (lines) => {
    const pieces = [];
    for await (const piece of lines) pieces.push(piece);
    file = fileOf(Buffer.concat(pieces));
    return file;
  };
  const opened = await openFile(file, { ...DEFAULTS, ...settings }, { charset, portionBytes, keepSheet }).catch(
    asFailed,
  );
  if (opened.failed) return { rows: [], ...opened.failed };
  const { source, titles, notes } = JSON.parse(JSON.stringify(opened));
  const result = { rows: [], titles, notes, portions: [] };
  let peeked = null;
  for (let { cursor } = opened; cursor !== null; ) {
    const portion = await readPortion(file, source, cursor);
    if (portion.failed) return { ...result, ...portion.failed };
    for (const row of portion.rows) result.rows.push(opened.values ? row[0] : row);
    result.portions.push(portion);
    // Whether or not the engine waits for a portion, it must be the same one.
    if (peeked) expect([peeked.rows, peeked.next]).toEqual([portion.rows, portion.next]);
    peeked = portion.following?.();
    cursor = JSON.parse(JSON.stringify(portion.next));
  }
  return result;
}
