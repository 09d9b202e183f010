// A chore is work too long for one request. It is done a slice at a time, from an alarm, and its progress is stored
// after each slice. A slice that meets a fault or a crash runs again, so each must be safe to repeat.
//
// The object that does chores imports every service that has one. What those services need of it is therefore here.
import type { Env } from './env.ts';
import { objectNamed, type Remote } from './objects.ts';
import type { Tables } from './tables.ts';

/** How a chore goes on after a slice. Null means that it is done. */
export type Sliced<Progress> = { progress: Progress; pauseMs: number } | null;

/** Where a chore keeps what is too large to write with every slice. It is emptied when the chore ends. */
export type ChoreStorage = Pick<Tables, 'get' | 'put'>;

/** `Progress` is what a chore of this kind keeps from one slice to the next. */
export interface ChoreCommands<Kind extends string, Progress> {
  /** It takes the place of whatever this chore was doing. */
  begin(kind: Kind, progress: Progress, pauseMs: number): Promise<void>;
  /** A chore that is under way is left as it is. */
  beginOnce(kind: Kind, progress: Progress, pauseMs: number): Promise<void>;
  /** The chore is no longer needed. */
  end(): Promise<void>;
}

export function choreNamed<Kind extends string, Progress>(
  env: Env,
  name: string,
): Remote<ChoreCommands<Kind, Progress>> {
  return objectNamed(env, 'SWEEPERS', name);
}
