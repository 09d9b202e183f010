// All that an instance remembers, as plain data. A change to these shapes needs a step in `upgrades`.

import type { LogLevel } from '../../language/definition/schema.ts';
import type { Json, JsonObject } from '../../language/json/json.ts';
import type { Ending, FilledPage } from '../../language/pages/page.ts';
import type { ChildResult, Message, ParentLink, Result, ThrottleRule } from '../effects.ts';
import type { Tape } from '../exchange/tape.ts';
import type { Document, StoredDocument } from '../storage/document.ts';
import type { Activity, Summary, Trigger } from '../views.ts';

/** Runs linked through their `next`, so that a list of any length is two numbers. */
export type Chain = { first: number; last: number } | null;

/** Who may run now: one top-level run, and the runs in the lanes under it. */
export interface Turn {
  root: number;
  call: number;
  ready: number[];
  /** Runs that await an effect, and keep the turn meanwhile: the first few of them. Use `machine.busy`. */
  busy: number[];
  /** How many more there are, which `busy-runs.ts` lists in records of their own. */
  paged?: number;
}

/**
 * The size of one series of log records. Those up to the `seq` in `settled` are never trimmed again: they are the
 * beginning of the log, which is kept, or have been deleted.
 */
export interface Shelf {
  lines: number;
  bytes: number;
  settled: number;
}

export type Doing = [on: Activity, step: string | null];

/** The record that is always in memory, and that every commit writes. */
export interface Core {
  workflow: string;
  version: number | null;
  trigger: Trigger;
  startKey: string | null;
  parent: ParentLink | null;
  /** Set if the instance follows from a test. A test itself is known by its trigger. */
  test?: true;
  created: number;
  updated: number;
  finished: number | null;
  revision: number;
  logLevel: LogLevel;
  retentionMs: number | null;
  /** The last id given out. Calls, runs, keys, messages and files all draw from it. */
  lastId: number;
  /** Calls, runs and keys with an id up to this count as cancelled, so cancelling any number of them is one write. */
  floor: number;
  /** The last few times that the floor rose over unused keys, so that their links can say when. */
  withdrawals?: [after: number, upTo: number, time: number][];
  /** The call that a `move` took to the next workflow. It goes on although its id is under the floor. */
  movedCall: number | null;
  /** Where it was before its first `move`. */
  beganIn?: Pick<Core, 'workflow' | 'version'>;
  turn: Turn | null;
  /** The runs that wait for the turn, and those that have failed and wait for an operator's retry. */
  queue: Chain;
  parked: Chain;
  counts: { runs: number; keys: number; timers: number; files: number };
  /**
   * Letters are numbered as they are posted. Those from `first` up to `next` have no route yet. `segmentBytes` is how
   * much waits for R2.
   */
  outbox: { first: number; next: number; routes: LetterRoute[]; segmentBytes: number };
  /** The copies of files that runs still need. */
  copies: number[];
  /** How many files have been received or saved, if any. */
  wholeFiles?: number;
  /** Set once a file has been deleted. */
  lostFiles?: true;
  /** The `seq` of the log's last line. */
  logSeq: number;
  /** How many lines are in the open record, and the `seq` up to which the shelves have counted the closed ones. */
  log?: { open: number; counted: number; all: Shelf; failures: Shelf };
  /** The ids of keys that were stored before there was a `KeyList`, and are not in it yet. */
  unlistedKeys?: { after: number; last: number };
  /** How many offshoots delayed loops have and, once they were too many, the `trail` of those to stop. See `loops.ts`. */
  forks?: { count: number; stopped?: string[]; reported?: true };
  /** How many instances were started, by this one or under it, by a workflow that runs itself. */
  recursions?: number;
  /** The ids under which runs share the large results in `http`. */
  shared?: Partial<Record<ResultKey, number>>;
  /** For each result in `http`: the last id given out when it came, and its run, or 0 if it failed that run. */
  sources?: Partial<Record<ResultKey, [lastId: number, run: number]>>;
  /** The milliseconds that have gone on each thing up to `updated`, and what it has been doing since. */
  time?: { spent: [...Doing, milliseconds: number][]; doing?: Doing };
  warnings: string[];
  error: JsonObject | null;
  /** Absent until it first fails. */
  failures?: Summary['failures'];
  labels?: Record<string, string>;
  /** The streaming run whose progress is shown. */
  streaming: number | null;
  /** Restarts with work under way since the last progress. */
  recoveries: number;
  /** Whether the parent has been sent the present outcome. */
  reported: boolean;
  /** The `seq` of the parent's last message, by which a repeat is known. */
  heard: number;
  cancelled: boolean;
  /** When it was paused, for as long as it is. */
  paused?: number;
  /** Set in an instance that began when skipping was the default for undefined placeholders. It ends as it would have. */
  skipsUndefined?: true;
  eraseAt: number | null;
  erased: 'replying' | 'silent' | null;
  /** In a tombstone: when the instance was created, and its last summary while the index may not have counted it. */
  began?: number;
  uncounted?: Summary;
  /** Set for as long as it can have put nothing in R2, so that erasing it need not look there. */
  fileless?: true;
  /** The values to mask. */
  secrets: StoredDocument | null;
  data: StoredDocument;
  http: StoredDocument;
  /** All that the steps returned, merged. It is kept only in a child, to be reported to its parent. */
  returned: StoredDocument;
}

/** How many step runs and requests have followed from one call or one row. */
export interface Budget {
  steps: number;
  requests: number;
  /** An `onError` step gets one fresh budget, so that it can handle running out. */
  renewed?: true;
  /** Set once the error handler has been told that it ran out. */
  reported?: true;
  /** While there is a pool with this id, the counts that matter are there. */
  pool?: number;
}

/** A budget that several calls and delays spend from. It is deleted with the last of these `members`. */
export interface Pool extends Budget {
  members: number;
}

/** The row that some work is for. A batch has a `lastRow`, and only a file's row has a `dataRow`. All count from 1. */
export interface RowPlace {
  row: number;
  lastRow?: number;
  dataRow?: number;
}

/** What passes from a call to its delays, and from a delay to the call that it becomes. */
export interface Lineage {
  budget: Budget;
  /** Which steps have set a delay for which targets on the way here, each pair once. */
  trail?: string[];
  /** Set if it is on an offshoot of a loop, and so counts in `Core.forks`. */
  forked?: true;
  row?: RowPlace;
}

export interface Call extends Lineage {
  id: number;
  request: JsonObject;
  depth: number;
  /** Set once a delay under this call has carried a loop on. */
  continued?: true;
  runs: number;
  warnings: number;
  /** False for a delayed step's call, and once the reply has left. */
  awaited: boolean;
  reply: {
    body?: Json;
    /** The id of a file, in place of a body. */
    file?: string;
    status?: number;
    headers: Record<string, string>;
    /** The texts and the ids of the keys in the reply, by name. */
    keys: JsonObject;
    keyIds: Record<string, number>;
  } | null;
  error: JsonObject | null;
  /** Whether `error` is that of a `fail` action. */
  authored?: boolean;
}

/** A step that is to run. */
export interface Target {
  /** Empty for the workflow's first step. */
  step: string;
  payload: Json;
  from?: string;
  /** The name of the key that leads here. */
  via?: string;
  with?: Json;
  error?: JsonObject;
}

export interface RetryPlan {
  on: string[];
  times: number;
  every: number;
  backoff: number;
  proceeds: boolean;
  made: number;
}

/** What a run has asked of the world, kept until it is dealt with so that it can be asked again. */
export interface Pending {
  /** Null while no attempt is under way. */
  token: number | null;
  /** Set if the run awaits the answer to a letter, which the outbox sees to resending. */
  posted?: true;
  exchange?: {
    /** The Idempotency-Key or Message-ID. */
    id: string;
    /** What a message calls it: "POST https://example.com". */
    label: string;
    retry: RetryPlan[];
    answered: boolean;
    /**
     * Set if an older release first sent it, with no default User-Agent on a request and no depth header on an email.
     * A resend must have the same bytes, so it gains neither.
     */
    plainHeaders?: true;
    /** Set if the instance was migrated to a version with other retry rules. The next attempt fills them in. */
    outdatedRules?: true;
    /** Set once a row's request has been answered 429: whether that answer is not to count, and how many have not. */
    refused?: { excused: boolean; excuses: number };
    /** How far this attempt has got, if it is made in slices. */
    progress?: Json;
  };
}

/** When a migration has a pending message filled in anew, this is what the new message takes over from the old one. */
export interface Superseded {
  /** Set if it may have arrived. A message to the same address takes its id, so that the receiver acts on only one. */
  sent?: { id: string; label: string };
  /** The names of its keys that go out again. */
  keys: string[];
}

export interface Stream {
  source: JsonObject;
  /** Where the portion in hand begins, or null past the end, and how many of its rows are taken. */
  cursor: Json;
  taken: number;
  /** One row is read ahead, so that the last is known to be the last. */
  ahead: Json[] | null;
  aheadLine?: number;
  /** Set for JSON, where a row is not cells but the one value that its array holds. */
  values?: true;
  /** Set if the row after `ahead` can't be read. `ahead` is then passed to the step before the step fails. */
  broken?: boolean;
  /** For a written file that may hold secrets: whether the instance has inherited them, or they were too many. */
  secrets?: 'inherited' | 'unlisted';
  bytes: number;
  totalBytes: number;
}

export interface Loop {
  /** How many rows have been begun. */
  rows: number;
  count: number | null;
  start: number;
  record?: Json;
  /** The number in the file of the latest row, as a spreadsheet shows it. */
  line?: number;
  /** Set with `batch`, which makes one pass for so many rows. */
  batchSize?: number;
  /** The batch of the current pass: its number from 1, how many rows it has, and the `line` of the first. */
  batch?: { number: number; rows: number; line?: number };
  /** The next batch, while its rows are taken. It is `cut` short if the row after them can't be read. */
  gathering?: { bytes: number; line?: number; cut?: true };
  /** What saves have put in the current row under titles that the file lacks. */
  added?: JsonObject;
  titles: string[] | null;
  stream: Stream | null;
  /** The current row's budget, once it has spent any. */
  budget: Budget | null;
  unloggedWarnings: number;
  slowdown?: Slowdown;
  /** In a top-level run: the rows of all the `forEach` loops that have begun under it. */
  nestedRows?: number;
}

/** Runs that go one after another under a parent run, such as a row's targets. The lane's current run holds this. */
export interface Lane {
  parent: number;
  /** The runs that are still to come in this lane. */
  rest: Chain;
  budget: Budget;
  depth: number;
  quiet: boolean;
  row?: RowPlace;
  /** Set if its row's step follows from another of that step's rows. It then spends from the budget of the lane above. */
  recursive?: true;
  /** Set for a branch of a `parallel`: its name. It spends from the budget of the run that forked. */
  branch?: string;
}

/** The branches that a run has begun and not yet joined. See `branches.ts`. */
export interface Fork {
  names: string[];
  /** How many have not ended, and the current runs of those that a failure has brought to rest. */
  open: number;
  stuck: number[];
  /** Set once the run has failed in their place. */
  reported?: true;
  recursive?: true;
}

export type Phase = 'begin' | 'fetch' | 'open' | 'row' | 'rowPass' | 'join' | 'lastPass' | 'repeat' | 'failing';

export interface KeyName {
  name: string;
  id: number;
  nonce: string;
}

/** `http` is the latest request's result, and `http.<name>` that of a named one. */
export type ResultKey = `http${string}`;

/** What a row that overlaps others has saved at a `path` of memory. With no `value`, it removed what was there. */
export interface OwnValue {
  path: string[];
  value?: Json;
  /** Set if it was made from what was there before, like a count. */
  isTally?: true;
}

/** What a run keeps beside its memory. Any of it may be large. */
export interface Locals {
  payload: Json;
  key?: Json;
  error?: JsonObject;
  fetched?: JsonObject;
  /** The run's own copies of the results that its step reads, but for those that it shares. */
  [result: ResultKey]: Json | undefined;
  /** The results of the open rows that have ended, the latest under each key. The last pass gets them. */
  rowResults?: JsonObject;
  /** The items of a `forEach`. */
  items?: Json[];
  /** The rows of the current batch, and those taken for the next. */
  batch?: Json[];
  gathered?: Json[];
  tape?: Tape;
  /** What the pending operation has yet to see: its result, or that an operator has asked for a retry. */
  result?: Result | ChildResult | { retried: true };
  /** What is held back until the step, or the current row, ends without failing. */
  stepTargets?: Target[];
  stepKeys?: number[];
  rowTargets?: Target[];
  rowKeys?: number[];
  /** What each branch of the run's fork has returned so far. */
  [branch: `branch.${string}`]: Json | undefined;
  /** In a row's run, what it has saved. In the step's run, the open row that last set each path. See `RowMemory`. */
  own?: OwnValue[];
  setters?: Record<string, number>;
  /** What actions keep for themselves. */
  [slot: `slot.${string}`]: unknown;
}

/** What the target of a throttle has, from when it is first let through until it begins. */
export interface Permit {
  rule: ThrottleRule;
  ticket: number;
  /** It may begin up to this time. Later, it has to ask the throttle again. */
  until: number;
  /** How often it has asked again. */
  asked: number;
  /** Set while it waits for the throttle's minutes. */
  asleep?: true;
}

/** An instance's targets that one throttle has let through, and that have yet to begin. */
export interface Backlog {
  count: number;
  /** One at a time asks again, and the others whose turn has come wait behind it. */
  asker: number | null;
  behind: Chain;
}

/** See `run-line.ts`. */
export interface RunLine {
  first: number | null;
  behind: Chain;
}

/** The runs that wait to begin under one throttle, and the slots that the instance has for them. See `stocks.ts`. */
export interface Stock extends RunLine {
  id: number;
  rule: ThrottleRule;
  /** How many runs have yet to begin. */
  count: number;
  /** Set while the throttle has been asked for a lease. */
  ticket?: number;
  /** `begun` has the time at which each slot was used. */
  lease?: { ticket: number; count: number; until: number; begun: number[] };
  /** How many leases in a row ran out unused, because other steps had the turn. */
  misses: number;
  /** The time of its timer. */
  due?: number;
}

/** How a stream's rows are held back after a 429. See `slowdown.ts`. */
export interface Slowdown extends RunLine {
  until: number;
  /** How many requests may be under way, and how many are. */
  width: number;
  open: number;
  cautiousFrom?: number;
  /** Set while the first in line waits for its timer. */
  asleep?: true;
}

/** One run of a step. Its position is all that there is to resume from: no history is replayed. */
export interface Run {
  id: number;
  step: string;
  from: string | null;
  via?: string;
  call: number;
  root: number;
  next: number | null;
  state: 'ready' | 'busy' | 'waiting' | 'joining' | 'failed';
  phase: Phase;
  /** Where the pass stands: at which condition, and at which of its actions. `action` is -1 until it is checked. */
  entry: number;
  action: number;
  /** A bit for each condition that has not held in this pass. */
  passedOver?: number;
  /** The last id that had been given out when it began. */
  began?: number;
  /** The groups of conditions in which one has held in this pass, so that the others are passed over. */
  taken: string[];
  /** The latest key of each name, for `execKeys` and `execUrls`. */
  keys: KeyName[];
  /** The groups that new keys can join, each with its first key. One that a row opened is closed when the row ends. */
  groups: [name: string, leader: number, perRow: boolean][];
  pending: Pending | null;
  superseded?: Superseded;
  permit?: Permit;
  /** The stock from which it must take a slot before it begins. */
  stock?: number;
  /** While its rows are slowed down: that it waits to send, or how its request went out. */
  slowed?: 'waiting' | 'alone' | 'amongOthers';
  /** The child that a `run` action awaits. */
  child: number | null;
  /** The copy of a file that is being made or read. */
  copy: number | null;
  /** What the latest request keeps among the copies: how far its written files had got, and the reply that it saves. */
  transfers?: { extents?: number; reply?: number };
  loop: Loop | null;
  /** Set if this is only the pass for one row, and the step's run is the parent of its lane. See `open-rows.ts`. */
  isRow?: true;
  /** The failure of the earliest such row, which is for the step's `onError`. */
  rowFailure?: { row: number; failure: NonNullable<Run['failure']> };
  /** The lane that this run is in. */
  lane: Lane | null;
  /** How many lanes are open under this run, and how many may be. */
  openLanes: number;
  concurrency: number;
  /** How many runs under this one are parked by a failure. No new lane opens while there is one. */
  stalled: number;
  fork?: Fork;
  /** In a branch: the current runs of its rows' lanes that a failure has brought to rest. */
  stuck?: number[];
  /** In a top-level run: how many branches are open under steps that have forked into themselves. */
  recursiveBranches?: number;
  /** Set if it was handed the results of requests: by the run before it in its lane, or by the one that opened the lane. */
  follows?: true;
  /** Set in phase `failing`: what went wrong, and the phase that a retry goes back to. */
  failure: { error: JsonObject; phase: Phase; authored?: boolean } | null;
  /** The ids of the large results that it reads without a copy of its own. */
  shared?: Partial<Record<ResultKey, number>>;
  memory: Document;
  locals: Document<Locals>;
}

/** Keys of which only one can be used. The group is stored in the record of its first key, the leader. */
export interface Group {
  members: number[];
  spent: boolean;
  /** Whether any of its keys has left the instance. */
  left: boolean;
}

/** A delayed `execute` is stored as a key that no caller can post. It is used when it is due or its throttle allows. */
export interface Delay extends Lineage {
  /** Null for a throttle. */
  due: number | null;
  payload: Json;
  request: JsonObject;
  depth: number;
  throttle?: ThrottleRule;
  /** Set while it waits for the throttle's minutes, and is not in the throttle's queue. */
  opens?: number;
  /** For a row's throttled target: the lane that stays open for it, so that the rows' join waits for it. */
  lane?: Omit<Lane, 'rest'>;
  /** With `lane`: the results of its row's requests. */
  results?: JsonObject;
}

export interface Key extends KeyName {
  step: string;
  from: string;
  run: number;
  root: number;
  /** Made, but not yet out of the instance or, for a delay, not yet set. */
  held: boolean;
  with?: Json;
  page?: FilledPage;
  expires?: number;
  delay?: Delay;
  groupName?: string;
  leader?: number;
  group?: Group;
}

export interface SpentKey {
  state: 'used' | 'cancelled' | 'expired';
  nonce: string;
  group?: Group;
  use?: { call: number; callId: string; idempotencyKey?: string };
  /** For a key that has a link: when it was spent, why if it was cancelled, and what is still shown of its page. */
  at?: number;
  ending?: Ending;
  page?: FilledPage;
  /** For a throttle's key: the run of its target. */
  run?: number;
}

export interface Child {
  ticket: number;
  instance: string;
  workflow: string;
  run: number;
  ports: Record<string, string>;
  /** The `seq` of its last message, by which a repeat is known. */
  heard: number;
  emitted: boolean;
  /** How it finished, kept for a parent that has failed: by the time of a retry the child may be erased. */
  outcome?: ChildResult;
}

export interface Letter {
  token: number;
  message:
    | Exclude<Message, { type: 'segment' }>
    | { type: 'segment'; destination: string; file: number; upTo: number; bytes: number };
  /** The run that awaits the answer. */
  run?: number;
  /** The place of the next letter on the same route. */
  next?: number;
}

/** The letters for one destination, by their places in the outbox. The first is under way, and has this `token`. */
export interface LetterRoute {
  destination: string;
  token: number;
  first: number;
  last: number;
  /** When sending its first letter began to fail, and whether that has been given up. */
  failingSince?: number;
  halted?: true;
}

export interface WrittenFile {
  id: number;
  destination: string;
  created: number;
  header: { text: string; rows: number } | null;
  footer: { text: string; rows: number } | null;
  rows: number;
  /** The size of the lines, without header and footer. */
  bytes: number;
  segments: number[];
  /** Lines not yet in R2 are in the chunks from `first` up to `next`. Those before `open` are in the outbox too. */
  chunks: { first: number; open: number; next: number; openBytes: number };
}

/** A file that came with a call, or a reply that was saved. A saved one is the copy that has its `id`. */
export interface WholeFile {
  id: number;
  /** The upload that holds the bytes of a received file. */
  upload?: string;
  name: string;
  type: string;
  size: number;
  created: number;
  sealed: boolean;
  /** Set for the reply to a `sensitive` request, all of which is secret. */
  sensitive?: boolean;
}
