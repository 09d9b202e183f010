// The files that come with one call, on their way to the instance that takes it.
//
// A small file stays in memory until the call has passed every check, and a large one is stored as it arrives. Before
// any byte is stored a chore is begun, which deletes what no instance has taken if the call never gets to its end.

import pMap from 'p-map';
import type { ReceivedFile } from '../engine/views.ts';
import { Failure, invalidRequest, isPassing } from '../language/failure.ts';
import { LIMITS } from '../language/limits.ts';
import { FILE_NAME_CHARS } from '../language/messages/files.ts';
import { HOUR_MS } from '../language/time/periods.ts';
import { type ChoreCommands, choreNamed } from '../platform/chores.ts';
import type { Env } from '../platform/env.ts';
import { PartWriter } from '../services/files/bucket.ts';
import { uploadKey } from '../services/files/layout.ts';
import { sealingParts } from '../services/files/sealed-copy.ts';
import { nameFor } from '../services/files/types.ts';
import { clearUnclaimed, type Offered } from '../services/files/unclaimed.ts';
import { giveUpload, newUploadId, storageFault } from '../services/files/uploads.ts';
import type { Outcome } from '../services/instances/commands.ts';

const ARRIVAL_MS = HOUR_MS;
/** By then the call has long been taken or refused. */
const CLEAR_AFTER_MS = 2 * ARRIVAL_MS;

/** Bytes that `store` has put in the bucket. */
export type StoredBytes = Pick<ReceivedFile, 'upload' | 'size'>;

type Clearing = ChoreCommands<'unclaimed', Offered>;

export class Intake {
  #files: ReceivedFile[] = [];
  readonly #held = new Map<string, Uint8Array>();
  readonly #uploads: string[] = [];
  #chore: { remote: Clearing; begun: number } | undefined;
  #offeredTo: string | undefined;

  /** `sealed`: the call comes from an instance, and may hold its secrets. */
  constructor(
    private readonly env: Env,
    private readonly sealed = false,
  ) {}

  get empty(): boolean {
    return this.#files.length === 0;
  }

  get ids(): string[] {
    return this.#files.map(({ upload }) => upload);
  }

  /** The other files are never offered, and what is stored of them is deleted. */
  keepOnly(ids: string[]): void {
    this.#files = this.#files.filter(({ upload }) => ids.includes(upload));
  }

  /** Stores a large file as it arrives. A Failure that `chunks` throws is thrown on. */
  async store(chunks: AsyncIterable<Uint8Array>): Promise<StoredBytes> {
    const upload = this.#newUpload();
    await this.#watch();
    return { upload, size: await this.#put(upload, chunks).catch(storageFault) };
  }

  /** Makes a file of the call, and gives its id. */
  add(name: string, type: string, content: Uint8Array | StoredBytes): string {
    const { upload, size } = 'upload' in content ? content : { upload: this.#newUpload(), size: content.length };
    if (!('upload' in content)) this.#held.set(upload, content);
    // Old browsers send the whole path. The end of a long name is kept, since it says what kind of file this is.
    const base = name.slice(Math.max(name.lastIndexOf('/'), name.lastIndexOf('\\')) + 1);
    const plain =
      base
        .replaceAll(/\p{Cc}/gu, '')
        .slice(-FILE_NAME_CHARS)
        .toWellFormed() || nameFor(type);
    this.#files.push({ upload, name: plain, type: type.slice(0, FILE_NAME_CHARS), size, sealed: this.sealed });
    return upload;
  }

  /** The name under which `add` keeps a file. */
  nameOf(id: string): string {
    return this.#files.findLast(({ upload }) => upload === id)?.name ?? '';
  }

  /** Stores what is left to store. The instance owns the files once it has taken a call that lists them. */
  async offerTo(instance: string): Promise<ReceivedFile[]> {
    await this.#watch(instance);
    const give = async ({ upload }: ReceivedFile): Promise<void> => {
      const bytes = this.#held.get(upload);
      if (bytes) await this.#put(upload, [bytes]);
      await giveUpload(this.env, upload, instance);
    };
    // All must have ended before any is deleted, so the first fault does not stop the rest.
    await pMap(this.#files, give, { concurrency: LIMITS.connections, stopOnError: false }).catch(storageFault);
    this.#offeredTo = instance;
    return this.#files;
  }

  /** Gives the outcome of the call that `work` reads and makes. Unless an instance took the files, they are deleted. */
  async during(work: Promise<Outcome>): Promise<Outcome> {
    let fate: 'taken' | 'refused' | 'unknown' = 'refused';
    try {
      const outcome = await work;
      if (!outcome.replayed) fate = 'taken';
      return outcome;
    } catch (error) {
      // The instance may have the call although its answer was lost. The chore asks it later.
      if (this.#offeredTo && isPassing(error)) fate = 'unknown';
      throw error;
    } finally {
      if (this.#chore && fate !== 'unknown') await this.#finish(this.#chore.remote, fate === 'taken');
    }
  }

  async #finish(chore: Clearing, taken: boolean): Promise<void> {
    try {
      const kept = new Set(taken ? this.ids : []);
      await clearUnclaimed(this.env, { uploads: this.#uploads.filter((upload) => !kept.has(upload)) });
      await chore.end();
    } catch (error) {
      console.warn('A chore will clear up after a call with files.', error);
    }
  }

  #newUpload(): string {
    if (this.#uploads.length === LIMITS.files) {
      throw new Failure('too_large', `A call may have ${LIMITS.files} files at most.`);
    }
    const upload = newUploadId(this.env);
    this.#uploads.push(upload);
    return upload;
  }

  async #watch(instance?: string): Promise<void> {
    const { env } = this;
    this.#chore ??= { remote: choreNamed(env, `unclaimed ${this.#uploads[0]}`), begun: env.clock.now() };
    if (env.clock.now() > this.#chore.begun + ARRIVAL_MS)
      throw invalidRequest('The files took over an hour to arrive.');
    await this.#chore.remote.begin('unclaimed', { uploads: this.#uploads, instance }, CLEAR_AFTER_MS);
  }

  #put(upload: string, chunks: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<number> {
    const encode = this.sealed ? sealingParts(this.env) : undefined;
    return new PartWriter(this.env.FILES, uploadKey(upload), { encode }).writeAll(chunks);
  }
}
