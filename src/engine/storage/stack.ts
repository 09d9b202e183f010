// While many rows are open, their runs fill the head at every commit and are deleted a moment later. A row of its own
// for each would cost two writes. So a full head is then stored whole, as one more layer on a stack, and its records
// stay in memory.
import { type Layer, layerOf, linesOf } from './layer.ts';
import type { Transaction } from './rows.ts';

/** Past this, the records spill after all. It bounds memory, and what is read when the instance is opened. */
const LIVE_CHARS = 2 * 1024 * 1024;
/** The layers are written anew as one once they are this much longer than twice what is still in use. */
const SLACK_CHARS = 1024 * 1024;

const keyOf = (layer: number): string => `head/${layer}`;
const charsOf = (key: string, value: string | null | undefined): number =>
  value === undefined ? 0 : key.length + (value?.length ?? 0);

export class Stack {
  /** What the layers come to, each laid over those before it. */
  readonly records: Layer = new Map();
  /** How many layers are stored. */
  count = 0;
  private liveChars = 0;
  private storedChars = 0;

  load(count: number, read: (key: string) => string): void {
    for (; this.count < count; this.count++) {
      const text = read(keyOf(this.count));
      this.storedChars += text.length;
      for (const [key, value] of layerOf(text)) this.set(key, value);
    }
  }

  hasRoomFor(lines: string): boolean {
    return this.liveChars + lines.length <= LIVE_CHARS;
  }

  /**
   * Puts the head on the stack. `lines` is its text. `forget` says whether a deleted record has no row of its own, in
   * which case its deletion need not be remembered.
   */
  add(head: Layer, lines: string, forget: (key: string) => boolean): Transaction['writes'] {
    for (const [key, value] of head) this.set(key, value === null && forget(key) ? undefined : value);
    const isWasteful = this.storedChars > 2 * this.liveChars + SLACK_CHARS;
    const writes = isWasteful ? this.dropRows().slice(1) : [];
    // The first line of a layer is never read.
    const text = `page${isWasteful ? linesOf(this.records) : lines}`;
    this.storedChars += text.length;
    return [...writes, [keyOf(this.count++), text]];
  }

  /** Forgets the records, and gives the writes that delete the layers. */
  empty(): Transaction['writes'] {
    this.records.clear();
    this.liveChars = 0;
    return this.dropRows();
  }

  private dropRows(): Transaction['writes'] {
    const writes = Array.from({ length: this.count }, (_, layer): [string, null] => [keyOf(layer), null]);
    this.count = this.storedChars = 0;
    return writes;
  }

  private set(key: string, value: string | null | undefined): void {
    this.liveChars += charsOf(key, value) - charsOf(key, this.records.get(key));
    if (value === undefined) this.records.delete(key);
    else this.records.set(key, value);
  }
}
