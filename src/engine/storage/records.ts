import type { Ports } from '../ports.ts';
import { FORMAT, upgradeRecord } from '../upgrades/upgrades.ts';
import { type Layer, layerOf, linesOf } from './layer.ts';
import { byKey, type Row, type Rows, type Transaction } from './rows.ts';
import { Stack } from './stack.ts';

const HEAD = 'head';
const HEAD_CHARS = 32 * 1024;
/** With more runs than this, a full head goes on the stack. */
const FEW_RUNS = 16;
/** A stored record begins with the format that it was written in. One that does not is in format 1. */
const MARK = `${FORMAT}:`;
/** A sealed row begins with this, which no other row does. */
const SEALED = '!';

/**
 * An instance's records, as JSON text by key. Rows written are the bill, so recent writes share one row, the head,
 * and spill into rows of their own only when it is full. Most commits write one row, and most instances have one.
 * A record in an older format is upgraded as it is read, so opening an old instance costs the same at any size.
 */
export class Records {
  /** How much has been read so far. What is read stays in memory until the next commit, so loops watch this. */
  charsRead = 0;
  private head: Layer = new Map();
  private readonly stack = new Stack();
  /** The records that are known to have no row of their own. */
  private readonly unspilled = new Set<string>();
  private spilled = false;
  /** Puts and deletions since the last transaction. */
  private changes = 0;
  private wiped = false;
  private sealing = false;
  private mustSpill = false;

  constructor(
    private readonly rows: Rows,
    readonly sealer: Pick<Ports, 'seal' | 'unseal'>,
  ) {
    const row = rows.get(HEAD);
    if (row === undefined) return;
    this.sealing = row.startsWith(SEALED);
    const text = this.opened(row);
    const [format, spilled, layers = 0] = JSON.parse(text.split('\n', 1)[0] ?? '') as [number, boolean, number?];
    if (format > FORMAT) throw new Error(`This instance is stored in format ${format}, which needs a newer release.`);
    this.spilled = spilled;
    this.head = layerOf(text);
    this.stack.load(layers, (key) => this.opened(rows.get(key) ?? ''));
  }

  get(key: string): string | undefined {
    let stored = this.head.get(key);
    if (stored === undefined) stored = this.stack.records.get(key);
    if (stored === undefined && this.spilled) stored = this.rows.get(key);
    this.charsRead += stored?.length ?? 0;
    return stored ? this.read(key, stored) : undefined;
  }

  /** `isNew` promises that there is no such record yet. If it is deleted before it spills, no row has to be. */
  put(key: string, value: string, isNew = false): void {
    if (isNew && !this.head.has(key) && !this.stack.records.has(key)) this.unspilled.add(key);
    this.head.set(key, MARK + value);
    this.changes++;
  }

  delete(key: string): void {
    if (this.stack.records.has(key) || !this.forget(key)) this.head.set(key, null);
    else this.head.delete(key);
    this.changes++;
  }

  /** The records of `folder` whose names come after `after`, by name. */
  list(folder: string, after: string, limit: number): Row[] {
    const [from, before] = [`${folder}/${after}`, `${folder}0`];
    const recent: [string, string | null][] = [];
    for (const layer of [this.stack.records, this.head]) {
      for (const row of layer) if (row[0] > from && row[0] < before) recent.push(row);
    }
    const deleted = recent.filter(([, value]) => value === null).length;
    const older = this.spilled ? this.rows.list(from, before, limit + deleted) : [];
    return [...new Map([...older, ...recent])]
      .filter((row): row is Row => row[1] !== null)
      .sort(byKey)
      .slice(0, limit)
      .map(([key, value]) => [key.slice(folder.length + 1), this.read(key, value)]);
  }

  /** From the next transaction on, every row is sealed as it is written. Keys are not, so none may hold data. */
  beginSealing(): void {
    this.sealing = true;
  }

  /** Empties the head at the next transaction. Until the head is emptied, the rows of deleted records stay on disk. */
  spill(): void {
    this.mustSpill = true;
  }

  wipe(): void {
    this.head.clear();
    this.stack.empty();
    this.unspilled.clear();
    this.spilled = false;
    this.wiped = true;
    this.changes++;
  }

  /** What has changed since the last call, or null. `runs` is how many the instance has. */
  takeTransaction(runs = 0): Transaction | null {
    if (this.changes === 0) return null;
    const { stack } = this;
    const isCrowded = runs > (stack.count > 0 ? 1 : FEW_RUNS);
    let writes: Transaction['writes'] = [];
    let lines = linesOf(this.head);
    if (lines.length > HEAD_CHARS || this.mustSpill || (stack.count > 0 && !isCrowded)) {
      const staysStacked = isCrowded && !this.mustSpill && stack.hasRoomFor(lines);
      writes = staysStacked ? stack.add(this.head, lines, (key) => this.forget(key)) : this.spillAll();
      lines = '';
      this.head = new Map();
    }
    const title = stack.count > 0 ? [FORMAT, this.spilled, stack.count] : [FORMAT, this.spilled];
    writes.push([HEAD, JSON.stringify(title) + lines]);
    if (this.sealing) writes = writes.map(([key, value]) => [key, value && SEALED + this.sealer.seal(value)]);
    const transaction = { wipe: this.wiped, writes };
    this.wiped = this.mustSpill = false;
    this.changes = 0;
    return transaction;
  }

  /** For a record that is deleted: whether it has no row of its own. */
  private forget(key: string): boolean {
    return this.unspilled.delete(key) || !this.spilled;
  }

  private spillAll(): Transaction['writes'] {
    const records = [...new Map([...this.stack.records, ...this.head])];
    const writes = records.filter(([key, value]) => value !== null || !this.forget(key));
    this.unspilled.clear();
    this.spilled = true;
    return [...writes, ...this.stack.empty()];
  }

  private opened(row: string): string {
    return row.startsWith(SEALED) ? this.sealer.unseal(row.slice(SEALED.length)) : row;
  }

  private read(key: string, row: string): string {
    const stored = this.opened(row);
    if (stored.startsWith(MARK)) return stored.slice(MARK.length);
    const [mark = '', format = 1] = /^(\d+):/.exec(stored) ?? [];
    const { changes } = this;
    const text = upgradeRecord(Number(format), key, stored.slice(mark.length), this);
    // A step that has changed other records can't be run again, so its outcome is stored along with them.
    if (this.changes !== changes) this.put(key, text);
    return text;
  }
}
