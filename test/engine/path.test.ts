// The path says which runs did not go to their end, since the console's graph goes by it.
import { expect, test } from 'vitest';
import { executes, fails, keysTo, step } from '../support/build.ts';
import { apiInMemory } from '../support/memory-api.ts';

const eachOf = (count, ...actions) => ({ ...step('a', ...actions), forEach: { count } });
const failsOnSecond = {
  id: 'b',
  eval: [{ conditions: [{ value1: '{{payload.n}}', operator: '==', value2: 1 }], actions: [fails()] }],
};
const perRow = executes('b', { n: '{{memory.record}}' }, { stream: true });
const ran = (id, runs = 1, more = {}) => ({ step: id, runs, ...more });

test.each([
  ['an end finishes its own step', [step('a', { type: 'end' })], [ran('a')]],
  [
    'an end cuts short the rows that led to it',
    [eachOf(3, perRow), step('b', { type: 'end' })],
    [ran('a', 1, { unfinished: 1 }), ran('b')],
  ],
  [
    'a failure that onError takes over is counted',
    [eachOf(3, perRow), { ...failsOnSecond, onError: 'c' }, step('c')],
    [ran('a'), ran('b', 3, { failed: 1 }), ran('c')],
  ],
  [
    "a branch that the fork's onError throws away has failed",
    [
      { ...step('a', { type: 'parallel', nextStep: keysTo('b', 'c') }), onError: 'd' },
      step('b', fails()),
      step('c'),
      step('d'),
    ],
    [ran('a', 1, { failed: 1 }), ran('b', 1, { failed: 1 }), ran('c'), ran('d')],
  ],
])('%s', async (_, steps, expected) => {
  const { api } = apiInMemory();
  const { instance } = await api.run(steps);
  expect((await api.instance(instance)).path.steps).toEqual(expected);
});

test('a failed run stays unfinished through a retry and a cancel', async () => {
  const { api } = apiInMemory();
  const { instance } = await api.run([step('a', executes('b')), step('b', fails())]);
  for (const verb of ['retry', 'cancel']) {
    await api.call('POST', `/instances/${instance}/${verb}`);
    expect((await api.instance(instance)).path.steps).toEqual([ran('a'), ran('b', 1, { unfinished: 1 })]);
  }
});
