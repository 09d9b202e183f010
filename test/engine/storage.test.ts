import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { Document } from '../../src/engine/storage/document.ts';
import { Records } from '../../src/engine/storage/records.ts';
import { editFor } from '../../src/engine/storage/save-edit.ts';
import { sizeOf } from '../../src/engine/storage/size.ts';
import { SqlRows } from '../../src/host/sql-rows.ts';
import { Failure } from '../../src/language/failure.ts';
import { parseJson, stringifyJson } from '../../src/language/json/json.ts';
import { ports } from './bare.ts';
import { MemoryRows } from './memory-rows.ts';
import { posts, pushes, sandbox, step, URL_ } from './sandbox.ts';

it('reads records back as a map would, however they are packed, spilled and reopened', () => {
  const name = fc.constantFrom(...'abcdefgh');
  const move = fc.oneof(
    fc.tuple(fc.constant('put'), name, fc.constantFrom(1, 50, 20_000)),
    fc.tuple(fc.constant('delete'), name),
    fc.tuple(fc.constantFrom('commit', 'reopen', 'seal')),
  );
  fc.assert(
    fc.property(fc.array(move, { maxLength: 40, size: 'max' }), name, (moves, after) => {
      const rows = new MemoryRows();
      const model = new Map();
      let records = new Records(rows, ports);
      for (const [at, [kind, id, size]] of moves.entries()) {
        if (kind === 'put') model.set(id, JSON.stringify(`${at}\t\n`.padEnd(size, 'x')));
        if (kind === 'put') records.put(`t/${id}`, model.get(id));
        else if (kind === 'delete') model.delete(id) && records.delete(`t/${id}`);
        else rows.apply(records.takeTransaction() ?? { writes: [] });
        if (kind === 'seal') records.beginSealing();
        if (kind === 'reopen') records = new Records(rows, ports);
        expect(records.get(`t/${id}`)).toBe(model.get(id));
        expect(records.list('t', after, 3)).toEqual(
          [...model]
            .filter(([other]) => other > after)
            .sort()
            .slice(0, 3),
        );
      }
    }),
    { seed: 1, numRuns: 150 },
  );
});

it('reads records back through the stack, its rewriting and its spilling, and leaves no row behind', () => {
  const name = fc.constantFrom(...'abcdef');
  const move = fc.oneof(
    { weight: 4, arbitrary: fc.tuple(fc.constant('put'), name, fc.constantFrom(1, 40_000, 400_000, 700_000)) },
    { weight: 2, arbitrary: fc.tuple(fc.constant('delete'), name) },
    {
      weight: 4,
      arbitrary: fc.tuple(fc.constantFrom('commit', 'commit', 'reopen'), fc.constantFrom(99, 99, 99, 9, 0)),
    },
  );
  let stacked = 0;
  fc.assert(
    fc.property(fc.array(move, { maxLength: 50, size: 'max' }), (moves) => {
      const rows = new MemoryRows();
      const model = new Map();
      let records = new Records(rows, ports);
      const commit = (runs) => rows.apply(records.takeTransaction(runs) ?? { writes: [] });
      const brief = (list) => list.map(([id, text]) => [id, text?.slice(0, 5)]);
      for (const [at, [kind, id, size]] of moves.entries()) {
        if (kind === 'put') {
          records.put(`t/${id}`, `"${at}`.padEnd(size, 'x'), !model.has(id));
          model.set(id, `"${at}`.padEnd(size, 'x'));
        } else if (kind === 'delete') model.delete(id) && records.delete(`t/${id}`);
        else commit(id);
        if (kind === 'reopen') records = new Records(rows, ports);
        if (rows.rows.has('head/1')) stacked++;
        expect(brief(records.list('t', '', 9))).toEqual(brief([...model].sort()));
        if (typeof id === 'string') expect(records.get(`t/${id}`) === model.get(id)).toBe(true);
      }
      for (const id of model.keys()) records.delete(`t/${id}`);
      records.put('core', '{}');
      records.spill();
      commit(0);
      expect([...rows.rows.keys()].sort()).toEqual(['core', 'head']);
    }),
    { seed: 1, numRuns: 60 },
  );
  expect(stacked).toBeGreaterThan(50);
});

it('refuses a format that it does not know', () => {
  const rows = new MemoryRows();
  rows.apply({ writes: [['head', '[3,false]']] });
  expect(() => new Records(rows, ports)).toThrow(/format 3/);
});

it('stores a document whole through any saves, knows its size, and can undo each', () => {
  const save = fc.record({
    path: fc.array(fc.constantFrom('a', 'b', '0', '1', '__proto__'), { minLength: 1, maxLength: 3 }),
    mode: fc.constantFrom('set', 'set', 'push', 'spread', 'remove', 'increment'),
    value: fc.constantFrom('1', 'null', '[1,[2]]', '{"a":{}}', '7311940265508812345', `"${'é'.repeat(5000)}"`),
    afterwards: fc.constantFrom('keep', 'undo', 'store', 'reload'),
  });
  fc.assert(
    fc.property(fc.array(save, { maxLength: 40, size: 'max' }), (saves) => {
      const records = new Records(new MemoryRows(), ports);
      let document = new Document({});
      for (const { path, mode, value, afterwards } of saves) {
        const before = parseJson(stringifyJson(document.value));
        try {
          const edit = editFor(document.value, ['instance', ...path], mode, parseJson(value));
          const undo = edit && document.apply(edit);
          if (undo && afterwards === 'undo') document.apply(undo);
        } catch (error) {
          if (!(error instanceof Failure)) throw error;
        }
        if (afterwards === 'undo') expect(document.value).toEqual(before);
        expect(document.size).toBe(sizeOf(document.value));
        if (afterwards === 'keep') continue;
        const loaded = Document.load(records, 'd', parseJson(stringifyJson(document.store(records, 'd'))));
        expect(stringifyJson(loaded.value)).toBe(stringifyJson(document.value));
        if (afterwards === 'reload') document = loaded;
      }
    }),
    { seed: 2, numRuns: 200 },
  );
});

it('commits a growing array in bytes that grow with the rows, not with their square', async () => {
  const written = async (count) => {
    const box = sandbox({
      ...step('a', pushes('x'.repeat(1000)), posts(URL_, {}, { stream: true })),
      forEach: { count },
    });
    const commits = vi.spyOn(SqlRows.prototype, 'apply');
    const call = await box.start();
    const writes = commits.mock.calls.flatMap(([transaction]) => transaction.writes);
    const bytes = writes.reduce((sum, [, value]) => sum + (value?.length ?? 0), 0);
    commits.mockRestore();
    expect(call.view.data.seen).toHaveLength(count);
    return bytes;
  };
  expect((await written(1200)) / (await written(300))).toBeLessThan(5);
});

it('measures no text as less than half of its JSON', () => {
  const texts = ['\u0001'.repeat(100), '"\\'.repeat(100), '\n€\u001f'.repeat(100)];
  for (const value of [...texts, { [texts[0]]: 1 }])
    expect(2 * sizeOf(value)).toBeGreaterThanOrEqual(Buffer.byteLength(JSON.stringify(value)));
});
