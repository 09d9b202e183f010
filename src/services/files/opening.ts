// Opens the bytes that a stream has kept. For a workbook, that means storing its sheet beside them.
import type { Bytes } from '../../csv/bytes.ts';
import { openFile } from '../../csv/file.ts';
import type { OpenedStream, StreamSettings } from '../../engine/effects.ts';
import type { Env } from '../../platform/env.ts';
import { PartWriter } from './bucket.ts';
import { BlockReader, type StoredSource } from './reader.ts';
import { sealingParts } from './sealed-copy.ts';

/** `sheetKey` is where a workbook's sheet goes. The source that this gives names the object that has the rows. */
export async function openStored(
  env: Env,
  kept: StoredSource,
  stream: StreamSettings,
  { charset, sheetKey }: { charset: string | undefined; sheetKey: string },
): Promise<OpenedStream> {
  let stored = kept;
  async function keepSheet(lines: AsyncGenerator<Uint8Array>): Promise<Bytes> {
    const encode = kept.sealed ? sealingParts(env) : undefined;
    const size = await new PartWriter(env.FILES, sheetKey, { encode }).writeAll(lines);
    stored = { ...kept, key: sheetKey, size };
    return new BlockReader(env, stored, 'sample');
  }
  const options = {
    charset,
    portionBytes: env.sizes?.portionBytes,
    keepSheet,
    inBulk: new BlockReader(env, kept, 'rows'),
  };
  const opened = await openFile(new BlockReader(env, kept, 'sample'), stream, options);
  return { ...opened, source: { ...opened.source, ...stored } };
}
