// The real Worker in workerd, run by the code that `stepwell dev` runs it with.
import { mkdirSync } from 'node:fs';
import { withDatabases } from '../../src/cli/local/databases.ts';
import { migrate } from '../../src/cli/local/migrate.ts';
import { type RuntimeOptions, startRuntime } from '../../src/cli/local/runtime.ts';
import { packagePath } from '../../src/cli/package.ts';
import { makeSetup } from '../../src/cli/packaging/setup.ts';
import { TEST_VARS } from './vars.ts';

export { bundleWorkerIn as bundleWorker } from '../../src/cli/packaging/service.ts';

const setup = await makeSetup();

/** Wrangler reads no configuration whose assets folder is missing, and these tests don't need the console built. */
export function ensureAssetsFolder() {
  mkdirSync(packagePath('dist', 'console'), { recursive: true });
}

export async function readMigrations() {
  return setup.migrations;
}

/** An object's id is made with its namespace's key. These keys never change, so the ids in a fixture stay good. */
export function steadyNamespaces() {
  const keyed = ([binding, options]) => [binding, { ...options, unsafeUniqueKey: `stepwell-${binding}` }];
  return Object.fromEntries(Object.entries(setup.worker.durableObjects).map(keyed));
}

/** `script` is from `bundleWorker`, or `inject('script')` in a service test. `vars` are laid over `TEST_VARS`. */
export type ServerOptions = Omit<RuntimeOptions, 'setup'>;

/** Gives `work` the index under `persist`, before any server starts on it. It takes only batches. */
export async function withIndex(persist: string, work) {
  await migrate(setup, persist);
  const prepare = (sql) => ({ bind: (...values) => [sql, ...values] });
  return withDatabases(setup.worker, persist, (transact) =>
    work({ prepare, batch: (statements) => transact('INDEX', statements) }),
  );
}

/** Runs beside the Worker, for `keysInBucket`. `src/cli/local/databases.ts` says why Miniflare's own access is not used. */
export const BUCKET_LISTER = {
  name: 'bucket-lister',
  routes: ['*/keys-in-bucket'],
  modules: true,
  r2Buckets: setup.worker.r2Buckets,
  script: `export default {
    fetch: async (_, { FILES }) => Response.json((await FILES.list()).objects.map(({ key }) => key)),
  };`,
};

export async function keysInBucket({ origin }) {
  return (await fetch(`${origin}/keys-in-bucket`)).json();
}

export async function startServer(options: ServerOptions) {
  const vars = { ...TEST_VARS, ...options.vars };
  return { ...(await startRuntime({ ...options, setup, vars })), adminKey: vars.ADMIN_KEY };
}
