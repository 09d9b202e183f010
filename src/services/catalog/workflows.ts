// Workflows and their drafts. D1 has no transactions, so each write is one statement that names what it expects.
import { and, type Column, eq, ne, or, type SQL, sql } from 'drizzle-orm';
import { workflowReferences } from '../../language/definition/reads.ts';
import type { Definition } from '../../language/definition/schema.ts';
import { type Json, type JsonObject, parseJson, stringifyJson } from '../../language/json/json.ts';
import { fold } from '../../language/searching.ts';
import { includes, type Paging, pagedHere, query } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { changeWorkflow, WORKFLOW_ID } from './published.ts';
import { versions, workflows } from './tables.ts';
import { newToken, storeToken } from './webhook-tokens.ts';

export type WorkflowRow = typeof workflows.$inferSelect;
/** It has a name. Anything else in it may be wrong. */
export type Draft = JsonObject & { name: string };
export type WorkflowStatus = 'draft' | 'ready' | 'paused';
export type WorkflowSort = 'name' | 'created' | 'updated';

type DraftColumns = Pick<WorkflowRow, 'name' | 'tags' | 'search' | 'credentials' | 'starts' | 'draft' | 'updated'>;

function textsIn(list: Json | undefined): string[] {
  return Array.isArray(list) ? [...new Set(list.filter((item) => typeof item === 'string'))] : [];
}

function draftColumns(env: Env, id: string, draft: Draft): DraftColumns {
  const tags = textsIn(draft.tags);
  const description = typeof draft.description === 'string' ? draft.description : '';
  const starts = textsIn(workflowReferences(draft as unknown as Definition).map((reference) => reference.id));
  return {
    name: draft.name,
    tags,
    search: [id, draft.name, ...tags, description.slice(0, 2000)].join('\n'),
    credentials: textsIn(draft.credentials),
    starts: starts.filter((other) => WORKFLOW_ID.test(other)),
    draft: stringifyJson(draft),
    updated: env.clock.now(),
  };
}

/** Matches the workflow only while nobody has edited or replaced it since `row` was read. */
export function unchanged(row: WorkflowRow): SQL | undefined {
  return and(eq(workflows.id, row.id), eq(workflows.uid, row.uid), eq(workflows.revision, row.revision));
}

export function nextVersionNumber(id: string): SQL {
  return sql`(select coalesce(max(number), 0) + 1 from versions where workflow = ${id})`;
}

export function readWorkflow(env: Env, id: string): Promise<WorkflowRow | undefined> {
  return query(env.CATALOG, (db) => db.select().from(workflows).where(eq(workflows.id, id)).get());
}

/** Undefined when the id is taken. */
export function createWorkflow(env: Env, id: string, draft: Draft): Promise<WorkflowRow | undefined> {
  const columns = draftColumns(env, id, draft);
  const identity = { id, uid: env.uuid(), firstVersion: nextVersionNumber(id), ...storeToken(env, newToken()) };
  const row = { ...columns, ...identity, revision: 1, created: columns.updated };
  return changeWorkflow(env, id, (db) => db.insert(workflows).values(row).onConflictDoNothing().returning().get());
}

/** Undefined when the workflow has changed since `row` was read. */
export function saveDraft(env: Env, row: WorkflowRow, draft: Draft): Promise<WorkflowRow | undefined> {
  const columns = { ...draftColumns(env, row.id, draft), revision: row.revision + 1 };
  return query(env.CATALOG, (db) => db.update(workflows).set(columns).where(unchanged(row)).returning().get());
}

export async function rotateWebhookToken(env: Env, id: string): Promise<string | undefined> {
  const token = newToken();
  const columns = storeToken(env, token);
  const { meta } = await changeWorkflow(env, id, (db) => db.update(workflows).set(columns).where(eq(workflows.id, id)));
  return meta.changes > 0 ? token : undefined;
}

/** Its versions stay, marked as deleted, for the instances that began on them. */
export async function deleteWorkflow(env: Env, { id, uid }: WorkflowRow): Promise<void> {
  const same = and(eq(workflows.id, id), eq(workflows.uid, uid));
  const itsVersions = and(eq(versions.workflow, id), sql`exists (select 1 from workflows where ${same})`);
  await changeWorkflow(env, id, (db) =>
    db.batch([db.update(versions).set({ state: 'deleted' }).where(itsVersions), db.delete(workflows).where(same)]),
  );
}

const readyVersion = sql<number | null>`(select max(number) from versions where workflow = id and state = 'ready')`;
const status = sql<WorkflowStatus>`case
  when ${readyVersion} is not null then 'ready'
  when exists (select 1 from versions where workflow = id and state <> 'deleted') then 'paused'
  else 'draft' end`;

export interface WorkflowFilter extends Paging {
  sort: WorkflowSort;
  descending: boolean;
  q?: string;
  tag?: string;
  status?: WorkflowStatus;
}

export type WorkflowSummary = Pick<WorkflowRow, 'id' | 'name' | 'tags' | 'firstVersion' | 'created' | 'updated'> & {
  version: number | null;
  status: WorkflowStatus;
  sortValue: string | number;
};

/** SQLite knows nothing of accents, and would read every row too, so the search and the order are done here. */
export async function listWorkflows(env: Env, filter: WorkflowFilter): Promise<WorkflowSummary[]> {
  const { id, name, tags, firstVersion, created, updated } = workflows;
  const wanted = fold(filter.q ?? '');
  const where = and(
    filter.tag === undefined ? undefined : includes(tags, filter.tag),
    filter.status && eq(status, filter.status),
  );
  const search = wanted ? sql<string>`${workflows.search}` : sql<string>`''`;
  const columns = { id, name, tags, firstVersion, created, updated, version: readyVersion, status, search };
  const rows = await query(env.CATALOG, (db) => db.select(columns).from(workflows).where(where));
  const found = rows
    .filter((row) => row.search.split('\n').some((line) => fold(line).includes(wanted)))
    // The name is cut short because its sort value travels in the cursor.
    .map((row) => ({ ...row, sortValue: filter.sort === 'name' ? row.name.slice(0, 200) : row[filter.sort] }));
  return pagedHere(found, { by: (row) => [row.sortValue, row.id], descending: filter.descending }, filter);
}

export async function listWorkflowIds(env: Env): Promise<string[]> {
  const rows = await query(env.CATALOG, (db) => db.select({ id: workflows.id }).from(workflows));
  return rows.map(({ id }) => id);
}

const MOST_MOVERS = 50;

/** The drafts and ready versions that have a `move`. Undefined when there are too many to load. */
export async function listMovers(env: Env): Promise<Definition[] | undefined> {
  const moves = (text: Column): SQL => sql`instr(${text}, '"type":"move"') > 0`;
  const rows = await query(env.CATALOG, (db) =>
    db
      .select({ id: workflows.id, text: workflows.draft })
      .from(workflows)
      .where(moves(workflows.draft))
      .union(
        db
          .select({ id: versions.workflow, text: versions.definition })
          .from(versions)
          .where(and(eq(versions.state, 'ready'), moves(versions.definition))),
      )
      .limit(MOST_MOVERS + 1),
  );
  if (rows.length > MOST_MOVERS) return undefined;
  return rows.map(({ id, text }) => ({ ...(parseJson(text) as unknown as Definition), id }));
}

/** The other workflows whose draft or running version runs this one, moves to it, or has it as error handler or in an alert. */
export function listStarters(env: Env, id: string): Promise<{ id: string; name: string }[]> {
  const running = sql`(select versions.starts from versions
    where workflow = workflows.id and state = 'ready' order by number desc limit 1)`;
  return query(env.CATALOG, (db) =>
    db
      .select({ id: workflows.id, name: workflows.name })
      .from(workflows)
      .where(and(ne(workflows.id, id), or(includes(workflows.starts, id), includes(running, id))))
      .orderBy(workflows.name)
      .limit(100),
  );
}
