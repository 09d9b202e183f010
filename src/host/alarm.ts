// What wakes an instance. A queue message announces the earliest timer; the alarm backs it up, watches over work in
// progress, and takes what is further off than a message can wait.

import { LRUCache } from 'lru-cache';
import { HOUR_MS } from '../language/time/periods.ts';
import { type Env, perIsolate } from '../platform/env.ts';
import type { ObjectState } from '../platform/stored-object.ts';

export const NEVER = Number.POSITIVE_INFINITY;
export const WATCHDOG_MS = 10_000;
/** A timer this close is waited for in memory, since a message's delay is whole seconds. */
export const SOON_MS = 1000;
const BACKUP_MS = 2000;
/** A message waits 24 hours at most. */
const QUEUE_RANGE_MS = 23 * HOUR_MS;
/** So many alarms may open an object at once in one isolate. `cloudflare/turns.ts` says why. */
export const BURST = 250;
/** Any further alarms ring this far apart, which keeps about 1,500 more objects open. */
export const GAP_MS = 8;

/** How many instances of this isolate have a timer in each second. */
const crowds = perIsolate(() => new LRUCache<number, number>({ max: 1000 }));

export class Alarm {
  /** Undefined until this life has set it. Setting it is a row written, so it is set only when it must be. */
  private at: number | null | undefined;
  private held = false;
  private announced: number | null;
  /** The second of the timer that was last backed up, and how many instances had one there before this. */
  private place = { second: 0, ahead: 0 };

  /** `dueAt` is the earliest timer as of the last commit, at `updated`. */
  constructor(
    private readonly state: ObjectState,
    private readonly env: Env,
    { dueAt, updated }: { dueAt: number | null; updated: number },
  ) {
    this.announced = dueAt !== null && dueAt - updated <= QUEUE_RANGE_MS ? dueAt : null;
  }

  /** When the alarm must ring for a timer. */
  timeFor(dueAt: number): number {
    return dueAt - this.env.clock.now() > QUEUE_RANGE_MS ? dueAt - QUEUE_RANGE_MS : dueAt + this.backupMs(dueAt);
  }

  /** The alarms of very many timers at one moment are spread out, and the queue has mostly done their work by then. */
  private backupMs(dueAt: number): number {
    const second = Math.floor(dueAt / 1000);
    if (second !== this.place.second) {
      this.place = { second, ahead: crowds(this.env).get(second) ?? 0 };
      crowds(this.env).set(second, this.place.ahead + 1);
    }
    return BACKUP_MS + Math.max(0, this.place.ahead - BURST) * GAP_MS;
  }

  rang(): void {
    this.at = null;
  }

  /**
   * Stores no alarm until `release`, which saves the rows of an instance that is about to be forgotten. Only for use
   * while the alarm rings: after a crash, the platform rings that one again.
   */
  hold(): void {
    this.held = true;
  }

  release(stillNeeded: boolean): void {
    const { at } = this;
    this.held = false;
    this.at = null;
    if (stillNeeded) this.ringAt(at ?? null);
  }

  /** Makes sure that it rings by then. With no await in between, this is stored together with the commit. */
  ringBy(time: number): void {
    if (this.at === undefined || this.at === null || this.at > time) this.ringAt(time);
  }

  ringAt(time: number | null): void {
    if (this.at === time) return;
    this.at = time;
    if (this.held) return;
    const { storage } = this.state;
    const write = time === null ? storage.deleteAlarm() : storage.setAlarm(Math.max(time, this.env.clock.now()));
    // Short of memory, SQLite can refuse this write alone. The reset takes the commit and its reply with it.
    write.catch(() => this.state.abort('The alarm could not be written.'));
  }

  async announce(dueAt: number | null): Promise<void> {
    const wait = (dueAt ?? 0) - this.env.clock.now();
    if (dueAt === null || dueAt === this.announced || wait > QUEUE_RANGE_MS) return;
    this.announced = dueAt;
    await this.env.wake(this.state.id.toString(), Math.max(0, wait)).catch((error) => {
      console.warn('The queue took no message; the alarm will wake the instance instead.', error);
    });
  }
}
