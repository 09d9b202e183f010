// Content-Encoding: how the body of a reply or a call is compressed.
import { brotliDecompressSync, gunzipSync, inflateRawSync, inflateSync } from 'node:zlib';
import { encodingNamed } from '../../language/encodings.ts';
import type { Failure } from '../../language/failure.ts';
import type { Compression } from '../../platform/env.ts';
import type { NotText } from './text.ts';

/** Senders put these, and the names of charsets, on bodies that are not compressed. */
const NOT_PACKED = /^(?:|identity|none|binary|[78]bit|(?:aws-)?chunked)$/;
const MOST_LAYERS = 3;

/** Synchronous, since a clock in memory would not wait for another thread. */
export const UNPACKERS = { gzip: gunzipSync, deflate: inflateSync, 'deflate-raw': inflateRawSync };

/** The codings that a body has, the outermost first. */
export function codingsOf(headers: Headers): string[] {
  return (headers.get('content-encoding')?.split(',') ?? [])
    .map((name) => name.trim().toLowerCase().replace(/^x-/, ''))
    .filter((name) => !NOT_PACKED.test(name) && !encodingNamed(name))
    .reverse();
}

/** The platform's `fetch` undoes these two, in exactly this spelling, and leaves the header as it was. */
export function codingsLeft(replyHeaders: Headers): string[] {
  return ['gzip', 'br'].includes(replyHeaders.get('content-encoding') ?? '') ? [] : codingsOf(replyHeaders);
}

/** Leaves out of an Accept-Encoding, such as one copied from a browser, whatever we could not unpack. */
export function acceptable(acceptEncoding: string): string {
  const known = acceptEncoding.split(',').filter((item) => /^\s*(?:gzip|deflate|br|identity)\s*(?:;|$)/i.test(item));
  return known.join(',').trim() || 'identity';
}

/** "deflate" should begin with zlib's two bytes, but some senders leave them out. */
export function compressionOf(coding: string, [first = 0, second = 0]: Iterable<number>): Compression | undefined {
  if (coding === 'deflate') return first % 16 === 8 && (first * 256 + second) % 31 === 0 ? 'deflate' : 'deflate-raw';
  return coding === 'gzip' ? coding : undefined;
}

export function cannotUnpack(codings: string[]): NotText {
  const names = codings.toReversed().join(', ').slice(0, 80);
  return { notText: `has the Content-Encoding "${names}", which can't be unpacked` };
}

/** Stops as soon as there are more than `limit` bytes, and throws `tooLarge`. */
export function unpack(
  packed: Uint8Array,
  codings: string[],
  limit: number,
  tooLarge: () => Failure,
): Uint8Array | NotText {
  if (packed.length === 0) return packed;
  if (codings.length > MOST_LAYERS) return cannotUnpack(codings);
  let bytes = packed;
  for (const coding of codings) {
    const compression = compressionOf(coding, bytes);
    if (!compression && coding !== 'br') return cannotUnpack(codings);
    try {
      bytes = (compression ? UNPACKERS[compression] : brotliDecompressSync)(bytes, { maxOutputLength: limit });
    } catch (error) {
      if (error instanceof RangeError) throw tooLarge();
      return { notText: `is not the whole ${coding} data that its Content-Encoding promises` };
    }
  }
  return bytes;
}
