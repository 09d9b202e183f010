// Keeps the instance's row in the index up to date. Once the instance is erased, removes that row and its files in R2.
// No step or reply waits for this. While it is behind, the alarm is set, and every write can be repeated.

import type { Engine } from '../engine/engine.ts';
import type { Summary } from '../engine/views.ts';
import { Nap, wait, within } from '../platform/clock.ts';
import type { Env } from '../platform/env.ts';
import { eraseInstanceFiles } from '../services/files/sources.ts';
import { index, isFull } from '../services/index/index.ts';

/** An instance is indexed while running only if that lasts this long, and never more often. */
const PAUSE_MS = 1000;
/** While it runs with nothing new to list, only `updated` falls behind, and by this much at most. */
const REFRESH_MS = 60_000;
/** An erasure waits no longer than this for the index. */
const CONFIRM_MS = 1000;

/** What is worth listing at once while the instance runs. */
function factsOf(summary: Summary): string {
  return JSON.stringify({ ...summary, revision: 0, updated: 0, files: summary.files.length });
}

export class Mirror {
  behind = false;
  private loop: Promise<void> | null = null;
  private readonly nap = new Nap();
  private last: { facts: string | null; at: number } = { facts: null, at: 0 };

  constructor(
    private readonly env: Env,
    private readonly instance: string,
    private readonly engine: Engine,
    /** Whether effects are under way, which could still write to R2. */
    private readonly busy: () => boolean,
    private readonly caughtUp: () => void,
    private readonly commit: (event: (engine: Engine) => void) => void,
  ) {}

  /** Called after a commit, so it sees stored state only. It never rejects. */
  catchUp(): Promise<void> {
    if (!this.isAboutToChange) this.nap.end();
    if (this.behind) this.loop ??= this.run();
    return this.loop ?? Promise.resolve();
  }

  /**
   * Called just before an erasure. If the index has the instance as it finished, the tombstone need not see to its being
   * counted, which spares a commit. It never rejects.
   */
  async confirm(): Promise<void> {
    const { env, instance, engine } = this;
    const { revision, finished, erased } = engine.core;
    if (finished === null || erased || engine.listed === revision) return;
    const asking = index.hasInstance(env, instance, revision).catch(() => false);
    if (await within(env.clock, CONFIRM_MS, asking)) engine.listed = revision;
  }

  /** A finished instance still changes when its last letter, such as a child's report, is taken. */
  private get isAboutToChange(): boolean {
    const { status, core, working } = this.engine;
    return status === 'running' || (working && core.finished !== null && !core.erased);
  }

  private async run(): Promise<void> {
    try {
      await this.pause();
      while (await this.write()) await this.pause();
    } catch (error) {
      console.warn('The index or the bucket is out of reach; the alarm will try again.', error);
    }
    this.loop = null;
    if (!this.behind) this.caughtUp();
  }

  private async pause(): Promise<void> {
    const sinceLast = this.env.clock.now() - this.last.at;
    if (sinceLast < PAUSE_MS) await wait(this.env.clock, PAUSE_MS - sinceLast);
    else if (this.isAboutToChange) await this.nap.take(this.env.clock, PAUSE_MS);
  }

  /** Whether there is more to write at once. */
  private async write(): Promise<boolean> {
    const { env, engine } = this;
    const { revision, erased, eraseAt } = engine.core;
    const expired = eraseAt !== null && eraseAt <= env.clock.now();
    // In each of these cases another commit is coming, and will call again.
    if (!engine.stored || (erased ? this.busy() : expired)) return false;
    if (erased) return this.remove();
    const summary = engine.summary();
    const facts = summary.status === 'running' ? factsOf(summary) : null;
    if (facts !== null && facts === this.last.facts && env.clock.now() - this.last.at < REFRESH_MS) return false;
    this.last = { facts, at: env.clock.now() };
    await index.putInstance(env, summary);
    engine.listed = revision;
    this.behind = engine.core.revision !== revision || engine.core.erased !== null;
    return this.behind;
  }

  /** Nothing is added once an instance is erased and no longer busy, so one removal is enough. */
  private async remove(): Promise<false> {
    const { env, instance, engine } = this;
    const parts = [this.unlist(), engine.core.fileless || eraseInstanceFiles(env, instance)];
    // If one fails, the other must still end before the next attempt, whose removal it could undo.
    await Promise.allSettled(parts);
    await Promise.all(parts);
    this.behind = false;
    return false;
  }

  private async unlist(): Promise<void> {
    const { env, instance, engine } = this;
    if (engine.core.uncounted) {
      // Erasing is how a full index gets room, so it goes ahead without the count.
      await index.putInstance(env, engine.core.uncounted).catch((error) => isFull(error) || Promise.reject(error));
      this.commit((engine) => engine.noteCounted());
    }
    await index.removeInstance(env, instance);
  }
}
