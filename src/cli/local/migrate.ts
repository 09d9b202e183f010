import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Statement, type Transact, withDatabases } from './databases.ts';
import type { Migration, Setup } from './setup.ts';

/** Wrangler's own record of what has been applied, so that `wrangler d1 migrations` works on the same data. */
const APPLIED_TABLE = `CREATE TABLE IF NOT EXISTS d1_migrations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT UNIQUE,
  applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL
)`;

async function applyMissing(transact: Transact, binding: string, migrations: Migration[]): Promise<void> {
  const [, applied] = await transact<{ name: string }>(binding, [[APPLIED_TABLE], ['SELECT name FROM d1_migrations']]);
  for (const { name, queries } of migrations) {
    if (applied?.results.some((row) => row.name === name)) continue;
    const record: Statement = ['INSERT INTO d1_migrations (name) VALUES (?)', name];
    await transact(binding, [...queries.map((query): Statement => [query]), record]);
  }
}

/**
 * Brings the databases under `persist` up to date. That takes a workerd of its own, without the Worker, so that no call
 * and no alarm meets the old tables. It is not started when there is nothing to apply.
 */
export async function migrate({ worker, migrations }: Setup, persist: string): Promise<void> {
  const stamp = join(persist, 'd1', '.migrated');
  const wanted = JSON.stringify([
    worker.d1Databases,
    Object.values(migrations).flatMap((all) => all.map(({ name }) => name)),
  ]);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  await withDatabases(worker, persist, async (transact) => {
    for (const [binding, all] of Object.entries(migrations)) await applyMissing(transact, binding, all);
  });
  writeFileSync(stamp, wanted);
}
