// Drives one instance's engine in its Durable Object: advance, commit, and only then act.
//
// Other events arrive during every await here. That is safe because each touches the engine synchronously and is
// committed before it is answered, and the platform's output gate holds every request and reply until the commits
// before it are on disk.

import type { Effect, Result } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import type { RunnableVersion } from '../engine/ports.ts';
import type { Core } from '../engine/state/state.ts';
import type { Reply, Start } from '../engine/views.ts';
import { MINUTE_MS } from '../language/time/periods.ts';
import { Nap, wait, within } from '../platform/clock.ts';
import type { Env } from '../platform/env.ts';
import { wasRejected } from '../platform/objects.ts';
import type { ObjectState } from '../platform/stored-object.ts';
import { MailSessions } from '../services/email/sessions.ts';
import { Downloads } from '../services/files/downloads.ts';
import { RowReader } from '../services/files/reader.ts';
import { Alarm, NEVER, SOON_MS, WATCHDOG_MS } from './alarm.ts';
import { Allowance } from './allowance.ts';
import type { Performer } from './effects.ts';
import { Launcher } from './launcher.ts';
import { Mirror } from './mirror.ts';
import { loadContext } from './ports.ts';
import type { SqlRows } from './sql-rows.ts';
import { TOMBSTONE_MS, tombstoneEnd } from './tombstone.ts';

/** While senders have more to report, results gather for this long, so that they share a commit. */
const GATHER_MS = 2;
const LONGEST_PAUSE_MS = 10 * MINUTE_MS;
/** About a quarter of an hour of trying. The engine decides how long a letter of the outbox is tried. */
const MOST_FAULTS = 100;
/** A letter's first few faults are not worth a commit. */
const PASSING_FAULTS = 8;
const STORAGE_DOWN = {
  code: 'storage_unavailable',
  message: 'Storage stayed out of reach. Retry the instance later.',
} as const;

interface Waiter {
  call: number;
  resolve(reply: Reply): void;
  reject(error: unknown): void;
}

/** A context, and the version that it is for. */
export type Loaded = RunnableVersion & Pick<Core, 'workflow' | 'version'>;

export class Driver {
  /** Set once anything has thrown: what is in memory may then be ahead of what is stored. */
  broken = false;
  readonly mirror: Mirror;
  private readonly alarm: Alarm;
  private readonly performer: Performer;
  private readonly waiters = new Set<Waiter>();
  private allowance: Allowance;
  private readonly launcher: Launcher;
  private readonly faults = new Map<number, number>();
  private pumping: Promise<void> | null = null;
  private readonly nap = new Nap();
  /** Keeps the alarm's handler from returning while it has work and an allowance for it. */
  private readonly ringing = new Nap();
  private draft: Start['draft'];

  /** `interrupted`: the engine was opened with work under way, so an earlier life ended in the middle of it. */
  constructor(
    private readonly state: ObjectState,
    private readonly env: Env,
    private readonly rows: SqlRows,
    readonly engine: Engine,
    private interrupted: boolean,
  ) {
    const instance = state.id.toString();
    this.alarm = new Alarm(state, env, { dueAt: engine.dueAt, updated: engine.core.updated });
    this.performer = {
      env,
      instance,
      origin: '',
      reader: new RowReader(env),
      downloads: new Downloads(),
      mail: new MailSessions(),
      copying: new Map(),
    };
    this.allowance = new Allowance(env);
    this.launcher = new Launcher(
      this.performer,
      () => state.storage.sync(),
      (...launched) => this.follow(...launched),
      () => this.nap.end(),
    );
    const busy = (): boolean => engine.working || this.launcher.busy;
    this.mirror = new Mirror(
      env,
      instance,
      engine,
      busy,
      () => this.rest(),
      (event) => this.apply(event),
    );
  }

  /** Null while the catalog is out of reach, which parks the work until the watchdog. */
  async load(): Promise<Loaded | null> {
    const { engine } = this;
    const { workflow, version, erased } = engine.core;
    if (erased) return null;
    this.draft = version === null ? (this.draft ?? engine.draft() ?? undefined) : undefined;
    try {
      const context = await loadContext(this.env, { workflow, version, draft: this.draft });
      return { ...context, workflow, version };
    } catch (error) {
      console.warn('The catalog is out of reach; the instance waits for it.', error);
      return null;
    }
  }

  /** Applies an event and, given a context, the steps that follow from it, in one commit. */
  apply<Value>(event: (engine: Engine) => Value, loaded: Loaded | null = null): Value {
    if (!this.pumping) this.allowance = new Allowance(this.env);
    const value = this.guarded(() => {
      this.engine.tick();
      const outcome = event(this.engine);
      this.advance(loaded);
      this.commit();
      return outcome;
    });
    void this.pump();
    return value;
  }

  /** Gives `look` the instance as of now, with nothing in it that is not stored. */
  read<Value>(look: (engine: Engine) => Value): Value {
    this.apply(() => null);
    return look(this.engine);
  }

  /** Undefined if the call has no reply in time. */
  replyTo(call: number, waitMs: number): Promise<Reply | undefined> {
    const reply = this.engine.replyTo(call);
    if (reply || waitMs <= 0) return Promise.resolve(reply);
    let waiter: Waiter;
    const replied = new Promise<Reply>((resolve, reject) => {
      waiter = { call, resolve, reject };
      this.waiters.add(waiter);
    });
    return within(this.env.clock, waitMs, replied).finally(() => this.waiters.delete(waiter));
  }

  /** Resolves once no sender can begin a request that has been withdrawn. */
  stopped(): Promise<void> {
    return this.launcher.senders.stopped();
  }

  /** An alarm that has only to erase the instance, or to forget it, stores no other unless something is left over. */
  async ring(): Promise<void> {
    const { core, working } = this.engine;
    if (working || (core.erased ? tombstoneEnd(core) : (core.eraseAt ?? NEVER)) > this.now) return this.attend();
    this.alarm.hold();
    try {
      await this.mirror.confirm();
      await this.attend();
    } finally {
      this.alarm.release(!this.forgettable);
    }
  }

  /** Whatever the alarm was for, all that may have been left undone is done. */
  private async attend(): Promise<void> {
    this.alarm.rang();
    // Set first: the platform gives up on an alarm that has failed six times.
    this.alarm.ringBy(this.now + WATCHDOG_MS);
    this.allowance = new Allowance(this.env);
    this.mirror.behind = true;
    const rung = this.ringing.take(this.env.clock, this.allowance.until - this.now);
    void this.pump(true).then(this.ringing.end);
    await rung;
    // The next alarm can't ring until this one ends, so work that is left must not wait for the index.
    if (this.allowance.spent) return;
    await this.mirror.catchUp();
    this.rest();
  }

  /** Whether all that is left is a tombstone that nobody needs. */
  get forgettable(): boolean {
    const { core, working } = this.engine;
    return core.erased !== null && !working && !this.mirror.behind && tombstoneEnd(core) <= this.now;
  }

  private guarded<Value>(work: () => Value): Value {
    if (this.broken) throw new Error('The instance was reset. Nothing of this call was stored.');
    try {
      return work();
    } catch (error) {
      throw this.break(error);
    }
  }

  /** The same as a crash: the next event or the watchdog opens the stored state afresh. Gives what callers get. */
  private break(cause: unknown): Error {
    if (!this.broken) console.error('An instance was reset after a fault.', cause);
    this.broken = true;
    // Even a Failure is a fault of ours by the time it gets here, and is not the caller's to mend.
    const error = new Error('The instance was reset.', { cause });
    for (const waiter of this.waiters) waiter.reject(error);
    // The next driver issues them again, and could not stop these.
    this.launcher.withdraw();
    return error;
  }

  private advance(loaded: Loaded | null): void {
    const { engine } = this;
    const current = loaded?.workflow === engine.core.workflow && loaded.version === engine.core.version;
    if (!current || this.interrupted || !engine.runnable) return;
    this.performer.origin = loaded.origin;
    this.allowance.burn(engine.advance(loaded, this.env.sizes?.fuel));
  }

  private commit(): void {
    const { engine } = this;
    const { transaction, effects, withdrawn, events } = engine.commit();
    if (transaction) {
      this.rows.apply(transaction);
      this.mirror.behind = true;
      // An erased instance that has only its row in the index left to remove needs no watchdog. The alarm that will
      // delete its tombstone is soon enough.
      const idle = engine.core.erased && engine.core.fileless && !engine.working;
      this.alarm.ringBy(Math.min(this.now + (idle ? TOMBSTONE_MS : WATCHDOG_MS), this.nextAlarm()));
    }
    for (const event of events) this.env.observe?.(event);
    for (const { call, resolve } of this.waiters) {
      const reply = engine.replyTo(call);
      if (reply) resolve(reply);
    }
    if (withdrawn.length > 0) this.launcher.withdraw(new Set(withdrawn));
    // Held here, they would keep a paused instance awake. The engine issues them again when it resumes.
    if (engine.status === 'paused') for (const token of this.launcher.takeBack()) engine.abandon(token);
    this.launcher.launch(effects, this.allowance);
    void this.mirror.catchUp();
  }

  /** Gives the engine the effect's result or, after a fault, has it issued again. */
  private async follow(effect: Effect, work: Promise<Result>, isWithdrawn: () => boolean): Promise<void> {
    const { engine, faults } = this;
    const { token } = effect;
    let settle = (): void => engine.abandon(token);
    try {
      const result = await work;
      faults.delete(token);
      settle = () => engine.settle(token, result);
    } catch (error) {
      if (!isWithdrawn()) {
        console.warn(`An effect (${effect.type}) met a fault and will be tried again.`, error);
        const count = (faults.get(token) ?? 0) + 1;
        faults.set(token, count);
        if (count > PASSING_FAULTS)
          settle = () => engine.abandon(token, wasRejected(error) ? 'rejected' : 'unreachable');
        if (count >= MOST_FAULTS && !('seq' in effect)) settle = () => engine.settle(token, { failed: STORAGE_DOWN });
        else await wait(this.env.clock, Math.min(100 * 2 ** count, WATCHDOG_MS));
      }
    }
    try {
      this.guarded(settle);
    } catch {
      // `guarded` has reported it.
    }
  }

  private get now(): number {
    return this.env.clock.now();
  }

  private get wakeAt(): number {
    return Math.min(this.engine.dueAt ?? NEVER, this.engine.core.eraseAt ?? NEVER);
  }

  /** One loop at a time takes the work forward. It never rejects. */
  private pump(always = false): Promise<void> {
    this.nap.end();
    const wanted = always || this.engine.working || this.wakeAt - this.now < SOON_MS;
    if (this.pumping || this.broken) return this.pumping ?? Promise.resolve();
    if (!wanted) return this.alarm.announce(this.engine.dueAt);
    this.pumping = this.work().catch((error) => void this.break(error));
    return this.pumping;
  }

  private async work(): Promise<void> {
    const { engine } = this;
    // Lets `pump` note this loop before it can end.
    await null;
    // What sets steps going reaches the disk before they run. If they crash, the next life then counts a recovery.
    this.guarded(() => {
      engine.tick();
      this.commit();
    });
    await this.state.storage.sync();
    for (let parked = false; ; ) {
      this.guarded(() => engine.tick());
      const wanted = (engine.runnable || this.interrupted) && !this.allowance.spent;
      const loaded = wanted ? await this.load() : null;
      parked = wanted && !loaded;
      if (loaded && this.interrupted) await this.recover();
      this.guarded(() => {
        this.advance(loaded);
        this.commit();
      });
      const able = !parked && !this.allowance.spent;
      const untilDue = this.wakeAt - this.now;
      if (this.allowance.spent) this.handOver();
      // Between slices, other events get their turn.
      if (able && engine.runnable) await wait(this.env.clock, 0);
      else if (this.launcher.busy || (able && untilDue < SOON_MS)) {
        await this.nap.take(this.env.clock, Math.min(untilDue, WATCHDOG_MS));
        if (this.launcher.senders.busy) await wait(this.env.clock, GATHER_MS);
      } else break;
    }
    this.pumping = null;
    if (this.allowance.spent) this.handOver();
    else this.rest();
    await this.alarm.announce(engine.dueAt);
  }

  /** Leaves the work to a new alarm. Effects under way need not end first: they belong to the object, not to one alarm. */
  private handOver(): void {
    this.alarm.ringBy(this.now);
    this.ringing.end();
  }

  private async recover(): Promise<void> {
    this.guarded(() => {
      this.engine.recover();
      this.commit();
    });
    await this.state.storage.sync();
    this.interrupted = false;
  }

  private nextAlarm(): number {
    const { core, dueAt } = this.engine;
    if (core.erased) return tombstoneEnd(core);
    return Math.min(dueAt === null ? NEVER : this.alarm.timeFor(dueAt), core.eraseAt ?? NEVER);
  }

  /** With no work left, the watchdog gives way to the next timer, or to nothing. */
  private rest(): void {
    const { engine, mirror } = this;
    if (this.broken || this.pumping || engine.working) return;
    let time = this.nextAlarm();
    if (mirror.behind) {
      // The longer the index has been failing, the longer the pause. That needs no count to be stored.
      const pause = Math.min(this.now - engine.core.updated, LONGEST_PAUSE_MS);
      if (pause < WATCHDOG_MS) return;
      time = Math.min(engine.core.erased ? NEVER : time, this.now + pause);
    }
    this.alarm.ringAt(time === NEVER ? null : time);
  }
}
