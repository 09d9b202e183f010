// The parts of a ZIP archive, read a little at a time. The libraries that list an archive want all of it in memory.
import CRC32 from 'crc-32';
import { Inflate } from 'fflate';
import type { Bytes } from '../bytes.ts';
import { damaged, notReadable } from './refusals.ts';

export interface ZipEntry {
  name: string;
  isEncrypted: boolean;
  method: number;
  checksum: number;
  /** Unpacked, as the archive declares it. `unpack` holds it to that. */
  size: number;
  packedSize: number;
  offset: number;
}

const END = 0x06054b50;
const END_64_LOCATOR = 0x07064b50;
const DIRECTORY_ENTRY = 0x02014b50;
const LOCAL_HEADER = 0x04034b50;
/** A field of 32 bits that holds this says that the real value is in a field of 64 bits. */
const SEE_64 = 0xffffffff;
const [STORED, DEFLATED] = [0, 8];
/** The end record with the longest comment, and the locator before it. */
const END_BYTES = 22 + 0xffff + 20;
const DIRECTORY_BYTES = 4 * 1024 * 1024;
/** Deflate unpacks to a thousand times its size at most, so one piece stays within a few MiB. */
const PIECE_BYTES = 4 * 1024;
const READ_BYTES = 64 * PIECE_BYTES;
/** More than the largest block. Bytes that unpack to nothing pile up in the library, which copies them at each piece. */
const MOST_BARREN_BYTES = 128 * 1024;

async function viewOf(file: Bytes, offset: number, length: number): Promise<DataView> {
  if (offset + length > file.size) throw damaged('it is cut short');
  const data = await file.read(offset, length);
  return new DataView(data.buffer, data.byteOffset, data.length);
}

async function readDirectory(file: Bytes): Promise<DataView> {
  const tail = await viewOf(file, Math.max(0, file.size - END_BYTES), Math.min(file.size, END_BYTES));
  let at = tail.byteLength - 22;
  while (at >= 0 && tail.getUint32(at, true) !== END) at--;
  if (at < 0) throw damaged('its end is missing, as after a download that broke off');
  let [length, offset] = [tail.getUint32(at + 12, true), tail.getUint32(at + 16, true)];
  if (at >= 20 && tail.getUint32(at - 20, true) === END_64_LOCATOR) {
    const end = await viewOf(file, Number(tail.getBigUint64(at - 12, true)), 56);
    [length, offset] = [Number(end.getBigUint64(40, true)), Number(end.getBigUint64(48, true))];
  }
  if (length > DIRECTORY_BYTES) throw damaged('its list of parts is too long');
  return viewOf(file, offset, length);
}

/** Takes the values that did not fit in 32 bits from the entry's extra fields, which lie between `at` and `end`. */
function widen(entry: ZipEntry, directory: DataView, at: number, end: number): void {
  let field = at;
  while (field + 4 <= end && directory.getUint16(field, true) !== 1) field += 4 + directory.getUint16(field + 2, true);
  let value = field + 4;
  for (const name of ['size', 'packedSize', 'offset'] as const) {
    if (entry[name] !== SEE_64 || value + 8 > end) continue;
    entry[name] = Number(directory.getBigUint64(value, true));
    value += 8;
  }
}

/** By name in lower case, since Office ignores case. */
export async function listZip(file: Bytes): Promise<Map<string, ZipEntry>> {
  const directory = await readDirectory(file);
  const entries = new Map<string, ZipEntry>();
  const decoder = new TextDecoder();
  for (let at = 0; at + 46 <= directory.byteLength; ) {
    const nameEnd = at + 46 + directory.getUint16(at + 28, true);
    const extraEnd = nameEnd + directory.getUint16(at + 30, true);
    if (directory.getUint32(at, true) !== DIRECTORY_ENTRY || extraEnd > directory.byteLength) {
      throw damaged("its list of parts can't be read");
    }
    const name = decoder.decode(new Uint8Array(directory.buffer, directory.byteOffset + at + 46, nameEnd - at - 46));
    const entry = {
      name: name.replaceAll('\\', '/').replace(/^\//, ''),
      isEncrypted: (directory.getUint16(at + 8, true) & 1) === 1,
      method: directory.getUint16(at + 10, true),
      checksum: directory.getInt32(at + 16, true),
      packedSize: directory.getUint32(at + 20, true),
      size: directory.getUint32(at + 24, true),
      offset: directory.getUint32(at + 42, true),
    };
    widen(entry, directory, nameEnd, extraEnd);
    entries.set(entry.name.toLowerCase(), entry);
    at = extraEnd + directory.getUint16(at + 32, true);
  }
  return entries;
}

async function* packedPieces(file: Bytes, { name, offset, packedSize }: ZipEntry): AsyncGenerator<Uint8Array> {
  const header = await viewOf(file, offset, 30);
  const start = offset + 30 + header.getUint16(26, true) + header.getUint16(28, true);
  if (header.getUint32(0, true) !== LOCAL_HEADER || start + packedSize > file.size) throw damaged(`${name} is missing`);
  for (let done = 0; done < packedSize; done += READ_BYTES) {
    const data = await file.read(start + done, Math.min(READ_BYTES, packedSize - done));
    for (let at = 0; at < data.length; at += PIECE_BYTES) yield data.subarray(at, at + PIECE_BYTES);
  }
}

/** Only once the last piece has been taken are the bytes known to be right. */
export async function* unpack(file: Bytes, entry: ZipEntry): AsyncGenerator<Uint8Array> {
  const { name, method, isEncrypted } = entry;
  if (isEncrypted) throw notReadable('The file is a ZIP archive with a password. Use the workbook with none.');
  if (method !== STORED && method !== DEFLATED) throw damaged(`${name} is packed in a way that workbooks don't use`);
  const pieces: Uint8Array[] = [];
  const inflate = new Inflate((piece) => pieces.push(piece));
  let [size, checksum, barren] = [0, 0, 0];
  for await (const packed of packedPieces(file, entry)) {
    try {
      if (method === STORED) pieces.push(packed);
      else inflate.push(packed);
    } catch {
      throw damaged(`${name} can't be unpacked`);
    }
    barren = pieces.some(({ length }) => length > 0) ? 0 : barren + packed.length;
    if (barren > MOST_BARREN_BYTES) throw damaged(`${name} can't be unpacked`);
    for (const piece of pieces.splice(0)) {
      size += piece.length;
      if (size > entry.size) throw damaged(`${name} unpacks to more than its stated size, as a ZIP bomb does`);
      checksum = CRC32.buf(piece, checksum);
      yield piece;
    }
  }
  if (size !== entry.size || checksum !== entry.checksum) throw damaged(`${name} doesn't match its checksum`);
}
