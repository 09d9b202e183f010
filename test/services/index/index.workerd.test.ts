import { expect, test } from 'vitest';
import { index } from '../../../src/services/index/index.ts';
import { brokenD1, watchD1 } from '../../support/d1.ts';
import { env, unique } from '../../support/worker.ts';
import { summary as plain } from './summary.ts';

const now = Date.now();
const summary = (workflow, more = {}) => plain(workflow, { id: unique('instance'), ...more });

const list = async (workflow, filter = {}) =>
  (await index.listInstances(env, { workflow, ...filter }, { limit: 500 })).rows;

test('summaries that arrive together are one transaction, of two rows each, with one group and one tally', async () => {
  const workflow = unique();
  const { batches, database } = watchD1(env.INDEX);
  await Promise.all(
    Array.from({ length: 150 }, () =>
      index.putInstance({ ...env, INDEX: database }, summary(workflow, { created: now, updated: now })),
    ),
  );
  expect(batches.map(({ written }) => written).filter(Boolean)).toEqual([302]);
  expect(await list(workflow)).toHaveLength(150);
});

test('more text than one parameter holds is all written', async () => {
  const workflow = unique();
  const warnings = Array(20).fill('語'.repeat(5000));
  await Promise.all(Array.from({ length: 60 }, () => index.putInstance(env, summary(workflow, { warnings }))));
  expect(await list(workflow, { q: '語語' })).toHaveLength(60);
});

test('a summary that is too large for the database fails alone', async () => {
  const workflow = unique();
  const file = { id: unique('file'), name: 'x'.repeat(3_000_000), size: 5, created: '2026-03-04T05:06:07.089Z' };
  const summaries = [summary(workflow), summary(workflow, { files: [file] }), summary(workflow)];
  const writes = await Promise.allSettled(summaries.map((one) => index.putInstance(env, one)));
  expect(writes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect(await list(workflow)).toHaveLength(2);
});

test("a file that an instance has deleted leaves the list, and other instances' files stay", async () => {
  const fileNamed = (name) => ({ id: unique('file'), name, size: 5, created: '2026-03-04T05:06:07.089Z' });
  const [kept, lost, others] = ['kept', 'lost', 'others'].map(fileNamed);
  const [loser, other] = [summary(unique(), { files: [kept, lost] }), summary(unique(), { files: [others] })];
  await Promise.all([loser, other].map((one) => index.putInstance(env, one)));
  await Promise.all([
    index.putInstance(env, { ...loser, revision: 2, files: [kept], lostFiles: true }),
    index.putInstance(env, { ...other, revision: 2, files: [] }),
  ]);
  const names = async ({ id }) => (await index.listFiles(env, { limit: 10, instance: id })).map(({ name }) => name);
  expect([await names(loser), await names(other)]).toEqual([['kept'], ['others']]);
});

test('the higher revision wins, in whatever order they come', async () => {
  const first = summary(unique(), { status: 'running', finished: null });
  const error = { code: 'request_failed', message: 'No "answer"', step: 'a' };
  await Promise.all([
    index.putInstance(env, { ...first, revision: 3, status: 'failed', error }),
    index.putInstance(env, first),
  ]);
  await index.putInstance(env, { ...first, revision: 2 });
  expect(await list(first.workflow)).toMatchObject([{ status: 'failed', error }]);
});

test("an instance's files are listed as they grow, and go with it", async () => {
  const file = { id: unique('file'), name: 'out.csv', size: 5, lines: 1, created: '2026-03-04T05:06:07.089Z' };
  const first = summary(unique(), { files: [file] });
  const files = () => index.listFiles(env, { limit: 10, instance: first.id });
  await index.putInstance(env, first);
  await index.putInstance(env, { ...first, revision: 2, files: [{ ...file, size: 9 }] });
  await index.putInstance(env, first);
  expect(await files()).toMatchObject([{ id: file.id, size: 9, created: Date.parse(file.created) }]);
  await Promise.all([index.putInstance(env, { ...first, revision: 3 }), index.removeInstance(env, first.id)]);
  expect([await files(), await list(first.workflow)]).toEqual([[], []]);
});

test('a failed write rejects for all in the batch', async () => {
  const writes = [1, 2].map(() =>
    index.putInstance({ ...env, INDEX: brokenD1 }, summary('any')).catch((error) => error),
  );
  for (const error of await Promise.all(writes)) expect(error).toMatchObject({ code: 'unavailable' });
});

test.each(['created', 'updated'])('a page by %s reads a page of rows, not the whole workflow', async (sort) => {
  const workflow = unique();
  const rows = Array.from({ length: 2000 }, (_, n) =>
    summary(workflow, { created: n * 60_000, updated: n * 60_000, status: n % 3 > 0 ? 'completed' : 'waiting' }),
  );
  await Promise.all(rows.map((row) => index.putInstance(env, row)));
  const { batches, database } = watchD1(env.INDEX);
  const after = [1000 * 60_000, ''];
  const page = await index.listInstances({ ...env, INDEX: database }, { workflow }, { sort, limit: 10, after });
  expect(page.rows.map((row) => row[sort] / 60_000)).toEqual(Array.from({ length: 10 }, (_, n) => 999 - n));
  expect(batches.reduce((sum, { read }) => sum + read, 0)).toBeLessThan(300);
});
