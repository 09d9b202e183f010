// The engine: a synchronous state machine for one instance, which does no I/O.
//
// A host tells it what has come in, calls `advance` to run a slice of steps in memory, and then `commit`, which gives one
// transaction and the effects that may start once it is stored. To recover from a crash, open a new Engine on the
// stored rows: it asks again for whatever had no result. If a method throws, the Engine must be thrown away.

import { parseJson, stringifyJson } from '../language/json/json.ts';
import { DAY_MS } from '../language/time/periods.ts';
import type { Effect, Notice, Result } from './effects.ts';
import type { InstanceEvent } from './events.ts';
import { deleteWholeFile, takeReceived, wholeManifestOf } from './files/whole-files.ts';
import { deleteFile, flushLines, isOrphan, manifestOf, segmentOf } from './files/written-files.ts';
import { IssuedEffects } from './issued-effects.ts';
import { liveKey, settleKey } from './keys/keys.ts';
import { showLink } from './keys/links.ts';
import type { Migration } from './migration/migration.ts';
import type { Ports, RunnableVersion } from './ports.ts';
import { createCall, replyTo } from './scheduling/calls.ts';
import { acceptKey, hear, keyFailed, settleTimers, takeResult } from './scheduling/inputs.ts';
import { isHalted } from './scheduling/outbox.ts';
import { awaitedEffect, failCrashed, isRunnable, READ_CHARS, runSlice } from './scheduling/slice.ts';
import { createRun, enqueue, liveRun } from './scheduling/turns.ts';
import { noteUndelivered, type Undelivered } from './scheduling/undeliverable.ts';
import { pickFields, type ShortValue } from './state/fields.ts';
import { cancel, countFailure, erase, isMidStep, newCore, noteOutcome, statusOf } from './state/lifecycle.ts';
import { Machine } from './state/machine.ts';
import { pause, resume } from './state/pausing.ts';
import { addReceipt, receiptsIn } from './state/receipts.ts';
import { showInstance, showKeys, summarise } from './state/show.ts';
import type { Core } from './state/state.ts';
import { noteTime } from './state/time-spent.ts';
import { retryFailed } from './steps/failures.ts';
import { Program } from './steps/program.ts';
import { Records } from './storage/records.ts';
import type { Rows, Transaction } from './storage/rows.ts';
import type {
  FileManifest,
  InstanceView,
  KeyAnswer,
  KeyUse,
  KeyView,
  LinkView,
  LogLine,
  Page,
  Reply,
  Start,
  Status,
  Summary,
  WholeManifest,
} from './views.ts';

export { FIRST_CALL } from './state/lifecycle.ts';

/** One slice: about a tenth of a second at most. */
const FUEL = 50_000;
const MOST_RECOVERIES = 5;
/** After this many restarts in a row, slices are tiny for a while, so that the run which crashes is the one to fail. */
const CAREFUL_AFTER = 3;
const CAREFUL_SLICES = 1000;

export interface Commit {
  transaction: Transaction | null;
  effects: Effect[];
  /** The tokens of earlier effects that are no longer awaited. What they have yet to send must not leave. */
  withdrawn: number[];
  /** What happened since the last commit, whatever the log level. Empty unless `Ports.wantsEvents` is set. */
  events: InstanceEvent[];
}

export class Engine {
  /** The revision that the index is known to have. The host sets it. */
  listed: number | undefined;
  private machine: Machine;
  private changed = false;
  private readonly issued = new IssuedEffects();
  private carefulSlices = 0;
  /** The floor as it was when effects were last withdrawn. */
  private withdrawnTo = 0;
  /** Kept, so that a large first payload is not read again for each summary. */
  private fields: ShortValue[] | undefined;

  private constructor(
    private readonly records: Records,
    private readonly ports: Ports,
    core: Core,
  ) {
    this.machine = new Machine(records, ports, core);
  }

  /** Null if no instance has been started on these rows. */
  static open(rows: Rows, ports: Ports): Engine | null {
    const records = new Records(rows, ports);
    const text = records.get('core');
    if (text === undefined) return null;
    const core = parseJson(text) as unknown as Core;
    // Release 0.1.0 did not count failures. This one is dated at the last update, which is the time that the index has
    // for it.
    if (core.error) countFailure(core, core.updated);
    return new Engine(records, ports, core);
  }

  /** The call that starts the instance has the id `FIRST_CALL`. */
  static start(rows: Rows, ports: Ports, start: Start, callId: string, loaded: RunnableVersion): Engine {
    const core = newCore(start, loaded.definition.logLevel ?? 'light', ports.now());
    core.fileless = true;
    const engine = new Engine(new Records(rows, ports), ports, core);
    const { machine, records } = engine;
    const { draft, ...call } = start;
    records.put('start', stringifyJson({ ...call, callId }));
    if (draft) records.put('draft', stringifyJson(draft));
    machine.secrets.inherit(start.secrets);
    engine.adopt(loaded);
    const version = start.version === null ? 'the draft' : `version ${start.version}`;
    machine.log.note('instance_started', null, `Instance started, on ${version}.`);
    enqueue(machine, createRun(machine, { step: '', payload: start.payload }, createCall(machine, start, true).id));
    takeReceived(machine, start.files);
    engine.fields = pickFields(start.payload);
    engine.changed = true;
    return engine;
  }

  get core(): Readonly<Core> {
    return this.machine.core;
  }

  get status(): Status {
    return statusOf(this.core);
  }

  /** Whether there is a failure to retry, which a paused instance may have too. */
  get failed(): boolean {
    return this.core.parked !== null || isHalted(this.core);
  }

  get midStep(): boolean {
    return isMidStep(this.machine);
  }

  /** Whether `advance`, and the commit after it, have something to do. */
  get runnable(): boolean {
    const { machine } = this;
    return isRunnable(machine) || machine.outbox.canSort || this.upgrading || this.mayIssue;
  }

  /** Whether there is work that must go on by itself after a crash. */
  get working(): boolean {
    return this.stepping || this.machine.outbox.busy || this.upgrading;
  }

  /** Whether steps are at work or queued. In a paused instance, only those count whose effect has been issued. */
  get stepping(): boolean {
    const { core } = this;
    if (core.paused !== undefined && this.machine.busy.count === this.machine.busy.unissued.size) return false;
    return (core.turn !== null || core.queue !== null) && !isHalted(core);
  }

  /** Whether keys or a log that an older release stored are still being gone through. Each commit does some. */
  get upgrading(): boolean {
    return this.machine.keyList.behind || this.machine.log.store.behind;
  }

  /** Whether nothing has changed since the last commit. */
  get stored(): boolean {
    return !this.changed;
  }

  /** The earliest timer. */
  get dueAt(): number | null {
    return this.machine.timers.next;
  }

  /** Settles what is due. A host calls it on waking, and before it shows the instance. */
  tick(): void {
    const { eraseAt } = this.core;
    // Not while changes are unstored: the caller of a discarded instance gets its reply first.
    if (eraseAt !== null && eraseAt <= this.ports.now() && !this.changed) this.erase('replying');
    else this.note(settleTimers(this.machine));
  }

  acceptKey({ id, nonce }: { id: number; nonce: string }, use: KeyUse): KeyAnswer {
    if (this.core.erased) return keyFailed('not_found');
    const { lastId, counts } = this.core;
    const { keys } = counts;
    const answer = acceptKey(this.machine, id, nonce, use);
    this.note(this.core.lastId !== lastId || counts.keys !== keys);
    return answer;
  }

  /** Like a post, this first settles what is due of the key's group, so that no form is shown which would be refused. */
  link({ id, nonce }: { id: number; nonce: string }): LinkView | null {
    const { machine } = this;
    const key = liveKey(machine, id);
    if (key) settleKey(machine, key);
    this.note(key !== undefined && !liveKey(machine, id));
    return showLink(machine, id, nonce);
  }

  hear(notice: Notice): boolean {
    if (this.core.erased) return false;
    const { lastId } = this.core;
    const taken = hear(this.machine, notice);
    // A target that hands its throttle's slot back is queued all the same.
    this.note(taken || this.core.lastId !== lastId || (notice.type === 'released' && this.core.finished === null));
    return taken;
  }

  settle(token: number, result: Result): void {
    this.note(takeResult(this.machine, token, result, this.issued.retire(token)));
  }

  /** The effect met a fault. It is issued again if it is still awaited. `why` is given once a letter keeps failing. */
  abandon(token: number, why?: Undelivered): void {
    const run = liveRun(this.machine, this.issued.retire(token) ?? 0);
    if (run?.pending?.token === token) this.machine.busy.unissued.add(run.id);
    if (why) this.note(noteUndelivered(this.machine, token, why));
  }

  retry(): boolean {
    return this.note(retryFailed(this.machine));
  }

  cancel(): boolean {
    return this.note(cancel(this.machine));
  }

  pause(): boolean {
    return this.note(pause(this.machine));
  }

  resume(): boolean {
    return this.note(resume(this.machine));
  }

  /** Reads ahead for `migrate`, a slice at a time. Whether there is more to read. */
  prepare(migration: Migration): boolean {
    return migration.prepare(this.machine);
  }

  /** Gives the reason if it can't be done. */
  migrate(migration: Migration): string | undefined {
    const { from, to } = migration;
    const refusal = migration.carryOut(this.machine);
    if (refusal) return refusal;
    this.adopt(to);
    this.machine.log.note('instance_migrated', null, `Migrated from version ${from.version} to version ${to.version}.`);
    this.changed = true;
    return undefined;
  }

  /** The receipts of the latest operations that came with an idempotency key. */
  get receipts(): string[] {
    return receiptsIn(this.records);
  }

  addReceipt(receipt: string): void {
    addReceipt(this.records, receipt);
  }

  /** 'replying' keeps the start's reply, for a caller who sends the same start key again. */
  erase(manner: 'replying' | 'silent'): void {
    const listed = !this.changed && this.core.finished !== null && this.listed === this.core.revision;
    this.machine = erase(this.machine, manner, listed);
    this.fields = undefined;
    this.withdrawnTo = 0;
    // What has not been handed to the host by now must never leave.
    this.issued.takeFresh();
    this.changed = true;
  }

  /** The index has counted the erased instance. This is stored before its row goes, so that it is not counted again. */
  noteCounted(): void {
    delete this.machine.core.uncounted;
    this.changed = true;
  }

  deleteFile(file: number | string): boolean {
    const { machine } = this;
    const deleted = deleteWholeFile(machine, file) || (typeof file === 'number' && deleteFile(machine, file));
    if (deleted) machine.core.lostFiles = true;
    return this.note(deleted);
  }

  /** Counts a restart that found steps under way. The host stores this before it advances, or a crash would undo it. */
  recover(): void {
    const { core } = this.machine;
    if (!this.stepping) return;
    if (++core.recoveries >= CAREFUL_AFTER) this.carefulSlices = CAREFUL_SLICES;
    this.changed = true;
  }

  /**
   * Runs one slice, and gives the fuel that it used. `loaded` must be that of `core.workflow` and `core.version`,
   * which a `move` changes.
   */
  advance(loaded: RunnableVersion, fuel = FUEL): number {
    const { machine } = this;
    const given = this.carefulSlices-- > 0 ? 1 : fuel;
    machine.fuel = given;
    this.adopt(loaded);
    if (machine.core.recoveries >= MOST_RECOVERIES && machine.core.paused === undefined) failCrashed(machine);
    if (isRunnable(machine)) {
      runSlice(machine);
      machine.core.recoveries = 0;
      this.changed = true;
    }
    // If the slice ended in a `move`, the definition is out of date. No run is busy then, so it is not used here.
    const full = this.records.charsRead + READ_CHARS;
    for (const run of machine.busy.unissued) {
      // Only a commit lets go of the runs that were read.
      if (!this.mayIssue || this.note(this.records.charsRead > full)) break;
      machine.busy.unissued.delete(run);
      const effect = awaitedEffect(machine, run);
      if (effect) this.issued.add(effect, run);
    }
    return given - machine.fuel;
  }

  commit(): Commit {
    const { machine, records } = this;
    const { core, outbox } = machine;
    if (this.changed || outbox.canSort) {
      noteOutcome(machine);
      const now = this.ports.now();
      noteTime(machine, now);
      flushLines(machine);
      if (core.copies.length > 0 || core.counts.files > 0 || core.wholeFiles) delete core.fileless;
      outbox.sort();
      machine.flush();
      core.revision++;
      core.updated = now;
      records.put('core', stringifyJson(core));
      this.changed = false;
    } else if (this.upgrading) {
      // Nothing has happened to the instance, so it does not count as updated.
      machine.flush();
      records.put('core', stringifyJson(core));
    }
    for (const { token, first } of outbox.sendable) {
      if (this.issued.has(token)) continue;
      const letter = outbox.letters.get(first);
      const { message } = letter;
      if (message.type === 'segment' && isOrphan(machine, message)) {
        this.settle(token, null);
        return this.commit();
      }
      if (message.type === 'keystore')
        this.issued.add({ token, seq: token, ...message, following: outbox.commandsBehind(letter) });
      else
        this.issued.add({ token, seq: token, ...(message.type === 'segment' ? segmentOf(machine, message) : message) });
    }
    const events = machine.log.events.splice(0);
    const withdrawn = this.withdraw();
    return {
      transaction: records.takeTransaction(core.counts.runs),
      effects: this.issued.takeFresh(),
      withdrawn,
      events,
    };
  }

  // What follows only reads. A host commits before it lets any of it out.

  /** Undefined while the call's steps are at work. */
  replyTo(call: number): Reply | undefined {
    return replyTo(this.machine, call);
  }

  /** Null once erased. */
  firstCall(): (Start & { callId: string }) | null {
    return parseJson(this.records.get('start') ?? 'null') as unknown as (Start & { callId: string }) | null;
  }

  /** What a test runs in place of a version. */
  draft(): NonNullable<Start['draft']> | null {
    const text = this.core.version === null ? this.records.get('draft') : undefined;
    return parseJson(text ?? 'null') as unknown as NonNullable<Start['draft']> | null;
  }

  view(): InstanceView {
    return showInstance(this.machine, this.firstCall());
  }

  summary(): Summary {
    this.fields ??= pickFields(this.firstCall()?.payload ?? null);
    return summarise(this.machine, this.fields);
  }

  keys(cursor: string | null, limit: number): Page<KeyView> {
    return showKeys(this.machine, cursor, limit);
  }

  logs(after: number, limit: number): Page<LogLine> {
    return this.machine.log.store.read(after, limit);
  }

  /** `file` is the number of a file that was written or saved, or the id of one that was received. */
  file(file: number | string): FileManifest | WholeManifest | null {
    return wholeManifestOf(this.machine, file) ?? (typeof file === 'number' ? manifestOf(this.machine, file) : null);
  }

  private adopt(loaded: RunnableVersion): void {
    const { machine } = this;
    const { logLevel = 'light', retentionDays } = loaded.definition;
    machine.loaded = loaded;
    machine.program = Program.of(loaded.definition);
    machine.core.logLevel = logLevel;
    machine.core.retentionMs = retentionDays === undefined ? null : Math.ceil(retentionDays * DAY_MS);
    machine.secrets.addVault(loaded.credentials);
  }

  /** Forgets the effects under the floor, but for the letters that must still leave, and gives their tokens. */
  private withdraw(): number[] {
    const { floor } = this.core;
    // A cancel calls off letters that an `end` had kept, though the floor may stay where it is.
    if (floor === 0 || (floor === this.withdrawnTo && !this.core.cancelled)) return [];
    this.withdrawnTo = floor;
    const kept = this.machine.outbox.sendable.map(({ token }) => token);
    return this.issued.withdraw(floor, kept);
  }

  private get mayIssue(): boolean {
    return this.core.paused === undefined && this.machine.busy.unissued.size > 0 && this.issued.hasRoom;
  }

  private note(changed: boolean): boolean {
    this.changed ||= changed;
    return changed;
  }
}
