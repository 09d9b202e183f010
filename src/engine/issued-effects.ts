import type { Json } from '../language/json/json.ts';
import type { Effect } from './effects.ts';
import { sizeOf } from './storage/size.ts';

/** While the effects under way are this large together, further ones wait in storage. */
const MOST_BYTES = 8 * 1024 * 1024;

/** The effects that are under way, by token. None of this is stored, so after a restart each is issued again. */
export class IssuedEffects {
  private readonly byToken = new Map<number, { run?: number; bytes: number }>();
  private bytes = 0;
  /** Those that the next commit hands to the host. */
  private fresh: Effect[] = [];

  get hasRoom(): boolean {
    return this.bytes < MOST_BYTES;
  }

  has(token: number): boolean {
    return this.byToken.has(token);
  }

  /** `run` is the run that asks for it. A letter has none, and its size is not counted. */
  add(effect: Effect, run?: number): void {
    const bytes = run === undefined ? 0 : sizeOf(effect as unknown as Json);
    this.byToken.set(effect.token, { run, bytes });
    this.bytes += bytes;
    this.fresh.push(effect);
  }

  /** The effect is no longer under way. Gives the run that asked for it. */
  retire(token: number): number | undefined {
    const { run, bytes = 0 } = this.byToken.get(token) ?? {};
    this.byToken.delete(token);
    this.bytes -= bytes;
    return run;
  }

  /** Retires all whose tokens are up to `floor`, but for those that are `kept`, and gives their tokens. */
  withdraw(floor: number, kept: number[]): number[] {
    const withdrawn = [...this.byToken.keys()].filter((token) => token <= floor && !kept.includes(token));
    for (const token of withdrawn) this.retire(token);
    this.fresh = this.fresh.filter(({ token }) => this.has(token));
    return withdrawn;
  }

  /** Those that were added since this was last asked. */
  takeFresh(): Effect[] {
    return this.fresh.splice(0);
  }
}
