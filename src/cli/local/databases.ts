// Runs SQL on the local databases while no server has them.
//
// Miniflare's `getD1Database` is not used. Each `prepare` there blocks on a second thread, and in the last Miniflare that
// runs on Node 20, a busy machine can wake it too early, which throws. A small Worker takes the statements instead.
import { randomUUID } from 'node:crypto';
import { HOST } from './port.ts';
import type { Setup } from './setup.ts';

export type Statement = [sql: string, ...values: unknown[]];
/** Runs the statements in one transaction. */
export type Transact = <Row>(binding: string, statements: Statement[]) => Promise<D1Result<Row>[]>;

const WORKER = `export default {
  async fetch(request, env) {
    if (request.headers.get('authorization') !== env.PASSWORD) return new Response(null, { status: 403 });
    const { binding, statements } = await request.json();
    const database = env[binding];
    return database
      .batch(statements.map(([sql, ...values]) => database.prepare(sql).bind(...values)))
      .then((results) => Response.json(results), (error) => new Response(error.message, { status: 400 }));
  },
};`;

/** `persist` is the folder that holds the data. */
export async function withDatabases<Value>(
  { d1Databases }: Setup['worker'],
  persist: string,
  work: (transact: Transact) => Promise<Value>,
): Promise<Value> {
  const { Miniflare } = await import('miniflare');
  // Any program on this machine can reach the Worker's port.
  const password = randomUUID();
  const miniflare = new Miniflare({
    host: HOST,
    cf: false,
    defaultPersistRoot: persist,
    modules: true,
    script: WORKER,
    bindings: { PASSWORD: password },
    d1Databases,
  });
  try {
    return await work(async <Row>(binding: string, statements: Statement[]) => {
      const response = await miniflare.dispatchFetch('http://localhost/', {
        method: 'POST',
        headers: { authorization: password },
        body: JSON.stringify({ binding, statements }),
      });
      if (!response.ok) throw new Error(await response.text());
      return (await response.json()) as D1Result<Row>[];
    });
  } finally {
    await miniflare.dispose();
  }
}
