// The object that does one chore, of any kind. `platform/chores.ts` says what a chore is.

import type { ChoreCommands, ChoreStorage, Sliced } from '../../platform/chores.ts';
import type { Env } from '../../platform/env.ts';
import { StoredObject } from '../../platform/stored-object.ts';
import type { ObjectStorage } from '../../platform/tables.ts';
import { clearUpload, type PartedUpload } from '../files/parts.ts';
import { clearUnclaimed, type Offered } from '../files/unclaimed.ts';
import { index } from '../index/index.ts';
import { type Job, jobSlice } from '../jobs/jobs.ts';
import { type Sweep, sweepSlice } from './sweep.ts';

/** Chores that are under way have their progress under this key, so it can't be changed. */
const KEY = 'job';

/** What each kind of chore keeps of its progress. */
interface Progress {
  instances: Job;
  sweep: Sweep;
  upload: PartedUpload;
  unclaimed: Offered;
  oldRows: null;
}
type Kind = keyof Progress;
type Slicer<Kept> = (env: Env, progress: Kept, storage: ChoreStorage) => Promise<Sliced<Kept>>;

const KINDS: { [Name in Kind]: Slicer<Progress[Name]> } = {
  instances: jobSlice,
  sweep: sweepSlice,
  upload: clearUpload,
  unclaimed: clearUnclaimed,
  oldRows: (env) => index.moveOldRows(env),
};

function runSlice<Name extends Kind>(
  env: Env,
  kind: Name,
  progress: Progress[Name],
  storage: ChoreStorage,
): Promise<Sliced<Progress[Name]>> {
  return KINDS[kind](env, progress, storage);
}

/** In format 1 every chore was a sweep. */
function nameTheKind({ kv }: ObjectStorage): void {
  const progress = kv.get('sweep');
  if (kv.delete('sweep')) kv.put(KEY, { kind: 'sweep', progress });
}

export class Chore extends StoredObject implements ChoreCommands<Kind, Progress[Kind]> {
  protected readonly formats = ['', nameTheKind];
  #beginnings = 0;

  async begin(kind: Kind, progress: Progress[Kind], pauseMs: number): Promise<void> {
    this.#beginnings++;
    this.tables.put(KEY, { kind, progress });
    await this.state.storage.setAlarm(this.now + pauseMs);
  }

  async beginOnce(kind: Kind, progress: Progress[Kind], pauseMs: number): Promise<void> {
    if (!this.tables.get(KEY)) await this.begin(kind, progress, pauseMs);
  }

  async end(): Promise<void> {
    this.#beginnings++;
    await this.state.storage.deleteAlarm();
    await this.tables.drop();
  }

  protected override async ring(): Promise<number | null> {
    const chore = this.tables.get<{ kind: Kind; progress: Progress[Kind] }>(KEY);
    const beginnings = this.#beginnings;
    const next = chore && (await runSlice(this.env, chore.kind, chore.progress, this.tables));
    // A chore that was begun during the slice has taken this one's place, and has set its own alarm.
    if (beginnings !== this.#beginnings) return null;
    if (next) this.tables.put(KEY, { ...chore, progress: next.progress });
    else await this.tables.drop();
    return next ? this.now + next.pauseMs : null;
  }
}
