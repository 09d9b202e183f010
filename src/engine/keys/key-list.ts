// The ids of the keys that are out, and of the delays that are set. The two share a table, in which finding one kind
// would mean reading through all of the other.
import type { Core, Key } from '../state/state.ts';
import type { Records } from '../storage/records.ts';
import { sortable } from '../storage/rows.ts';
import { Table } from '../storage/table.ts';

export type KeyKind = 'keys' | 'timers';

/** Ids are stored in blocks of this span, so that a row written serves many keys. */
const SPAN = 512;
/** How much one commit goes through, of the keys that were stored before there was a list. */
const AT_ONCE = { keys: 5000, chars: 8 * 1024 * 1024 };
/** A delay's record holds its payload, so only a few are read together. */
const READ_TOGETHER = 20;

function blockOf(id: number): number {
  return Math.floor(id / SPAN) + 1;
}

export function kindOf(key: Key): KeyKind {
  return key.delay ? 'timers' : 'keys';
}

export class KeyList {
  private readonly blocks: Record<KeyKind, Table<number[]>>;

  constructor(
    private readonly records: Records,
    private readonly core: Core,
  ) {
    this.blocks = { keys: new Table(records, 'keyIds'), timers: new Table(records, 'timerIds') };
  }

  /** Whether some keys have yet to be listed. */
  get behind(): boolean {
    return this.core.unlistedKeys !== undefined;
  }

  add(key: Key): void {
    const table = this.blocks[kindOf(key)];
    const ids = table.find(blockOf(key.id)) ?? table.add(blockOf(key.id), []);
    const before = ids.findLastIndex((id) => id <= key.id);
    if (ids[before] !== key.id) ids.splice(before + 1, 0, key.id);
  }

  remove(key: Key): void {
    const table = this.blocks[kindOf(key)];
    const ids = table.find(blockOf(key.id));
    if (!ids?.includes(key.id)) return;
    ids.splice(ids.indexOf(key.id), 1);
    if (ids.length === 0) table.delete(blockOf(key.id));
  }

  /** In order, without those that were cancelled by the floor. */
  ids(kind: KeyKind, after: number, limit: number): number[] {
    const from = Math.max(after, this.core.floor);
    // Every block but the first has at least one id that is wanted.
    const blocks = this.blocks[kind].list(blockOf(from) - 1, limit + 1);
    return blocks.flatMap((ids) => ids.filter((id) => id > from)).slice(0, limit);
  }

  flush(): void {
    this.catchUp();
    this.blocks.keys.flush();
    this.blocks.timers.flush();
  }

  private catchUp(): void {
    const { core, records } = this;
    const unlisted = core.unlistedKeys;
    for (let [keys, chars] = [0, 0]; unlisted && keys < AT_ONCE.keys && chars < AT_ONCE.chars; keys += READ_TOGETHER) {
      const rows = records.list('key', sortable(Math.max(unlisted.after, core.floor)), READ_TOGETHER);
      for (const [, text] of rows) {
        const key = JSON.parse(text) as Key;
        if (!key.held) this.add(key);
        unlisted.after = key.id;
        chars += text.length;
      }
      if (rows.length === READ_TOGETHER && unlisted.after < unlisted.last) continue;
      delete core.unlistedKeys;
      return;
    }
  }
}
