import { Failure } from '../../language/failure.ts';
import { exceedsNesting, type Json, mapLeaves, parseJson, stringifyJson, walk } from '../../language/json/json.ts';
import { LIMITS } from '../../language/limits.ts';
import { BYTES_PER_FUEL } from '../../language/template/fuel.ts';
import type { ChildResult, Portion, Result } from '../effects.ts';
import { FileTable } from '../files/file-table.ts';
import { KeyList } from '../keys/key-list.ts';
import type { Ports, RunnableVersion } from '../ports.ts';
import type { RowMemory } from '../rows/row-memory.ts';
import { BusyRuns } from '../scheduling/busy-runs.ts';
import { Outbox } from '../scheduling/outbox.ts';
import { Timers } from '../scheduling/timers.ts';
import { Secrets } from '../secrets/secrets.ts';
import type { Program } from '../steps/program.ts';
import { StepScope } from '../steps/scope.ts';
import { SharedResults } from '../steps/shared-results.ts';
import { Document, type StoredDocument } from '../storage/document.ts';
import type { Records } from '../storage/records.ts';
import { sizeOf } from '../storage/size.ts';
import { type Codec, Table } from '../storage/table.ts';
import type { Reply } from '../views.ts';
import { Log } from './log.ts';
import { Path } from './path.ts';
import type { Backlog, Call, Child, Core, Key, Locals, Pool, Run, SpentKey, Stock, WholeFile } from './state.ts';

/** In V8 a cell's text points into the text of its whole portion. Unless it is copied, saving it keeps the portion alive. */
function detach(leaf: Json): Json {
  return typeof leaf === 'string' && leaf.length > 12 ? `${leaf} `.slice(0, -1) : leaf;
}

function runCodec(records: Records): Codec<Run> {
  return {
    encode: (run) =>
      stringifyJson({
        ...run,
        memory: run.memory.store(records, `${run.id}m`),
        locals: run.locals.store(records, `${run.id}l`),
      }),
    decode: (text) => {
      const run = parseJson(text) as unknown as Omit<Run, 'memory' | 'locals'> &
        Record<'memory' | 'locals', StoredDocument>;
      const memory = Document.load(records, `${run.id}m`, run.memory);
      return { ...run, memory, locals: Document.load<Locals>(records, `${run.id}l`, run.locals) };
    },
    charsApart: (run) => run.memory.charsApart + run.locals.charsApart,
    isOneOfMany: (run) => run.isRow === true,
  };
}

/** One instance's state in memory, which the rest of the engine's functions work on. */
export class Machine {
  readonly runs: Table<Run>;
  readonly busy: BusyRuns;
  readonly calls: Table<Call>;
  readonly pools: Table<Pool>;
  readonly replies: Table<Reply>;
  readonly keys: Table<Key>;
  readonly keyList: KeyList;
  readonly spentKeys: Table<SpentKey>;
  readonly children: Table<Child>;
  readonly pastChildren: Table<Pick<Child, 'instance' | 'workflow'>>;
  readonly files: FileTable;
  readonly wholeFiles: Table<WholeFile>;
  readonly backlogs: Table<Backlog>;
  readonly stocks: Table<Stock>;
  /** The stock that each question to a throttle was for. */
  readonly tickets: Table<{ stock: number }>;
  readonly outbox: Outbox;
  readonly timers: Timers;
  readonly secrets: Secrets;
  readonly sharedResults: SharedResults;
  readonly log: Log;
  readonly path: Path;
  readonly scope = new StepScope(this);

  /** Set by `Engine.advance`, the only place where steps run. */
  program!: Program;
  loaded!: RunnableVersion;
  /** What is left of this slice. Counted, because in production the clock stands still between I/O. */
  fuel = 0;
  /** Set while a row that overlaps others is running. */
  rowMemory: RowMemory | undefined;
  /** The rows in hand, by run. They are never stored, since they can be read again. */
  readonly portions = new Map<number, Portion>();
  /** Results that their runs have yet to see. The next commit stores those that are still here. */
  readonly results = new Map<number, Result | ChildResult>();
  /** The lines written since the last commit, by file. */
  readonly lines = new Map<string, string[]>();

  private readonly documents: Partial<Record<'data' | 'http' | 'returned', Document>> = {};

  constructor(
    readonly records: Records,
    readonly ports: Ports,
    readonly core: Core,
  ) {
    this.runs = new Table(records, 'run', runCodec(records));
    this.busy = new BusyRuns(this);
    this.calls = new Table(records, 'call');
    this.pools = new Table(records, 'pool');
    this.replies = new Table(records, 'reply');
    this.keys = new Table(records, 'key');
    this.keyList = new KeyList(records, core);
    this.spentKeys = new Table(records, 'spent');
    this.children = new Table(records, 'child');
    this.pastChildren = new Table(records, 'pastChild');
    this.files = new FileTable(records);
    this.wholeFiles = new Table(records, 'whole');
    this.backlogs = new Table(records, 'backlog');
    this.stocks = new Table(records, 'stock');
    this.tickets = new Table(records, 'ticket');
    this.outbox = new Outbox(records, core);
    this.timers = new Timers(records, core);
    this.secrets = new Secrets(core, records, ports);
    this.sharedResults = new SharedResults(this);
    this.log = new Log(this);
    this.path = new Path(records);
  }

  get data(): Document {
    return this.documents.data ?? this.document('data');
  }

  /** The latest result is under `http`, and a named one under `http.<name>` too. */
  get http(): Document {
    return this.documents.http ?? this.document('http');
  }

  get returned(): Document {
    return this.document('returned');
  }

  /** Whether this is a test of a draft, or follows from one. It then leaves live lists and throttles alone. */
  get testing(): boolean {
    return this.core.trigger === 'test' || this.core.test === true;
  }

  newId(): number {
    return ++this.core.lastId;
  }

  /** A copy of what a template gave, which may share parts with the stores, checked against the limits. */
  keep(value: Json, what: string, limit: number = LIMITS.dataBytes, levelsAbove = 0): Json {
    if (typeof value === 'number') return value;
    const size = sizeOf(value, limit);
    if (size > limit) throw new Failure('limit_exceeded', `${what} is over ${limit / 1024 / 1024} MiB.`);
    this.spend(size);
    if (exceedsNesting(value, LIMITS.nesting - levelsAbove)) {
      throw new Failure('limit_exceeded', `${what} is nested more than ${LIMITS.nesting} levels deep.`);
    }
    return mapLeaves(value, detach);
  }

  /** Charges for work that is about as much as copying so many bytes. */
  spend(bytes: number): void {
    this.fuel -= bytes / BYTES_PER_FUEL;
  }

  /** Runs nothing more until the host has committed. */
  endSlice(): void {
    this.fuel = 0;
  }

  /** Throws if the data has grown past its limit; the caller undoes the change. */
  checkDataSize(run: Run): void {
    if (this.data.size + this.http.size + run.memory.size <= LIMITS.dataBytes) return;
    throw new Failure(
      'limit_exceeded',
      'instance, http and memory together are over 16 MiB. Keep less, or write it to a file with streamTo.',
    );
  }

  /** Sets keys of `memory` or `http`, unless that would take the data past its limit. */
  keepWithinLimit(run: Run, document: Document, keys: string[], value: Json | undefined): void {
    const before = keys.map((key) => walk(document.value, [key]));
    for (const key of keys) document.set(key, value);
    try {
      this.checkDataSize(run);
    } catch (error) {
      for (const [at, key] of keys.entries()) document.set(key, before[at]);
      throw error;
    }
  }

  /** Moves all that has changed, but for the core, into the records. */
  flush(): void {
    for (const [run, result] of this.results) this.runs.get(run).locals.set('result', result);
    this.results.clear();
    const { runs, calls, replies, keys, spentKeys, children, pastChildren, files, outbox } = this;
    for (const table of [runs, calls, replies, keys, spentKeys, children, pastChildren, files]) table.flush();
    for (const part of [
      outbox.letters,
      this.busy,
      this.backlogs,
      this.stocks,
      this.tickets,
      this.pools,
      this.wholeFiles,
      this.sharedResults,
      this.keyList,
      this.log,
      this.path,
    ])
      part.flush();
    for (const name of ['data', 'http', 'returned'] as const) {
      const document = this.documents[name];
      if (document) this.core[name] = document.store(this.records, name);
    }
    this.secrets.flush();
  }

  private document(name: 'data' | 'http' | 'returned'): Document {
    this.documents[name] ??= Document.load(this.records, name, this.core[name]);
    return this.documents[name];
  }
}
