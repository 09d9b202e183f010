import { MINUTE_MS } from '../../language/time/periods.ts';

export function minuteOf(time: number): number {
  return Math.floor(time / MINUTE_MS);
}

/** About how many things happened in the last minute, from the counts of this clock minute and the one before. */
export class MinuteCount {
  #minute = 0;
  #current = 0;
  #previous = 0;

  estimate(now: number): number {
    this.#advance(now);
    return this.#current + this.#previous * (1 - (now % MINUTE_MS) / MINUTE_MS);
  }

  /** Returns the count of this clock minute. */
  add(count: number, now: number): number {
    this.#advance(now);
    this.#current += count;
    return this.#current;
  }

  raiseTo(count: number, now: number): void {
    this.#advance(now);
    this.#current = Math.max(this.#current, count);
  }

  #advance(now: number): void {
    const minute = minuteOf(now);
    if (minute <= this.#minute) return;
    this.#previous = minute === this.#minute + 1 ? this.#current : 0;
    this.#current = 0;
    this.#minute = minute;
  }
}
