import type { LeaseRequest, Notice, SlotGrant } from '../../engine/effects.ts';
import { earliest, within } from '../../platform/clock.ts';
import { mustCallFromAlarm } from '../../platform/objects.ts';
import { askInstance } from '../instances/client.ts';
import { LEASES_SCHEMA, Leases } from './leases.ts';
import { type Rate, SLOTS_SCHEMA, SlotKeeper } from './slots.ts';

const SCHEMA = `${SLOTS_SCHEMA}
  CREATE TABLE waiters (
    seq INTEGER PRIMARY KEY,
    instance TEXT NOT NULL,
    ticket INTEGER NOT NULL,
    "limit" INTEGER NOT NULL,
    periodMs INTEGER NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    retryAt INTEGER NOT NULL DEFAULT 0,
    UNIQUE (instance, ticket)
  );
  CREATE INDEX waiters_retry ON waiters (retryAt) WHERE retryAt > 0;`;

/** `want` is how many slots a waiter would take as a lease, or zero for one target that takes a slot. */
const WITH_LEASES = `${LEASES_SCHEMA} ALTER TABLE waiters ADD COLUMN want INTEGER NOT NULL DEFAULT 0;`;

/**
 * A lease waits this long for more slots to come free. A longer wait would save calls, but leave more of the rate
 * unused.
 */
const GATHER_MS = 40;
/** How long a lease may be used: while the throttle is at least half free, and when others may need what goes unused. */
const LEASE_MS = { roomy: 750, tight: 100 };
const RELEASES_PER_ALARM = 200;
const NOTIFY_TIMEOUT_MS = 10_000;
const TRIES_IN_PLACE = 3;
const LONGEST_BACKOFF_MS = 300_000;
/** A waiter that asks again was let through before all that have yet to be, so it gets a place below zero. */
const PLACE_AGAIN = `(SELECT coalesce(max(seq), ${Number.MIN_SAFE_INTEGER}) + 1 FROM waiters WHERE seq < 0)`;
const LAST_PLACE = '(SELECT coalesce(max(seq), 0) + 1 FROM waiters WHERE seq >= 0)';

const THE_WAITER = 'instance = ? AND ticket = ?';

export interface Waiter {
  instance: string;
  ticket: number;
}

type Asking = { instance: string; ticket: number; limit: number; periodMs: number; want: number };
type Queued = Asking & { seq: number; failures: number };

function holderOf({ instance, ticket }: Waiter): string {
  return `${instance}/${ticket}`;
}

/** One at a time keeps the order strict, but can't keep up with more than about ten a second. */
function releasesAtOnce({ limit, periodMs }: Rate): number {
  return Math.min(25, Math.ceil((limit * 100) / periodMs));
}

/** The fewest slots that must be free for it. */
function leastFor({ want, limit, periodMs }: Asking): number {
  return Math.max(1, Math.min(want, Math.ceil((limit * GATHER_MS) / periodMs)));
}

/** One named throttle of one workflow: a queue of waiters, each with the rate that it joined under. */
export class Throttle extends SlotKeeper {
  protected readonly formats = [SCHEMA, WITH_LEASES];
  /** The releases whose notices are under way, by holder. */
  readonly #releasing = new Map<string, Promise<void>>();
  #openLeases: Leases | undefined;

  /** Whether the waiter may go at once. It asks `again` if it was let through when it could not begin. */
  async join(rate: Rate, waiter: Waiter, again = false): Promise<boolean> {
    // It may ask before its answer to the notice is back, and that answer would then remove it from the queue.
    await this.#releasing.get(holderOf(waiter));
    this.tables.create();
    const now = this.now;
    this.#leases.endOverdue(now);
    const released = this.#passOrQueue({ ...rate, ...waiter, want: 0 }, again, now);
    if (released) this.slots.take(holderOf(waiter), rate, now);
    await this.wakeBy(this.#nextWork(now) ?? now);
    return released;
  }

  /** Takes the report on the instance's last lease, and gives it the next if there are slots for that now. */
  async lease(rate: Rate, waiter: Waiter, { want, again = 0, report }: LeaseRequest): Promise<SlotGrant | null> {
    this.tables.create();
    const now = this.now;
    if (report) {
      const last = { instance: waiter.instance, ticket: report.ticket };
      const times = report.ages.filter((age) => age < rate.periodMs).map((age) => now - Math.max(0, age));
      this.#leases.settle(holderOf(last), times, rate.periodMs);
      this.#dequeue(last);
    }
    this.#leases.endOverdue(now);
    const asking = { ...rate, ...waiter, want };
    const grant = want > 0 && this.#passOrQueue(asking, again > 0, now) ? this.#grant(asking, now) : null;
    await this.wakeBy(this.#nextWork(now) ?? now);
    return grant;
  }

  protected override async ring(): Promise<number | null> {
    for (let sent = 0; sent < RELEASES_PER_ALARM && !mustCallFromAlarm(this.env); ) {
      const releases = this.#releaseDue();
      if (releases.length === 0) break;
      await Promise.all(releases);
      sent += releases.length;
    }
    const next = this.#nextWork(this.now);
    if (next === null) await this.slots.drop();
    return next;
  }

  get #leases(): Leases {
    this.#openLeases ??= new Leases(this.tables, this.slots);
    return this.#openLeases;
  }

  #passOrQueue(waiter: Asking, again: boolean, now: number): boolean {
    const { instance, ticket, limit, periodMs, want } = waiter;
    if (this.tables.number(`SELECT 1 FROM waiters WHERE ${THE_WAITER}`, instance, ticket) !== null) return false;
    // It was let through before, but the answer was lost or it could not begin then. It keeps its slots, which now
    // count from this moment.
    if (this.#held(waiter, now) > 0) return true;
    const [first] = this.#front(now, 1);
    const isNext = !first || (again && first.seq >= 0);
    if (isNext && this.#freeAt(waiter, now) <= now) return true;
    const sql = `INSERT INTO waiters (seq, instance, ticket, "limit", periodMs, want)
      VALUES (${again ? PLACE_AGAIN : LAST_PLACE}, ?, ?, ?, ?, ?)`;
    this.tables.query(sql, instance, ticket, limit, periodMs, want);
    return false;
  }

  #dequeue({ instance, ticket }: Waiter): void {
    this.tables.query(`DELETE FROM waiters WHERE ${THE_WAITER}`, instance, ticket);
  }

  /** How many slots the waiter has been given already. */
  #held(waiter: Asking, now: number): number {
    const holder = holderOf(waiter);
    return waiter.want > 0
      ? this.#leases.heldBy(holder, waiter, now)
      : Number(this.slots.holds(holder, now - waiter.periodMs));
  }

  /** When the waiter may go, unless a lease is reported on before then. */
  #freeAt(waiter: Asking, now: number): number {
    if (this.#held(waiter, now) > 0) return now;
    const limit = waiter.limit - this.#leases.reserved - leastFor(waiter) + 1;
    if (limit < 1) return Math.max(now + 1, this.#leases.nextEnd ?? now);
    return this.slots.freeAt(holderOf(waiter), { limit, periodMs: waiter.periodMs }, now);
  }

  /** While others want slots too, each lease is a small share, so that they take turns. */
  #grant(waiter: Asking, now: number): SlotGrant {
    const { limit, want } = waiter;
    const { reserved } = this.#leases;
    const free = limit - reserved - this.slots.taken(waiter, now);
    const isShared = reserved > 0 || this.#front(now, 2).some(({ instance }) => instance !== waiter.instance);
    const share = isShared ? Math.max(leastFor(waiter), Math.ceil(limit / 20)) : want;
    const count = this.#held(waiter, now) || Math.min(want, free, share);
    this.#leases.open(holderOf(waiter), count, waiter, now);
    return { count, sent: now, lastsMs: free - count >= limit / 2 ? LEASE_MS.roomy : LEASE_MS.tight };
  }

  #front(now: number, count: number): Queued[] {
    return this.tables.query<Queued>('SELECT * FROM waiters WHERE retryAt <= ? ORDER BY seq LIMIT ?', now, count);
  }

  #nextWork(now: number): number | null {
    const [first] = this.#front(now, 1);
    const turn = first ? this.#freeAt(first, now) : null;
    const retry = this.tables.number('SELECT min(retryAt) FROM waiters WHERE retryAt > 0 AND retryAt > ?', now);
    return earliest([turn, retry, this.#leases.nextEnd]) ?? this.slots.clearAt(now);
  }

  #releaseDue(): Promise<void>[] {
    const now = this.now;
    this.#leases.endOverdue(now);
    const [first] = this.#front(now, 1);
    const releases: Promise<void>[] = [];
    for (const waiter of first ? this.#front(now, releasesAtOnce(first)) : []) {
      const holder = holderOf(waiter);
      if (this.#freeAt(waiter, now) > now) break;
      const sending = waiter.want > 0 ? this.#releaseLease(waiter, now) : this.#release(waiter, now);
      const release = sending.finally(() => this.#releasing.delete(holder));
      this.#releasing.set(holder, release);
      releases.push(release);
    }
    return releases;
  }

  /**
   * The slot is stored before the notice leaves, and dated again by the answer: the target starts between
   * the two, so counting from the later one keeps the limit however slow the notice was. A target that can't start
   * then asks again when it can.
   */
  async #release(waiter: Queued, now: number): Promise<void> {
    const holder = holderOf(waiter);
    const sentBefore = this.slots.holds(holder, now - waiter.periodMs);
    this.slots.take(holder, waiter, now);
    const used = await this.#notify(waiter, { type: 'released', ticket: waiter.ticket, sent: this.now });
    // A waiter that has no use for a second notice may well have used the first.
    if (used === false && !sentBefore) this.slots.giveBack(holder);
    else this.slots.take(holder, waiter, this.now);
    if (used === null) this.#postpone(waiter);
    else this.#dequeue(waiter);
  }

  async #releaseLease(waiter: Queued, now: number): Promise<void> {
    const sentBefore = this.#held(waiter, now) > 0;
    const used = await this.#notify(waiter, { type: 'granted', ticket: waiter.ticket, ...this.#grant(waiter, now) });
    if (used === false && !sentBefore) this.#leases.settle(holderOf(waiter), [], waiter.periodMs);
    if (used === null) this.#postpone(waiter);
    else this.#dequeue(waiter);
  }

  /** Null when the outcome is unknown. */
  async #notify({ instance }: Waiter, notice: Notice): Promise<boolean | null> {
    const answer = askInstance(this.env, instance, 'notify', notice).then(Boolean, () => null);
    return (await within(this.env.clock, NOTIFY_TIMEOUT_MS, answer)) ?? null;
  }

  /** An unreachable waiter keeps its place for a few tries, and then goes to the back so that others get its slot. */
  #postpone({ instance, ticket, failures }: Queued): void {
    const retryAt = this.now + Math.min(1000 * 2 ** failures, LONGEST_BACKOFF_MS);
    const place = failures + 1 < TRIES_IN_PLACE ? 'seq' : LAST_PLACE;
    const sql = `UPDATE waiters SET seq = ${place}, failures = failures + 1, retryAt = ? WHERE ${THE_WAITER}`;
    this.tables.query(sql, retryAt, instance, ticket);
  }
}
