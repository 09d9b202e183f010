// A stream's copy of a file that may hold secrets. It is sealed in blocks of one size, so that any part can be read.
import { Buffer } from 'node:buffer';
import type { Env } from '../../platform/env.ts';
import { SEAL_BYTES } from '../../platform/keyring.ts';
import { sealBytes } from '../../platform/sealed.ts';
import { PartWriter } from './bucket.ts';
import { type ByteRange, type FoundFile, readRange, unsealFile } from './stored.ts';

export const SEALED_BLOCK = 64 * 1024;

function storedSize(size: number): number {
  return size + Math.ceil(size / SEALED_BLOCK) * SEAL_BYTES;
}

/** For a `PartWriter`, whose parts are a whole number of blocks. */
export function sealingParts(env: Env): (part: Uint8Array) => Uint8Array {
  return (part) => {
    const sealed = new Uint8Array(storedSize(part.length));
    for (let at = 0; at < part.length; at += SEALED_BLOCK) {
      sealed.set(sealBytes(env, part.subarray(at, at + SEALED_BLOCK)), storedSize(at));
    }
    return sealed;
  };
}

export async function putSealed(env: Env, key: string, file: FoundFile): Promise<void> {
  await new PartWriter(env.FILES, key, { encode: sealingParts(env) }).writeAll(file.read());
}

/** The range begins where a block does, and ends where a block or the file does. */
export async function readSealed(env: Env, key: string, { offset, length }: ByteRange): Promise<Uint8Array> {
  const stored = await readRange(env, key, { offset: storedSize(offset), length: storedSize(length) });
  const blocks: Uint8Array[] = [];
  const step = storedSize(SEALED_BLOCK);
  for (let at = 0; at < stored.length; at += step) blocks.push(unsealFile(env, stored.subarray(at, at + step)));
  return Buffer.concat(blocks);
}
