// Whether a step's rows overlap in their own pass, and not only in the steps that they execute.
import { descriptorOf } from '../../actions/index.ts';
import type { Action } from '../schema.ts';

export function concurrencyOf(action: Action): number | string | undefined {
  return 'concurrency' in action ? action.concurrency : undefined;
}

export function leavesRows(action: Action): boolean {
  return descriptorOf(action).leavesRows === true;
}

/** `actions` are those that a step runs for each row. */
export function overlapsRows(actions: Action[]): boolean {
  const widths = actions.map(concurrencyOf);
  const asked = actions.some(({ type }, at) => type !== 'execute' && widths[at] !== undefined);
  return asked && !widths.some((width) => Number(width) === 1) && !actions.some(leavesRows);
}
