import { Buffer } from 'node:buffer';
import type { Bytes } from '../../csv/bytes.ts';
import { readPortion } from '../../csv/file.ts';
import type { Results } from '../../engine/effects.ts';
import type { Json, JsonObject } from '../../language/json/json.ts';
import type { Env } from '../../platform/env.ts';
import { readSealed, SEALED_BLOCK } from './sealed-copy.ts';
import { readRange } from './stored.ts';

/** The largest file takes 1,024 reads for its rows, a tenth of what one call may make. */
const BLOCK_BYTES = { sample: SEALED_BLOCK, rows: 16 * SEALED_BLOCK };

export type StoredSource = { key: string; size: number; sealed?: boolean };

interface Block {
  loading: Promise<Uint8Array>;
  data?: Uint8Array;
}

/** An object in the bucket, read in blocks. Only those of the latest read are kept, and for rows the next. */
export class BlockReader implements Bytes {
  readonly #blocks = new Map<number, Block>();
  readonly #bytes: number;
  readonly size: number;

  constructor(
    private readonly env: Env,
    readonly stored: StoredSource,
    private readonly purpose: keyof typeof BLOCK_BYTES,
  ) {
    this.#bytes = BLOCK_BYTES[purpose];
    this.size = stored.size;
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    const wanted = this.#covering(offset, length);
    const kept = this.purpose === 'rows' ? this.#covering(offset, length + this.#bytes) : wanted;
    for (const index of this.#blocks.keys()) if (!kept.includes(index)) this.#blocks.delete(index);
    const loading = kept.map((index) => this.#load(index));
    return this.#cut(await Promise.all(loading.slice(0, wanted.length)), offset, length);
  }

  peek(offset: number, length: number): Uint8Array | undefined {
    const blocks = this.#covering(offset, length).map((index) => this.#blocks.get(index)?.data);
    return blocks.every((block) => block !== undefined) ? this.#cut(blocks, offset, length) : undefined;
  }

  #covering(offset: number, length: number): number[] {
    const first = Math.floor(offset / this.#bytes);
    const end = Math.ceil(Math.min(offset + length, this.size) / this.#bytes);
    return Array.from({ length: end - first }, (_, count) => first + count);
  }

  #cut(blocks: Uint8Array[], offset: number, length: number): Uint8Array {
    const pieces = blocks.map((block, count) => {
      const start = (offset % this.#bytes) - count * this.#bytes;
      return block.subarray(Math.max(0, start), start + length);
    });
    return pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
  }

  #load(index: number): Promise<Uint8Array> {
    const known = this.#blocks.get(index);
    if (known) return known.loading;
    const offset = index * this.#bytes;
    const length = Math.min(this.#bytes, this.size - offset);
    const { key, sealed } = this.stored;
    const block: Block = { loading: (sealed ? readSealed : readRange)(this.env, key, { offset, length }) };
    this.#blocks.set(index, block);
    block.loading.then(
      (data) => Object.assign(block, { data }),
      // A read that failed is forgotten, so that the next try asks R2 again.
      () => this.#blocks.delete(index),
    );
    return block.loading;
  }
}

/** Enough for one stream, and for another that a step opens for each of its rows. Further ones read R2 again. */
const FILES_KEPT = 2;

/** Reads the portions of one instance's streams. */
export class RowReader {
  #files: BlockReader[] = [];

  constructor(private readonly env: Env) {}

  async read(source: JsonObject, cursor: Json): Promise<Results['rows']> {
    const stored = source as StoredSource;
    const file =
      this.#files.find((kept) => kept.stored.key === stored.key) ?? new BlockReader(this.env, stored, 'rows');
    this.#files = [file, ...this.#files.filter((kept) => kept !== file)].slice(0, FILES_KEPT);
    const portion = await readPortion(file, source, cursor);
    if ('failed' in portion || portion.next === null) this.#files = this.#files.filter((kept) => kept !== file);
    return portion;
  }
}
