import { and, desc, eq, ne, type SQL, sql } from 'drizzle-orm';
import type { FrozenApps } from '../../language/apps/schema.ts';
import { parseJson, stringifyJson } from '../../language/json/json.ts';
import { includes, query } from '../../platform/database.ts';
import type { Env } from '../../platform/env.ts';
import { inboxOf } from './inboxes.ts';
import { changeWorkflow, type VersionState } from './published.ts';
import { type Author, versions, workflows } from './tables.ts';
import { nextVersionNumber, unchanged, type WorkflowRow } from './workflows.ts';

/** Who published a version, and what they said of it. */
export interface Byline {
  author: Author | null;
  message: string | null;
}

export interface VersionRow extends Byline {
  number: number;
  state: VersionState;
  created: number;
}

const COLUMNS = {
  number: versions.number,
  state: sql<VersionState>`${versions.state}`,
  created: versions.created,
  author: versions.author,
  message: versions.message,
};

function kept(workflow: string): SQL | undefined {
  return and(eq(versions.workflow, workflow), ne(versions.state, 'deleted'));
}

/**
 * Makes the next version from the draft. One statement draws the number and copies the draft, and only if that is
 * still the draft in `row`, which is the one that was validated. Otherwise the result is undefined.
 * `apps` is what the draft uses of apps, as it was validated. If `live` is given, that must still be the live version.
 */
export async function publishDraft(
  env: Env,
  row: WorkflowRow,
  origin: string,
  { author, message }: Byline = { author: null, message: null },
  apps?: FrozenApps,
  live?: number | null,
): Promise<number | undefined> {
  // Joined as text, so that the draft's numbers keep their digits. A draft has a name, so the comma follows something.
  const ending = apps && `,"apps":${stringifyJson(apps)}}`;
  const definition = ending ? sql`substr(draft, 1, length(draft) - 1) || ${ending}` : sql`draft`;
  const stillLive =
    live === undefined
      ? undefined
      : sql`(select max(number) from versions where workflow = ${row.id} and state = 'ready') is ${live}`;
  const [made] = await changeWorkflow(env, row.id, (db) =>
    db.all<{ number: number }>(sql`
      insert into versions (workflow, uid, number, state, created, origin, credentials, starts, format, definition,
        author, message, inbox)
      select id, uid, ${nextVersionNumber(row.id)}, 'ready', ${env.clock.now()}, ${origin}, credentials, starts, format, ${definition},
        ${author && JSON.stringify(author)}, ${message}, ${inboxOf(parseJson(row.draft))}
      from workflows where ${and(unchanged(row), stillLive)}
      returning number`),
  );
  return made?.number;
}

/** Newest first. */
export function listVersions(env: Env, workflow: string): Promise<VersionRow[]> {
  return query(env.CATALOG, (db) =>
    db.select(COLUMNS).from(versions).where(kept(workflow)).orderBy(desc(versions.number)),
  );
}

/** The one that a start would get, from a list that has the newest first. */
export function liveVersionIn(rows: VersionRow[]): number | null {
  return rows.find(({ state }) => state === 'ready')?.number ?? null;
}

/** A version that names another workflow. `current` says that new instances run it. */
export interface Referrer {
  workflow: string;
  name: string;
  version: number;
  current: boolean;
}

/** The versions, not deleted, that start this workflow or move to it. Those of one workflow come newest first. */
export function listReferring(env: Env, id: string): Promise<Referrer[]> {
  const current = sql`${versions.number} is (select max(number) from versions ready
    where ready.workflow = ${versions.workflow} and ready.state = 'ready')`.mapWith(Boolean);
  return query(env.CATALOG, (db) =>
    db
      .select({ workflow: versions.workflow, name: workflows.name, version: versions.number, current })
      .from(versions)
      .innerJoin(workflows, eq(workflows.id, versions.workflow))
      .where(and(ne(versions.state, 'deleted'), includes(versions.starts, id)))
      .orderBy(workflows.name, desc(versions.number)),
  );
}

export async function setVersionState(env: Env, workflow: string, number: number, state: VersionState): Promise<void> {
  const where = and(kept(workflow), eq(versions.number, number));
  await changeWorkflow(env, workflow, (db) => db.update(versions).set({ state }).where(where));
}

/** False when the version is not inactive. */
export async function deleteVersion(env: Env, workflow: string, number: number): Promise<boolean> {
  const where = and(eq(versions.workflow, workflow), eq(versions.number, number), eq(versions.state, 'inactive'));
  const { meta } = await changeWorkflow(env, workflow, (db) =>
    db.update(versions).set({ state: 'deleted' }).where(where),
  );
  return meta.changes > 0;
}
