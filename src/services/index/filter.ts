// Which instances are meant: the query of a list, and the `filter` of a job. `matches` and `conditionsOf` say the same
// thing, one of a live instance and one in SQL.
import { type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import * as views from '../../engine/views.ts';
import { labelName, MOST_LABELS } from '../../language/definition/schema/labels.ts';
import { fold } from '../../language/searching.ts';
import { readDate } from '../../language/time/dates.ts';
import { among } from '../../platform/database.ts';
import { all, given } from './statements.ts';
import { searchTextOf } from './text.ts';

/** The name under which the start key is kept among the labels. No label can have it. */
export const START_KEY = '$key';
/** A shorter text would be the beginning of many ids by chance. */
const SHORTEST_ID = 6;
const A_DATE = /^\d{4}-\d\d-\d\d$/;
const A_MINUTE = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?![:\d])/;

/** An ISO date or time as milliseconds. One that `ends` a period takes in all of the day or the minute that it names. */
export function moment(ends?: 'day' | 'minute'): z.ZodType<number, string | number> {
  return z.union([z.string(), z.int()]).transform((text, context) => {
    if (typeof text === 'number') return text;
    const rest = ends && A_DATE.test(text) ? 86_399_999 : ends === 'minute' && A_MINUTE.test(text) ? 59_999 : 0;
    try {
      // An offset's "+" that was not percent-encoded arrives as a space.
      return readDate(text.replace(/(:[\d.]+) (\d\d(?::?\d\d)?)$/, '$1+$2'), 'UTC') + rest;
    } catch {
      context.addIssue('It must be an ISO date or time, such as 2026-03-04 or 2026-03-04T09:30:00Z');
      return z.NEVER;
    }
  });
}

const text = z.string().min(1).max(1000);

/** A query gives every value as text, and a job's JSON need not. Parsing what it has given changes nothing. */
export const filterFields = z.strictObject({
  workflow: text.optional().describe('The id of a workflow, which may have been deleted.'),
  status: z
    .union([z.string().transform((list) => [...new Set(list.split(','))]), z.array(z.string())])
    .pipe(z.array(views.status).min(1).max(views.status.options.length))
    .optional()
    .describe('One status, or several with commas.'),
  trigger: views.trigger.optional(),
  version: z
    .union([z.int(), z.string().regex(/^\d+$/, 'It must be the number of a version').transform(Number)])
    .optional(),
  key: text.optional().describe('The exact start key.'),
  step: text.optional().describe('The id of the step at which it is failed.'),
  code: text.optional().describe('The code of the error with which it is failed.'),
  warnings: z
    .union([z.boolean(), z.stringbool()], 'It must be true or false')
    .optional()
    .describe('Whether it has any.'),
  q: text
    .refine((words) => fold(words) !== '', 'Give some text to search for, or leave it out')
    .optional()
    .describe('Text in the id, first payload, labels, start key, error or warnings. Case and accents do not count.'),
  label: z
    .record(labelName, z.union([text, z.number().transform(String), z.boolean().transform(String)]))
    .refine((labels) => Object.keys(labels).length > 0, 'Name a label, as in label.customer')
    .refine((labels) => Object.keys(labels).length <= MOST_LABELS, `An instance has ${MOST_LABELS} labels at most`)
    .optional()
    .describe('The exact value of a label, written as `label.<name>=<value>`.'),
  from: moment().optional().describe('Created at or after this ISO date or time. Without an offset it is UTC.'),
  to: moment('day').optional().describe('Created at or before this. A date includes its whole day.'),
  failedFrom: moment().optional().describe('Last failed at or after this, even if it was retried since.'),
  failedTo: moment('minute').optional().describe('Last failed at or before this day, minute or instant.'),
  updatedFrom: moment().optional().describe('Last updated at or after this.'),
  updatedTo: moment('minute').optional().describe('Last updated at or before this day, minute or instant.'),
});

/** Turns each `label.<name>` into an entry of `label`. */
export function gatherLabels(input: unknown): unknown {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) return input;
  const entries = Object.entries(input);
  const isLabel = ([name]: [string, unknown]): boolean => name.startsWith('label.');
  const labels = entries.filter(isLabel).map(([name, value]) => [name.slice('label.'.length), value]);
  // With `label` there too, the dotted names stay, and are refused as unknown.
  if (labels.length === 0 || 'label' in input) return input;
  return { ...Object.fromEntries(entries.filter((entry) => !isLabel(entry))), label: Object.fromEntries(labels) };
}

export const instanceFilter = z.preprocess(gatherLabels, filterFields);
/** Plain JSON, with times in milliseconds. */
export type InstanceFilter = z.output<typeof filterFields>;

/** The labels and the start key that a filter asks for. */
export function termsOf({ label, key }: InstanceFilter): [name: string, value: string][] {
  return Object.entries(key === undefined ? { ...label } : { ...label, [START_KEY]: key });
}

function isWithin(time: number | undefined, from?: number, to?: number): boolean {
  if (from === undefined && to === undefined) return true;
  return time !== undefined && time >= (from ?? time) && time <= (to ?? time);
}

function mentions(summary: views.Summary, words: string): boolean {
  return (words.length >= SHORTEST_ID && summary.id.startsWith(words)) || searchTextOf(summary).includes(words);
}

export function matches(summary: views.Summary, filter: InstanceFilter): boolean {
  const { workflow, trigger, version, startKey: key, error, labels } = summary;
  const exact = { workflow, trigger, version, key, step: error?.step, code: error?.code };
  return (
    Object.entries(exact).every(([name, value]) => (filter[name as keyof typeof exact] ?? value) === value) &&
    (filter.status?.includes(summary.status) ?? true) &&
    (filter.warnings === undefined || filter.warnings === summary.warnings.length > 0) &&
    Object.entries(filter.label ?? {}).every(([name, value]) => labels[name] === value) &&
    isWithin(summary.created, filter.from, filter.to) &&
    isWithin(summary.updated, filter.updatedFrom, filter.updatedTo) &&
    isWithin(summary.failures.times.at(-1), filter.failedFrom, filter.failedTo) &&
    (filter.q === undefined || mentions(summary, fold(filter.q)))
  );
}

/** The part of a filter that is true of all of a group or of none of it. It fits `groups` and `summaries` alike. */
export function groupConditionsOf(filter: InstanceFilter): SQL {
  const exact = ['workflow', 'trigger', 'version', 'step', 'code'] as const;
  return all(
    ...exact.map((name) => given(filter[name], (value) => sql`${sql.identifier(name)} = ${value}`)),
    given(filter.status, (statuses) => among(sql`status`, statuses)),
    given(filter.warnings, (any) => (any ? sql`warnings > 0` : sql`warnings = 0`)),
  );
}

export function between(column: SQL, from?: number, to?: number): SQL {
  return all(
    given(from, (time) => sql`${column} >= ${time}`),
    given(to, (time) => sql`${column} <= ${time}`),
  );
}

function mentioning(words: string): SQL {
  const inText = sql`instr(search, ${words}) > 0`;
  return words.length < SHORTEST_ID ? inText : sql`(${inText} or instr(id, ${words}) = 1)`;
}

export function conditionsOf(filter: InstanceFilter): SQL {
  return all(
    groupConditionsOf(filter),
    ...termsOf(filter).map(([name, value]) => sql`terms ->> ${`$."${name}"`} = ${value}`),
    between(sql`created`, filter.from, filter.to),
    between(sql`updated`, filter.updatedFrom, filter.updatedTo),
    between(sql`failed`, filter.failedFrom, filter.failedTo),
    given(filter.q, (words) => mentioning(fold(words))),
  );
}
