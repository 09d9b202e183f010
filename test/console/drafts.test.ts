import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { moveItem, removePart } from '../../src/console/editor/draft/edits.ts';
import { merge } from '../../src/console/editor/draft/merge.ts';
import {
  parseTyped,
  phoneLikeNumber,
  readLine,
  showValue,
  TypingError,
  withDoubleQuotes,
} from '../../src/console/json/typed.ts';
import { stringifyJson } from '../../src/language/json/json.ts';
import { offers, step } from '../support/build.ts';

function merged(base, mine, theirs) {
  const clashes = [];
  const value = merge(base, mine, theirs, (clash) => clashes.push(clash.path) && clash.mine);
  return { value, clashes };
}

describe('merging two edits', () => {
  const [a, b, c, d] = [...'abcd'].map((id) => ({ id }));

  test.each([
    ['both add', [a], [a, b], [a, c], [a, c, b]],
    ['one removes and one edits another', [a, b], [b], [a, { id: 'b', name: 'B' }], [{ id: 'b', name: 'B' }]],
    ['one reorders and one adds', [a, b, c], [c, a, b], [a, b, c, d], [c, a, b, d]],
    ['they reorder and I edit', [a, b], [{ id: 'a', name: 'A' }, b], [b, a], [b, { id: 'a', name: 'A' }]],
  ])('steps: %s', (_name, base, mine, theirs, steps) => {
    expect(merged({ steps: base }, { steps: mine }, { steps: theirs })).toEqual({ value: { steps }, clashes: [] });
  });

  test('removing a step that the other edited is a clash', () => {
    expect(merged({ steps: [a] }, { steps: [] }, { steps: [{ id: 'a', name: 'A' }] }).clashes).toEqual(['/steps/a']);
  });

  test('an edit never lands on an item that the other moved into its place', () => {
    const [one, two] = [{ url: 'one' }, { url: 'two' }];
    const edited = { ...one, verb: 'DELETE' };
    expect(merged([one, two], [two, one], [edited, two])).toEqual({ value: [two, edited], clashes: [] });
    expect(merged([one, two], [two], [edited, two])).toEqual({ value: [two], clashes: ['/0'] });
  });

  test.each([
    ['move items differently', [1, 2, 3], [2, 1, 3], [1, 3, 2], ''],
    ['rewrite one line', ['a', 'b', 'c'], ['a', 'x', 'y', 'c'], ['a', 'z', 'w', 'c'], ''],
    ['change one line', ['a', 'b'], ['a', 'x'], ['a', 'y'], '/1'],
  ])('it is a clash when both %s', (_name, base, mine, theirs, path) => {
    expect(merged(base, mine, theirs).clashes).toEqual([path]);
  });

  test("a step that one renames takes the other's edit, and no two steps end with one id", () => {
    const [before, renamed] = [step('a', offers('x')), step('b', offers('x'))];
    const merge = (theirs) => merged({ steps: [before] }, { steps: [renamed] }, { steps: theirs });
    expect(merge([{ ...before, name: 'A' }])).toEqual({ value: { steps: [{ ...renamed, name: 'A' }] }, clashes: [] });
    expect(merge([before, { id: 'b' }]).clashes).toEqual(['/steps']);
  });

  test('edits of different items, and an item added, are all kept', () => {
    expect(merged([1, 2], [9, 2], [1, 8])).toEqual({ value: [9, 8], clashes: [] });
    expect(merged([1, 2], [2], [1, 2, 3])).toEqual({ value: [2, 3], clashes: [] });
  });

  test('an item whose save arrived unanswered is not added twice', () => {
    expect(merged([1], [1, 2, 3], [1, 2])).toEqual({ value: [1, 2, 3], clashes: [] });
    expect(merged([1], [1, 2, 3], [1, 2, 4])).toEqual({ value: [1, 2, 4, 3], clashes: [] });
  });
});

describe('editing', () => {
  test('removing a step removes every way to it', () => {
    const first = { ...step('a', offers('b', 'a', 'b'), { type: 'run', ports: { success: 'b' } }), onError: 'b' };
    expect(removePart({ steps: [first, step('b')] }, { step: 'b', part: '' })).toEqual({
      steps: [step('a', offers('a'), { type: 'run', ports: {} })],
    });
  });

  test('reordering steps keeps where the workflow starts', () => {
    expect(moveItem({ steps: [step('a'), step('b')] }, '/steps/0', 1)).toEqual({
      steps: [step('b'), step('a')],
      initialStep: 'a',
    });
  });
});

describe('typed JSON', () => {
  test.each([
    [
      "{a1: 'it\\'s 12', b: [7311940265508812345, -1.10, 2,], /* 3 ' */}",
      '{"a1":"it\'s 12","b":[7311940265508812345,-1.10,2]}',
    ],
    [
      '[+61412345678, 007, 0412345678, 02-9999-0000, 0, 0.5, -0.5]',
      '["+61412345678","007","0412345678","02-9999-0000",0,0.5,-0.5]',
    ],
    ['{a: {a: 1}, b: [{a: 1}, {a: ":"}]}', '{"a":{"a":1},"b":[{"a":1},{"a":":"}]}'],
    ["// note's\n{'__proto__': 1e400, url: 'http://x/*'}", '{"__proto__":1e400,"url":"http://x/*"}'],
  ])('reads %s', (text, json) => {
    expect(stringifyJson(parseTyped(text))).toBe(json);
    expect(withDoubleQuotes(text)).toHaveLength(text.length);
  });

  test.each([
    ['{\n  "a": 1 "b": 2}', 'Line 2, column 10'],
    ['[NaN]', 'JSON has no NaN'],
    ['[007x]', 'Line 1, column 3'],
    ['{"outcome": approved}', 'put text in quotes'],
    ['{"outcome": trusted}', 'put text in quotes'],
    ['+61 412 345 678', 'put text in quotes'],
    ['{"id": {{payload.id}}}', 'Put a placeholder in quotes'],
    ['{"a": [1', 'Close every quote and bracket'],
    ['{"a": 1,\n a /* again */: 2}', 'Line 2, column 2: "a" is there twice'],
  ])('refuses %s', (text, message) => expect(() => parseTyped(text)).toThrow(message));

  test.each(['+61412345678', '007', '0412345678', '{', '{{payload.a}}', '[urgent] Call', '[{{a}}] b', '"Hi" she said'])(
    'a line keeps %s as text',
    (text) => expect([readLine(text), showValue(text)]).toEqual([text, text]),
  );

  test.each(['{"outcome": approved}', '{outcome: 1', '["a", b]', '[1, 2', '"614'])(
    'a line of %s is unfinished',
    (text) => {
      expect(() => readLine(text)).toThrow(TypingError);
      expect(readLine(showValue(text))).toBe(text);
    },
  );

  test('only bare digits of the length of a phone number get a hint', () => {
    expect(phoneLikeNumber('{"a": 5000, "b": "61400000000", "to": [61412345678]}')).toBe('61412345678');
    expect(phoneLikeNumber('[+61412345678, 0412345678, 1.23456789012, 7311940265508812345]')).toBeUndefined();
  });

  test('any value comes back from the editor, and from a line of a form, as it was', () => {
    const property = fc.property(fc.jsonValue(), (value) => {
      const json = stringifyJson(value);
      expect(stringifyJson(parseTyped(stringifyJson(value, 2)))).toBe(json);
      expect(stringifyJson(readLine(showValue(value)))).toBe(json);
    });
    fc.assert(property, { seed: 6, numRuns: 500 });
  });
});
