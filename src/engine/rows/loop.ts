// What `stream` and `forEach` share: a step's position among its rows.

import type { ForEachDefinition } from '../../language/definition/schema.ts';
import { Failure } from '../../language/failure.ts';
import type { Json } from '../../language/json/json.ts';
import { LIMITS } from '../../language/limits.ts';
import { compileNumber, compileOptionalNumber, WHOLE } from '../../language/template/ranges.ts';
import { compileTemplate } from '../../language/template/template.ts';
import { laneUnder, openLane, outermostLoop } from '../scheduling/lanes.ts';
import type { Machine } from '../state/machine.ts';
import type { Loop, Run } from '../state/state.ts';
import { fill, partOf } from '../steps/fill.ts';
import { releaseHeld } from '../steps/held.ts';
import type { Operation } from '../steps/operation.ts';
import type { RunContext } from '../steps/run-context.ts';

/** Where a step's rows come from. */
export interface RowSource {
  /** Sets `run.loop`. */
  open: Operation<never, RunContext>;
  /** The next row, undefined after the last, or `NEEDS_ROWS`. */
  take(machine: Machine, run: Run, loop: Loop): Json | undefined | typeof NEEDS_ROWS;
  /** Gets more rows in hand. */
  refill?: Operation;
}

export const NEEDS_ROWS = Symbol('needs rows');

/** Each outer row allows so many more nested ones, so that a file of any length may have a short list in every row. */
const NESTED_FOR_EACH_ROW = 100;

/** A loop over no rows, unless `settings` say otherwise. */
export function newLoop(settings: Partial<Loop> = {}): Loop {
  return {
    rows: 0,
    count: 0,
    start: 0,
    record: undefined,
    titles: null,
    stream: null,
    budget: null,
    unloggedWarnings: 0,
    ...settings,
  };
}

/** Releases what the row held back. Its targets run in a lane of their own. */
export function endRow(machine: Machine, run: Run): void {
  // This may fail, so it comes before anything is released.
  const lane = run.locals.value.rowTargets && laneUnder(machine, run);
  const targets = releaseHeld(machine, run);
  if (lane && targets) openLane(machine, run, lane, targets);
}

/** Lets go of the copy of a file, which is kept for as long as its run, even a failed one, may read from it. */
export function dropCopy(machine: Machine, run: Run): void {
  const { core } = machine;
  machine.portions.delete(run.id);
  if (run.copy === null) return;
  core.copies = core.copies.filter((copy) => copy !== run.copy);
  machine.outbox.post({ type: 'dropSource', copy: run.copy });
  run.copy = null;
}

/** A `count` costs a caller nothing to raise, and loops inside one another multiply theirs. */
function checkRows(machine: Machine, run: Run, count: number): void {
  if (count > LIMITS.rows) {
    throw new Failure('limit_exceeded', `count is ${count}, and may be ${LIMITS.rows} at most.`);
  }
  const outer = outermostLoop(machine, run);
  if (!outer) return;
  const nested = (outer.nestedRows ?? 0) + count;
  const most = LIMITS.rows + outer.rows * NESTED_FOR_EACH_ROW;
  if (nested > most) {
    const cause = `The forEach loops inside one step's rows would have over ${most} rows together.`;
    throw new Failure('limit_exceeded', `${cause} Split the work between several instances.`);
  }
  outer.nestedRows = nested;
}

export function compileForEach(definition: ForEachDefinition): RowSource {
  const part = partOf('the forEach', definition);
  const items = definition.items === undefined ? undefined : compileTemplate(definition.items);
  const count = compileNumber('count', definition.count ?? 0, WHOLE);
  const start = compileNumber('start', definition.start ?? 0, { ...WHOLE, min: -WHOLE.max });
  const limit = compileOptionalNumber('limit', definition.limit, WHOLE);
  return {
    open: {
      start({ machine, run }) {
        const loop = fill(machine, run, part, (scope) => {
          const most = limit(scope);
          const list = items?.(scope);
          if (list === undefined)
            return newLoop({ start: start(scope), count: Math.min(count(scope), most ?? WHOLE.max) });
          if (!Array.isArray(list)) throw new Failure('invalid_setting', 'The items of a forEach must be an array.');
          // A copy, since the rows may change the very array that they came from.
          const taken = machine.keep(list.slice(0, most), 'The items of a forEach') as Json[];
          run.locals.set('items', taken);
          return newLoop({ start: start(scope), count: taken.length });
        });
        checkRows(machine, run, loop?.count ?? 0);
        run.loop = loop ?? newLoop();
        return 'next';
      },
    },
    take(_machine, run, loop) {
      if (loop.rows === loop.count) return undefined;
      return items ? run.locals.value.items?.[loop.rows] : loop.start + loop.rows;
    },
  };
}
