// The runs that keep the turn while they await the world. There may be a thousand, so nothing here that is done for
// each result or each commit goes through them all.
import type { Machine } from '../state/machine.ts';
import type { Run } from '../state/state.ts';
import { Table } from '../storage/table.ts';

/** So many are listed in the turn itself, which every commit writes. */
const IN_TURN = 16;
/** The others are listed in blocks, each for so many ids. Runs that begin together therefore share a block. */
const IDS_IN_BLOCK = 256;

export class BusyRuns {
  private readonly blocks: Table<number[]>;
  private unissuedIds: Set<number> | undefined;

  constructor(private readonly machine: Machine) {
    this.blocks = new Table(machine.records, 'busy');
  }

  get count(): number {
    const { turn } = this.machine.core;
    return turn ? turn.busy.length + (turn.paged ?? 0) : 0;
  }

  /** Those whose effect, if they await one, the host has yet to be given. After a restart, that is all of them. */
  get unissued(): Set<number> {
    this.unissuedIds ??= new Set(this.all());
    return this.unissuedIds;
  }

  add(run: Run): void {
    const { turn } = this.machine.core;
    run.state = 'busy';
    if (!turn) return;
    if (run.pending?.token) this.unissued.add(run.id);
    if (turn.busy.length < IN_TURN) {
      turn.busy.push(run.id);
      return;
    }
    const block = Math.floor(run.id / IDS_IN_BLOCK);
    (this.blocks.find(block) ?? this.blocks.add(block, [])).push(run.id);
    turn.paged = (turn.paged ?? 0) + 1;
  }

  /** The caller gives the run its next state. */
  remove({ id }: Run): void {
    const { turn } = this.machine.core;
    if (!turn) return;
    this.unissuedIds?.delete(id);
    const at = turn.busy.indexOf(id);
    if (at >= 0) {
      turn.busy.splice(at, 1);
      return;
    }
    const block = Math.floor(id / IDS_IN_BLOCK);
    const ids = this.blocks.get(block);
    ids.splice(ids.indexOf(id), 1);
    if (ids.length === 0) this.blocks.delete(block);
    turn.paged = (turn.paged ?? 0) - 1;
  }

  all(): number[] {
    const { turn, floor } = this.machine.core;
    if (!turn?.paged) return [...(turn?.busy ?? [])];
    const blocks = this.blocks.list(floor < IDS_IN_BLOCK ? null : Math.floor(floor / IDS_IN_BLOCK) - 1, turn.paged + 1);
    return [...turn.busy, ...blocks.flat().filter((id) => id > floor)];
  }

  /** For when the floor has risen over them all. */
  forget(): void {
    this.unissuedIds = undefined;
  }

  flush(): void {
    this.blocks.flush();
  }
}
