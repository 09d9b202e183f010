// What the API answers. The console and the command line import these types, so none may depend on those of Workers.

import { z } from 'zod';
import { failure, instanceBase, json, status, time, trigger } from '../engine/views.ts';
import type { App, FrozenApps } from '../language/apps/schema.ts';
import type { Change } from '../language/definition/changes.ts';
import { alertSchema } from '../language/definition/schema/alerts.ts';
import { connectionSchema } from '../language/definition/schema/connection.ts';
import type { Json, JsonObject } from '../language/json/json.ts';
import type { Problem } from '../language/validate/validate.ts';
import { JOB_ACTIONS, JOB_STATUSES, ROLES } from '../services/catalog/tables.ts';

export type { InstanceView, KeyView, LogLine, Page, Status, Trigger } from '../engine/views.ts';
export type { Change, Problem };

/** Documents a value whose type is settled elsewhere. Responses are described by these schemas, never parsed. */
function described<Value>(schema: z.ZodType): z.ZodType<Value> {
  return schema as z.ZodType<Value>;
}

export const definition = described<JsonObject>(z.looseObject({}).meta({ id: 'Definition' }));
export const steps = described<Json[]>(z.array(z.looseObject({})));
export const role = z.enum(ROLES);
export const author = z.object({ id: z.string(), name: z.string() }).describe('The API key, as it was named then.');
const fault = z.object({ code: z.string(), message: z.string() });

export const errorBody = z.object({ error: fault.loose() }).meta({ id: 'Error' });

export const problem = described<Problem>(
  z
    .object({ severity: z.enum(['error', 'warning']), code: z.string(), path: z.string(), message: z.string() })
    .meta({ id: 'Problem' }),
);
export const validation = z.object({ problems: z.array(problem), notes: z.array(z.string()) });

const workflowBase = z.object({
  id: z.string(),
  name: z.string(),
  tags: z.array(z.string()),
  status: z.enum(['draft', 'ready', 'paused']).describe('`draft` has no version; `paused` has none that is ready.'),
  version: z.int().nullable().describe('The newest ready version.'),
  created: time,
  updated: time,
});

export const workflowItem = workflowBase
  .extend({
    recentRuns: z.array(z.object({ id: z.string(), status, trigger, created: time })).describe('Ten, newest first.'),
    recentRunsUnknown: z.literal(true).optional().describe('Set when `recentRuns` is empty because the index is down.'),
  })
  .meta({ id: 'WorkflowItem' });

const firingAlert = z
  .object({
    workflow: z.string(),
    ...alertSchema.shape,
    since: time,
    count: z.int().describe('The count with which it began.'),
    link: z.string().describe("The console's list of the instances that it is about."),
  })
  .meta({ id: 'FiringAlert' });
export type FiringAlert = z.output<typeof firingAlert>;
export const firingAlerts = z.object({ items: z.array(firingAlert) });

export const workflow = workflowBase
  .extend({
    draft: definition,
    etag: z.string().describe('As the ETag header, for If-Match.'),
    latestVersion: z.int().nullable().describe('The newest version in any state.'),
    problems: z.array(problem),
    notes: z.array(z.string()).describe('What this request changed in the steps as it read them.'),
    unpublishedChanges: z.int().describe('How many changes the draft has against the live version.'),
    startUrl: z.string(),
    webhookUrl: z.string().optional().describe('For admins, when the draft or the running version has a webhook.'),
    nextRuns: z.array(time),
    startedBy: z
      .array(z.object({ id: z.string(), name: z.string() }))
      .describe('By run, move, errorHandler or an alert.'),
    firingAlerts: z.array(firingAlert),
  })
  .meta({ id: 'Workflow' });

export const changes = z.object({
  version: z.int().nullable().describe('The live version. With none, all of the draft is listed as added.'),
  items: z.array(
    described<Change>(
      z.looseObject({
        kind: z.enum(['added', 'removed', 'changed']),
        target: z.enum(['property', 'step', 'order', 'app']),
        name: z.string(),
      }),
    ),
  ),
  problems: z.array(problem),
  fingerprint: z.string().describe('Send it with a publish, which is then refused unless this list still holds.'),
  cursor: z.null(),
});
export const published = z.object({ version: z.int(), problems: z.array(problem) });
export const mailDelivery = z.object({
  workflow: z.string(),
  to: z.string().describe('The recipient whose inbox took the email.'),
  instance: z.string(),
  status: z.string(),
  replayed: z.boolean().describe('True when the email had been delivered before, so that nothing ran.'),
});
export type MailDelivery = z.infer<typeof mailDelivery>;

export const webhook = z.object({ webhookUrl: z.string() });

export const versionItem = z
  .object({
    version: z.int(),
    status: z.enum(['ready', 'paused', 'inactive']),
    current: z.boolean().describe('Whether new instances run it.'),
    created: time,
    author: author.nullable(),
    message: z.string().nullable(),
  })
  .meta({ id: 'VersionItem' });
const frozenApps = described<FrozenApps>(
  z.record(z.string(), z.looseObject({})).describe('What it uses of apps, as they were when it was published.'),
);
export const version = versionItem.extend({ definition, apps: frozenApps.optional() }).meta({ id: 'Version' });

const appBase = z.looseObject({
  id: z.string(),
  name: z.string(),
  baseUrl: z.string(),
  operations: z.record(z.string(), z.looseObject({ request: z.looseObject({ url: z.string() }) })),
});
export const appDefinition = appBase.meta({ id: 'AppDefinition' });
/** A built-in app has no `etag` and no times. */
export type AppItem = App & { builtIn: boolean; etag?: string; created?: string; updated?: string };
export const app = described<AppItem>(
  appBase
    .extend({ builtIn: z.boolean(), etag: z.string().optional(), created: time.optional(), updated: time.optional() })
    .meta({ id: 'App' }),
);

export const tried = z.object({
  ok: z.boolean(),
  message: z.string(),
  code: z.string().optional(),
  request: z
    .object({
      method: z.string(),
      url: z.string(),
      headers: z.record(z.string(), z.string()),
      body: z.string().nullable(),
    })
    .optional(),
  status: z.int().optional(),
  data: json.optional(),
  result: json.optional(),
});
export type Tried = z.infer<typeof tried>;

export const accepted = z.object({ instance: z.string(), status });
export const testResult = accepted.extend({
  return: json,
  error: failure.optional(),
  replyStatus: z.int().nullable().describe('The HTTP status that a caller would have got.'),
  warnings: z.int(),
});

const instanceItem = instanceBase
  .extend({
    failed: time.nullable().describe('When it last failed.'),
    error: z.object({ code: z.string(), message: z.string(), step: z.string().nullable() }).nullable(),
    warningCount: z.int(),
    labels: z.record(z.string(), z.string()),
    preview: z.string().describe('The first short values of its first payload.'),
  })
  .meta({ id: 'InstanceItem' });

export const instancePage = z.object({
  items: z.array(instanceItem),
  cursor: z.string().nullable(),
  searchedTo: z
    .string()
    .optional()
    .describe('Set if the search stopped before the page was full: the time or id that it reached. `cursor` goes on.'),
});

const figures = z.object({
  runs: z.int().describe('By when they began.'),
  failures: z.int().describe('By when they happened. A retry takes none away.'),
  medianMs: z.int().nullable().describe('From start to finish, of the instances that completed then.'),
  p95Ms: z.int().nullable(),
});

export const stats = z.object({
  from: time,
  to: time,
  bucketSeconds: z.int(),
  buckets: z.array(figures.extend({ time })),
  total: figures,
  statuses: z.record(status, z.int()).describe('How many there are now. Completed and cancelled include the erased.'),
  index: z.object({ bytes: z.int(), limitBytes: z.int(), warning: z.string().nullable(), upgrading: z.boolean() }),
});

export const failing = z.object({
  items: z.array(
    z.object({
      workflow: z.string(),
      step: z.string().nullable(),
      code: z.string(),
      count: z.int(),
      message: z.string(),
    }),
  ),
});

export const instanceDefinition = z.object({ workflow: z.string(), version: z.int().nullable(), definition });

export const credentialSet = z
  .object({
    id: z.string(),
    name: z.string(),
    description: z.string(),
    credentials: z.array(z.object({ name: z.string(), value: z.string(), sensitive: z.boolean() })),
    auth: connectionSchema.optional().describe('Only a connection has it.'),
    connection: z
      .object({
        state: z.enum(['ready', 'not_connected', 'connected', 'needs_attention', 'unknown']),
        message: z.string().optional().describe('Why it needs attention.'),
      })
      .optional(),
    etag: z.string().describe('As the ETag header, for If-Match.'),
    created: time,
    updated: time,
  })
  .meta({ id: 'CredentialSet' });

export const connectionTest = z.object({
  ok: z.boolean(),
  message: z.string(),
  status: z.int().optional().describe('With which the URL answered.'),
  code: z.string().optional().describe('With which a step would have failed.'),
});
export type ConnectionTest = z.infer<typeof connectionTest>;

export const me = z.object({ id: z.string(), name: z.string(), role, workflows: z.array(z.string()).nullable() });
export const deployment = z.object({ url: z.string().describe('PUBLIC_URL, or else the address that was called.') });
export const apiKey = me.extend({ created: time }).meta({ id: 'ApiKey' });
export const newApiKey = apiKey.extend({ key: z.string().describe('Shown this once.') });

export type ErrorBody = z.infer<typeof errorBody>;
export type Deployment = z.infer<typeof deployment>;
export type WorkflowItem = z.infer<typeof workflowItem>;
export type Workflow = z.infer<typeof workflow>;
export type Changes = z.infer<typeof changes>;
export type Published = z.infer<typeof published>;
export type VersionItem = z.infer<typeof versionItem>;
export type Version = z.infer<typeof version>;
export type TestResult = z.infer<typeof testResult>;
export type InstanceItem = z.infer<typeof instanceItem>;
export type InstanceDefinition = z.infer<typeof instanceDefinition>;
export type InstancePage = z.infer<typeof instancePage>;
export type Failing = z.infer<typeof failing>;
export type Stats = z.infer<typeof stats>;
export type CredentialSet = z.infer<typeof credentialSet>;
export type Me = z.infer<typeof me>;
export type ApiKey = z.infer<typeof apiKey>;
export type NewApiKey = z.infer<typeof newApiKey>;

/** `instance` and `workflow` say who wrote it, and are null for an upload. */
export const fileItem = z
  .object({
    id: z.string(),
    name: z.string(),
    size: z.int(),
    created: time,
    instance: z.string().nullable(),
    workflow: z.string().nullable(),
  })
  .meta({ id: 'File' });
export type FileItem = z.output<typeof fileItem>;

export const begunUpload = z.object({
  ticket: z.string().describe('Names the upload in the calls that follow, for 24 hours.'),
  parts: z.int().describe('How many parts to send.'),
  partBytes: z.int().describe('The size of each part but the last, which has the rest.'),
});
export type BegunUpload = z.output<typeof begunUpload>;

export const auditEntry = z
  .object({
    id: z.int(),
    time,
    actor: author,
    action: z.string().describe('Such as `workflow.publish`.'),
    target: z.string().nullable().describe('The id of what was acted on.'),
    details: described<JsonObject>(z.looseObject({})),
  })
  .meta({ id: 'AuditEntry' });
export type AuditEntry = z.output<typeof auditEntry>;
/** The part of an `action` before its dot. */
export type AuditKind =
  'workflow' | 'version' | 'instance' | 'job' | 'credential' | 'keystore' | 'app' | 'api_key' | 'file';

export const job = z
  .object({
    id: z.string(),
    status: z.enum(JOB_STATUSES),
    action: z.enum(JOB_ACTIONS),
    filter: described<JsonObject>(z.looseObject({})).describe('Its times are in milliseconds since 1970.'),
    version: z.int().optional(),
    perSecond: z.int(),
    matched: z.int().describe('It grows while the job lists its instances, which it does before it acts on any.'),
    done: z.int(),
    refused: z.int(),
    refusals: z.array(fault.extend({ instance: z.string() })).describe('The first 50, with their reasons.'),
    author,
    created: time,
    updated: time,
  })
  .meta({ id: 'Job' });
export type JobView = z.output<typeof job>;
