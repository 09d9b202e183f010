import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { withDatabases } from '../../../src/cli/local/databases.ts';
import { migrate } from '../../../src/cli/local/migrate.ts';

const worker = { d1Databases: { NOTES: 'notes' } };
const first = { name: 'first', queries: ['create table notes (text)', "insert into notes values ('one')"] };
const addsTwo = "insert into notes values ('two')";

test('each migration is applied once, and one that fails says why and leaves nothing of itself', async () => {
  const persist = await mkdtemp(join(tmpdir(), 'stepwell-migrate-'));
  onTestFinished(() => rm(persist, { recursive: true }));
  const apply = (...NOTES) => migrate({ worker, migrations: { NOTES } }, persist);

  await apply(first);
  const broken = { name: 'second', queries: [addsTwo, 'drop table missing'] };
  await expect(apply(first, broken)).rejects.toThrow('no such table: missing');
  await apply(first, { name: 'second', queries: [addsTwo] });

  const [notes] = await withDatabases(worker, persist, (transact) => transact('NOTES', [['select text from notes']]));
  expect(notes.results).toEqual([{ text: 'one' }, { text: 'two' }]);
}, 60_000);
