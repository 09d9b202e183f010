// What a summary becomes in the index. `storing.ts` has the statements that write it.

import type { FileView, Summary } from '../../engine/views.ts';
import { MINUTE_MS } from '../../language/time/periods.ts';
import { START_KEY } from './filter.ts';
import { PROMPT_MS } from './tables.ts';
import { binOf, eventAt, placeOf, TOTAL } from './tallies.ts';
import { excerpt, previewOf, searchTextOf } from './text.ts';

/** Of the table `summaries`. */
export const COLUMNS = [
  ...(['id', 'revision', 'grp', 'workflow', 'version', 'status', 'trigger', 'created', 'updated', 'late'] as const),
  ...(['failed', 'failures', 'timed', 'step', 'code', 'message', 'warnings', 'terms', 'preview', 'search'] as const),
];
/** The workflow and version that the instance began in, its events, and the row of the tallies that counts its status. */
export const FOR_TALLIES = ['first_workflow', 'first_version', 'events', 'status_span', 'status_time'] as const;
/** In characters of JSON. D1 takes 2 MB in one parameter. */
const LIST_CHARS = 300_000;

/**
 * A run, a failure or a duration that the tallies may not have counted yet. A failure stands for those of the
 * instance's failures whose numbers are above `after` and up to `upTo`.
 */
type Event = [span: number, time: number, name: string, after?: number, upTo?: number];

function eventsOf({ created, finished, status, failures: { count, times } }: Summary, now: number): Event[] {
  const events: Event[] = [eventAt('r', created, now)];
  for (const [at, time] of times.entries()) {
    // The oldest time that is kept stands for those before it too.
    const upTo = count - times.length + at + 1;
    events.push([...eventAt('f', time, now), at === 0 ? 0 : upTo - 1, upTo]);
  }
  if (status === 'completed' && finished !== null)
    events.push([...placeOf(finished, now), `d${binOf(finished - created)}`]);
  return events;
}

/** What a summary becomes: a value for each column of its row, and what the counts and the list of files need. */
export type IndexEntry = Record<(typeof COLUMNS | typeof FOR_TALLIES)[number], unknown> & {
  id: string;
  terms: Record<string, string>;
  files: FileView[];
  lostFiles: boolean;
};

export function entryOf(summary: Summary, now: number): IndexEntry {
  const { id, revision, workflow, version, status, trigger, created, updated, error, failures, erased } = summary;
  const [step, code, warnings] = [error?.step ?? null, error?.code ?? null, summary.warnings.length];
  const { labels, startKey, beganIn = summary } = summary;
  const [span, time] = placeOf(updated, now);
  return {
    id,
    revision,
    grp: erased ? null : JSON.stringify([workflow, version, status, trigger, step, code, Math.min(warnings, 1)]),
    workflow,
    version,
    status,
    trigger,
    created,
    updated,
    late: erased || (updated >= created && updated <= created + PROMPT_MS) ? null : updated,
    failed: erased ? null : failures.times.at(-1),
    failures: failures.count,
    timed: status === 'completed',
    step,
    code,
    message: error && excerpt(error.message),
    warnings,
    terms: startKey === null ? labels : { ...labels, [START_KEY]: startKey },
    preview: previewOf(summary),
    search: searchTextOf(summary),
    first_workflow: beganIn.workflow,
    first_version: beganIn.version,
    events: eventsOf(summary, now),
    status_span: span === MINUTE_MS ? span : TOTAL,
    status_time: span === MINUTE_MS ? time : 0,
    files: summary.files,
    lostFiles: summary.lostFiles === true,
  };
}

/** Divides entries into lists that each fit in one parameter. An entry that is larger still is in a list of its own. */
export function divide(entries: IndexEntry[]): IndexEntry[][] {
  const lists: IndexEntry[][] = [];
  let room = 0;
  for (const entry of entries) {
    const { length } = JSON.stringify(Object.values(entry));
    if (length > room) {
      lists.push([]);
      room = LIST_CHARS;
    }
    lists.at(-1)?.push(entry);
    room -= length;
  }
  return lists;
}
