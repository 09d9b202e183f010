// An alert starts its workflow when it fires and when it is resolved. Each start is stored before it is sent, and kept
// until it has been taken or given up.

import { type Alert, describeAlert } from '../../language/definition/schema/alerts.ts';
import { Failure, isPassing } from '../../language/failure.ts';
import { DAY_MS } from '../../language/time/periods.ts';
import type { Env } from '../../platform/env.ts';
import type { PublishedWorkflow } from '../../services/catalog/published.ts';
import { noteRefusal } from '../../services/refusals/refusals.ts';
import { startWorkflow } from '../children.ts';

const MOST_KEPT = 100;
const KEPT_MS = 7 * DAY_MS;
/** Refusals that someone may yet lift. A guard or a schema would refuse the same payload again, and hold up the rest. */
const WORTH_REPEATING: Failure['code'][] = ['not_found', 'not_published', 'workflow_paused', 'too_many_requests'];

export interface AlertStart {
  /** Drawn beforehand, so that sending it again makes no second instance. */
  instance: string;
  time: number;
  alert: Alert;
  payload: { state: 'firing' | 'resolved'; workflow: string; when: string; count: number; link: string };
}

/** It is listed with the watched workflow, since the one that was to be started may not exist. */
function report(env: Env, watched: PublishedWorkflow | null, start: AlertStart, cause: Failure, fate: string): void {
  const { alert, payload } = start;
  const what = `The alert "${describeAlert(alert)}" could not tell "${alert.run}" that it is ${payload.state}`;
  const failure = new Failure(cause.code, `${what}, and ${fate}. ${cause.message}`);
  if (watched) noteRefusal(env, watched, 'alert', failure);
  else console.error(`Workflow "${payload.workflow}" has been deleted. ${failure.message}`);
}

/** Sends the starts, in order for each workflow, and gives those that are to be sent again. */
export async function sendStarts(
  env: Env,
  watched: PublishedWorkflow | null,
  starts: AlertStart[],
): Promise<AlertStart[]> {
  const left: AlertStart[] = [];
  const obstacles = new Map<string, unknown>();
  for (const [place, start] of starts.entries()) {
    const { instance, time, alert, payload } = start;
    const isFirst = !obstacles.has(alert.run);
    const call = { workflow: alert.run, instance, trigger: 'alert', payload, depth: 0 } as const;
    const error = isFirst ? await startWorkflow(env, call).catch((cause: unknown) => cause) : obstacles.get(alert.run);
    if (error === null) continue;
    const cause = error instanceof Failure ? error : new Failure('unavailable', 'It was out of reach.');
    const mayPass = isPassing(error) || WORTH_REPEATING.includes(cause.code);
    if (mayPass) obstacles.set(alert.run, error);
    const isKept = mayPass && env.clock.now() < time + KEPT_MS && starts.length - place <= MOST_KEPT;
    if (isKept) left.push(start);
    if (isFirst || !isKept) report(env, watched, start, cause, isKept ? 'will try again' : 'has given up');
  }
  return left;
}
