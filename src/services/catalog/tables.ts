// The catalog database. No foreign keys: a table rebuild by drizzle-kit could fire their cascades.
// Times are milliseconds. After a change here, run `npm run migrations`.

import { sql } from 'drizzle-orm';
import { index, integer, primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { Alert } from '../../language/definition/schema/alerts.ts';
import type { Auth } from '../../language/definition/schema/connection.ts';
import type { JsonObject } from '../../language/json/json.ts';

export const ROLES = ['admin', 'operator', 'read', 'start'] as const;

/** An API key, as it was named when it did something. The record outlives the key. */
export interface Author {
  id: string;
  name: string;
}

export const workflows = sqliteTable('workflows', {
  id: text().primaryKey(),
  /** An id can be used again after a deletion. This never is. */
  uid: text().notNull(),
  /** Numbering goes on from a deleted workflow of the same id, so an id and a number name one definition for ever. */
  firstVersion: integer('first_version').notNull(),
  /** Counts edits. Every write names the revision that it read. */
  revision: integer().notNull(),
  /** Checks a delivery, so that senders go on working whatever happens to `SECRET_KEYS`. */
  webhookHash: text('webhook_hash').notNull(),
  /** The token, sealed, to show to admins. */
  webhookSealed: text('webhook_sealed').notNull(),
  created: integer().notNull(),
  updated: integer().notNull(),
  // From here on, all is taken from the draft.
  name: text().notNull(),
  tags: text({ mode: 'json' }).$type<string[]>().notNull(),
  search: text().notNull(),
  credentials: text({ mode: 'json' }).$type<string[]>().notNull(),
  starts: text({ mode: 'json' }).$type<string[]>().notNull(),
  format: integer().notNull().default(1),
  draft: text().notNull(),
});

/** Rows are never removed: an instance may wake on a deleted version. */
export const versions = sqliteTable(
  'versions',
  {
    workflow: text().notNull(),
    number: integer().notNull(),
    /** Of the workflow that published it. */
    uid: text().notNull(),
    state: text({ enum: ['ready', 'paused', 'inactive', 'deleted'] }).notNull(),
    created: integer().notNull(),
    origin: text().notNull(),
    credentials: text({ mode: 'json' }).$type<string[]>().notNull(),
    starts: text({ mode: 'json' }).$type<string[]>().notNull(),
    format: integer().notNull().default(1),
    definition: text().notNull(),
    /** Null for a version from before authors were kept. */
    author: text({ mode: 'json' }).$type<Author>(),
    message: text(),
    /** The address of its inbox, in its plain form. */
    inbox: text(),
  },
  (table) => [
    primaryKey({ columns: [table.workflow, table.number] }),
    index('versions_by_inbox').on(table.inbox).where(sql`inbox is not null`),
  ],
);

export interface Credential {
  name: string;
  value: string;
  sensitive: boolean;
}

export const credentialSets = sqliteTable('credential_sets', {
  id: text().primaryKey(),
  name: text().notNull().unique(),
  description: text().notNull(),
  revision: integer().notNull(),
  created: integer().notNull(),
  updated: integer().notNull(),
  /** A sensitive value is sealed, in base64. */
  credentials: text({ mode: 'json' }).$type<Credential[]>().notNull(),
  /** Makes the set a connection. */
  auth: text({ mode: 'json' }).$type<Auth>(),
});

export const apiKeys = sqliteTable('api_keys', {
  id: text().primaryKey(),
  /** SHA-256. A key is 256 random bits, so it needs neither a salt nor a slow hash. */
  hash: text().notNull().unique(),
  name: text().notNull(),
  role: text({ enum: ROLES }).notNull(),
  workflows: text({ mode: 'json' }).$type<string[]>(),
  created: integer().notNull(),
});

/** It has no index: each would be another row written, and billed, for every entry. */
export const audit = sqliteTable('audit', {
  id: integer().primaryKey(),
  time: integer().notNull(),
  actor: text({ mode: 'json' }).$type<Author>().notNull(),
  action: text().notNull(),
  /** The id of what was acted on. It is null until a thing that is being created has one. */
  target: text(),
  details: text({ mode: 'json' }).$type<JsonObject>().notNull(),
});

export const JOB_ACTIONS = ['retry', 'cancel', 'erase', 'pause', 'resume', 'migrate'] as const;
export const JOB_STATUSES = ['running', 'stopping', 'stopped', 'completed'] as const;

/** What a job was asked to do. `filter` is as it was given. */
export type JobTask = {
  action: (typeof JOB_ACTIONS)[number];
  filter: JsonObject;
  version?: number | undefined;
  perSecond: number;
  /** Of the whole filter, where that is not kept. It tells a repeat of the job from another. */
  digest?: string;
};

export interface JobCounts {
  matched: number;
  done: number;
  refused: number;
  /** The first few, with their reasons. */
  refusals: { instance: string; code: string; message: string }[];
}

/** What people see of a job. Its chore has the instances that it has yet to reach. */
export const jobs = sqliteTable(
  'jobs',
  {
    id: text().primaryKey(),
    created: integer().notNull(),
    updated: integer().notNull(),
    author: text({ mode: 'json' }).$type<Author>().notNull(),
    task: text({ mode: 'json' }).$type<JobTask>().notNull(),
    status: text({ enum: JOB_STATUSES }).notNull(),
    counts: text({ mode: 'json' }).$type<JobCounts>().notNull(),
  },
  (table) => [index('jobs_by_created').on(table.created, table.id)],
);

export const apps = sqliteTable('apps', {
  id: text().primaryKey(),
  /** Drawn anew by each write, which names the one that it read. */
  stamp: text().notNull(),
  created: integer().notNull(),
  updated: integer().notNull(),
  definition: text().notNull(),
});

/** An alert that is firing. `count` is what it was when the alert began. */
export type StoredAlert = Alert & { since: number; count: number; link: string };

/** A row for each workflow that has an alert firing. Its watcher writes it, and has the last word. */
export const firingAlerts = sqliteTable('firing_alerts', {
  workflow: text().primaryKey(),
  alerts: text({ mode: 'json' }).$type<StoredAlert[]>().notNull(),
});
