// What goes into an instance from a caller, and what an instance shows of itself. What the API passes on is given
// as schemas, from which both the types and /openapi.json follow. They describe values, and never parse them.

import { z } from 'zod';
import type { Definition } from '../language/definition/schema.ts';
import type { Json, JsonObject } from '../language/json/json.ts';
import type { Ending, FilledPage } from '../language/pages/page.ts';
import { FIELD_TYPES } from '../language/pages/schema.ts';
import type { OwnWords } from '../language/pages/words.ts';
import type { Failed, ParentLink } from './effects.ts';
import { EVENTS, type EventCode } from './events.ts';

export const time = z.iso.datetime();
export const json = z.unknown() as z.ZodType<Json>;
export const failure = z.looseObject({ code: z.string(), message: z.string() }) as z.ZodType<JsonObject>;
export const status = z.enum(['running', 'waiting', 'paused', 'completed', 'failed', 'cancelled']);
/** An instance never leaves these. A failed one is still live, since it can be retried. */
export const FINISHED = ['completed', 'cancelled'] as const;
export const LIVE = status.exclude(FINISHED).options;
export const trigger = z.enum([
  'call',
  'test',
  'rerun',
  'webhook',
  'email',
  'schedule',
  'batch',
  'child',
  'handler',
  'alert',
]);
export type Status = z.infer<typeof status>;
export type Trigger = z.infer<typeof trigger>;

/** A file that came with a call. It is an upload, which the instance that takes the call then owns. */
export interface ReceivedFile {
  upload: string;
  name: string;
  type: string;
  size: number;
  sealed: boolean;
}

export interface CallInput {
  payload: Json;
  files?: ReceivedFile[];
  /** The `request` store: `method`, `headers`, `query`, and for a schedule `scheduledTime`. */
  request: JsonObject;
  /** How many workflows stand between the outside world and this call. */
  depth: number;
  /** The secrets to mask in a call that came from another instance, sealed. */
  secrets?: string;
}

export interface Start extends CallInput {
  workflow: string;
  /** Null for a test, which brings its `draft` along. */
  version: number | null;
  draft?: { uid: string; definition: Definition; origin: string };
  trigger: Trigger;
  startKey?: string;
  parent?: ParentLink;
  /** The instance whose first payload this one runs again. */
  rerunOf?: string;
  /** Set for a child or an error handler that follows from a test. */
  test?: true;
}

export interface KeyUse extends CallInput {
  callId: string;
  idempotencyKey?: string;
}

/** `early`: the step that made the key is still running, and may be waiting for this very caller. */
export type KeyAnswer = Failed | { call: number; replayed: boolean; early: boolean };

/** What is behind a key's link. `words` and `timezone` are the workflow's. */
export interface LinkView {
  page?: FilledPage | undefined;
  /** Of a key that can still be posted. */
  name?: string;
  spent?: { ending: Ending; at?: number | undefined };
  words?: OwnWords | undefined;
  timezone?: string | undefined;
  maxUploadBytes?: number | undefined;
}

/** The one reply of a call. `headers` has lower-case names and, unless it is a file, a `content-type`. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
  /** Sent in place of `body`. */
  file?: { id: string; extent?: FileExtent };
  /** How many things the call's steps skipped. */
  warnings: number;
  /** Set when the reply reports a failure, and is not what the workflow returned. */
  error?: JsonObject;
  /** Set when the error's message is that of a `fail` action, which its author wrote for the caller. */
  authored?: boolean;
}

export const logLine = z
  .object({
    seq: z.int(),
    time,
    level: z.enum(['error', 'warn', 'info', 'debug']),
    event: z
      .enum(Object.keys(EVENTS) as EventCode[])
      .nullable()
      .describe('Null for a line that release 0.1.0 wrote.'),
    message: z.string(),
    step: z.string().nullable(),
    data: json.optional(),
  })
  .meta({ id: 'LogLine' });

const pageChoice = z.object({ label: z.string(), value: json });
const pageField = z.object({
  name: z.string(),
  label: z.string(),
  type: z.enum(FIELD_TYPES),
  required: z.literal(true).optional(),
  options: z.array(pageChoice).optional(),
  hint: z.string().optional(),
  value: json.optional(),
});

const target = z.object({ name: z.string(), step: z.string() });
export const keyView = target
  .extend({
    key: z.string(),
    group: z.string().nullable(),
    expires: time.nullable(),
    fields: z.array(pageField).optional().describe('Those of its page.'),
    buttons: z.array(pageChoice).optional().describe('Those of its page.'),
  })
  .meta({ id: 'ExecutionKey' });
const timerView = target.extend({ due: time.nullable().describe('Null while a throttle holds the step.') });
const fileView = z.object({
  id: z.string(),
  name: z.string(),
  size: z.int(),
  lines: z.int().nullable().describe('Null for a file that was received or saved.'),
  rows: z.int().nullable().describe('Its lines without the header and the footer.'),
  created: time,
});

const amount = z.int().nullable();
const progress = z.object({ step: z.string(), rows: z.int(), totalRows: amount, bytes: amount, totalBytes: amount });

const activity = z.enum([
  'steps',
  'request',
  'storage',
  'retry',
  'child',
  'key',
  'delay',
  'waiting',
  'failed',
  'paused',
  'unrecorded',
]);
const timeSpent = z.object({ on: activity, step: z.string().nullable(), milliseconds: z.number() });
export type Activity = z.infer<typeof activity>;
export type TimeSpent = z.infer<typeof timeSpent>;

/** What both a list of instances and an instance's own view show. */
export const instanceBase = z.object({
  id: z.string(),
  workflow: z.string(),
  version: z.int().nullable().describe('Null for a test run.'),
  status,
  trigger,
  startKey: z.string().nullable(),
  created: time,
  updated: time,
});

/** Secrets are masked already; execution keys are not. `keys`, `timers` and `children` hold the first 100 each. */
export const instanceView = instanceBase
  .extend({
    parent: z.string().nullable(),
    rerunOf: z.string().nullable().describe('The instance whose first payload this one runs again.'),
    finished: time.nullable(),
    payload: json.describe('The first payload.'),
    data: json,
    labels: z.record(z.string(), z.string()),
    keys: z.array(keyView),
    keyCount: z.int(),
    timers: z.array(timerView),
    children: z.array(z.object({ instance: z.string(), workflow: z.string() })),
    files: z.array(fileView),
    progress: progress.nullable(),
    /** How often each step ran, and how often one step led to another. `key` names the key that led there, if any. */
    path: z.object({
      steps: z.array(
        z.object({
          step: z.string(),
          runs: z.int().describe('How often it began.'),
          unfinished: z
            .int()
            .optional()
            .describe('How many of those runs are under way, await a retry, or were cut short.'),
          failed: z.int().optional().describe('How many of those runs failed, and left it to an `onError` step.'),
        }),
      ),
      edges: z.array(z.object({ from: z.string(), to: z.string(), key: z.string().nullable(), runs: z.int() })),
    }),
    timeSpent: z.array(timeSpent).describe('Where its time went. The parts add up to its life so far.'),
    warnings: z.array(z.string()).describe('The first 20 distinct warnings.'),
    error: failure.nullable(),
  })
  .meta({ id: 'Instance' });

export type LogLine = z.infer<typeof logLine>;
export type KeyView = z.infer<typeof keyView>;
export type TimerView = z.infer<typeof timerView>;
export type FileView = z.infer<typeof fileView>;
export type Progress = z.infer<typeof progress>;
export type InstanceView = z.infer<typeof instanceView>;

/** What the index keeps of an instance. A higher `revision` wins. */
export interface Summary {
  id: string;
  revision: number;
  workflow: string;
  version: number | null;
  /** Set once it has moved. Its run counts there, however soon it left. */
  beganIn?: Pick<Summary, 'workflow' | 'version'> | undefined;
  status: Status;
  trigger: Trigger;
  startKey: string | null;
  /** Milliseconds. */
  created: number;
  updated: number;
  finished: number | null;
  error: { code: string; message: string; step: string | null } | null;
  /** How often it has failed, and when it did the last few times. */
  failures: { count: number; times: number[] };
  warnings: string[];
  labels: Record<string, string>;
  /** The short values of its first payload, each with its name. No secret or key is among them. */
  fields: [name: string, value: string][];
  files: FileView[];
  /** Whether an earlier summary may have listed a file that has since been deleted. */
  lostFiles?: true | undefined;
  /** Set if the instance has been erased, and is only to be counted. */
  erased?: true;
}

/** How many bytes of header, lines and footer a written file had at some moment. It only ever gains more. */
export type FileExtent = [header: number, lines: number, footer: number];

/** A file that an instance writes is `head`, its segments in R2 (by size in bytes), then `tail`. */
export interface FileManifest extends FileView {
  /** Its name, unmasked. */
  destination: string;
  head: string;
  segments: number[];
  tail: string;
  extent: FileExtent;
  /** The instance's secrets, sealed. With `opaque` they are too many to list, and any of the text may be one. */
  secrets?: string;
  opaque: boolean;
}

/** A file that was received or saved. It is one object in R2, and never changes. */
export interface WholeManifest extends FileView, Pick<FileManifest, 'destination' | 'secrets' | 'opaque'> {
  type: string;
  sealed: boolean;
}

export interface Page<Item> {
  items: Item[];
  cursor: string | null;
}
