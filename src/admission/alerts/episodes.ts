// When an alert begins and when it is resolved, given the counts that are seen. An episode is the time between the two.
import type { Alert } from '../../language/definition/schema/alerts.ts';
import { PERIOD_MS } from '../../language/time/periods.ts';

/** The index is about two seconds behind, so too few runs must still be too few after this long. */
export const CONFIRM_MS = 5000;
const CALM_MS = 30_000;
/** A count that is within this share of the threshold is back on the right side, but only just. */
const EDGE = 0.2;
/** An episode that begins this soon after the last one ended is a relapse. */
const RELAPSE_MS = 600_000;
const FREE_RELAPSES = 2;

/** What is remembered of one alert. */
export interface Watch {
  alert: Alert;
  link: string;
  /** When the alert was first seen. */
  since: number;
  episode: { began: number; count: number } | null;
  /** Since when every count has said that the alert should change: begin to fire, or stop. */
  turning: number | null;
  /** Until when a new episode is a relapse, and how many there have been in a row. */
  shakyUntil: number;
  relapses: number;
}

export function newWatch(alert: Alert, link: string, now: number): Watch {
  return { alert, link, since: now, episode: null, turning: null, shakyUntil: 0, relapses: 0 };
}

export function periodOf({ per = 'minute' }: Alert): number {
  return PERIOD_MS[per];
}

export function isBreached({ over = 0, under }: Alert, count: number): boolean {
  return under === undefined ? count > over : count < under;
}

function isAtEdge({ over = 0, under }: Alert, count: number): boolean {
  return under === undefined ? count > over * (1 - EDGE) : count < Math.floor(under * (1 + EDGE));
}

/** For how long the counts must agree before the alert changes. */
function patienceOf({ alert, episode, relapses }: Watch, count: number): number {
  if (!episode) return alert.under === undefined ? 0 : CONFIRM_MS;
  const calm = Math.min(CALM_MS * 4 ** Math.max(0, relapses - FREE_RELAPSES), PERIOD_MS.day);
  return Math.max(calm, isAtEdge(alert, count) ? periodOf(alert) : 0);
}

/** Whether the next change would rest on something being absent from the index, as it is after an outage too. */
export function needsWholeIndex({ alert, episode }: Watch): boolean {
  return (alert.under === undefined) === (episode !== null);
}

/** Takes in a count, and says whether the alert is due to change. */
export function isDue(watch: Watch, count: number, now: number): boolean {
  const { alert, episode, since } = watch;
  const isEarly = alert.under !== undefined && now < since + periodOf(alert);
  const agrees = (isBreached(alert, count) && !isEarly) === (episode !== null);
  watch.turning = agrees ? null : (watch.turning ?? now);
  return watch.turning !== null && now - watch.turning >= patienceOf(watch, count);
}

/** Begins an episode, or ends the one under way. */
export function turn(watch: Watch, count: number, now: number): void {
  if (watch.episode) watch.shakyUntil = now + RELAPSE_MS + patienceOf(watch, count);
  else watch.relapses = now < watch.shakyUntil ? watch.relapses + 1 : 0;
  watch.episode = watch.episode ? null : { began: now, count };
  watch.turning = null;
}
