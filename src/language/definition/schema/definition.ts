import { z } from 'zod';
import { LIMITS } from '../../limits.ts';
import { pageSchema, wordsSchema } from '../../pages/schema.ts';
import { alertSchema, MOST_ALERTS } from './alerts.ts';
import { annotations, filled, jsonObject, onUndefined } from './common.ts';
import { conditionSchema } from './conditions.ts';
import { labelsSchema } from './labels.ts';
import { stepSchema } from './step.ts';
import { inboxSchema, rateLimitSchema, scheduleSchema, webhookSchema } from './triggers.ts';

export const definitionSchema = z.strictObject({
  $schema: z.string().optional().describe('Where editors find this schema.'),
  id: z
    .string()
    .regex(/^[A-Za-z0-9_-]{1,64}$/)
    .optional()
    .describe('An id that the workflow keeps in every deployment: up to 64 letters, digits, _ and -.'),
  name: filled.describe("The workflow's name."),
  tags: z.array(filled).optional().describe('Distinct words to find the workflow by.'),
  holidays: z
    .array(z.iso.date())
    .max(1000)
    .optional()
    .describe('Dates such as "2027-01-26", which the unit `weekday` of D{} skips.'),
  timezone: filled
    .optional()
    .describe('The IANA zone of dates and schedules. UTC by default.')
    .meta({ examples: ['UTC', 'Australia/Brisbane'] }),
  logLevel: z
    .enum(['off', 'error', 'warn', 'light', 'moderate', 'debug'])
    .optional()
    .describe('How much an instance logs. light by default.'),
  locked: z.boolean().optional().describe('Whether a start needs an API key. True by default.'),
  page: pageSchema.optional().describe('A public form, which a browser sees at the start URL if `locked` is false.'),
  words: wordsSchema.optional().describe("Replaces the fixed words on all of the workflow's pages."),
  credentials: z.array(filled).optional().describe('The vault sets, by id or name, that the workflow may read.'),
  store: jsonObject.optional().describe('Constants, read as {{store.<name>}} and never substituted themselves.'),
  labels: labelsSchema.optional(),
  retentionDays: z
    .number()
    .min(0)
    .max(36_600)
    .optional()
    .describe('Erase instances this many days after they finish. By default they are kept.'),
  maxSteps: z
    .int()
    .min(1)
    .optional()
    .describe('The most step runs and repeats that may follow from one call or row. 100,000 by default.'),
  maxRequests: z
    .int()
    .min(0)
    .optional()
    .describe('The most requests that may follow from one call or row. 10,000 by default.'),
  maxUploadBytes: z
    .int()
    .min(LIMITS.bodyBytes)
    .max(LIMITS.uploadBytes)
    .optional()
    .describe(
      'The most bytes that a call with files may have, up to 100,000,000. By default 1 MiB, or 25 MB if a page asks for a file.',
    ),
  errorHandler: filled.optional().describe('The id of a workflow to start for each unhandled failure.'),
  alerts: z
    .array(alertSchema)
    .max(MOST_ALERTS)
    .optional()
    .describe('Each starts another workflow once when its condition begins, and once when it is over.'),
  onUndefined,
  conditions: z
    .record(z.string(), conditionSchema)
    .optional()
    .describe('Shared conditions by name. {"use": "<name>"} stands for one.'),
  rateLimit: rateLimitSchema.optional().describe('Refuses starts past this rate.'),
  payloadSchema: z
    .union([jsonObject, z.boolean()])
    .optional()
    .describe("A JSON Schema that a start's payload must fit."),
  guard: conditionSchema
    .optional()
    .describe('A condition over payload, request, store and CREDENTIAL that a start must pass.'),
  webhook: webhookSchema
    .optional()
    .describe("Gives the workflow a secret URL, for senders that can't send an API key."),
  inbox: inboxSchema.optional().describe('Starts the workflow for each email to an address.'),
  schedules: z.array(scheduleSchema).optional().describe('Times at which to start the workflow.'),
  initialStep: filled.optional().describe('The id of the step that a start runs. The first by default.'),
  steps: z.array(stepSchema).optional().describe('The steps. One leads to another only by an execution key.'),
  ...annotations,
});
