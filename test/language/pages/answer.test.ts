import { expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../../src/language/json/json.ts';
import { readAnswer } from '../../../src/language/pages/answer.ts';
import { pageOf } from '../../../src/language/pages/page.ts';
import { WORDS, wordsOf } from '../../../src/language/pages/words.ts';
import { validate } from '../../../src/language/validate/validate.ts';
import { returns, step } from '../../support/build.ts';

/** The field's value as JSON, or the name of the word that refuses it. */
function read(field, value, lang?) {
  const page = pageOf({ fields: [{ name: 'constructor', ...field }] });
  const answer = readAnswer(page, value === undefined ? {} : { constructor: value }, {
    words: wordsOf({ lang }),
    files: [],
  });
  if (answer.payload) return stringifyJson(answer.payload.constructor);
  return Object.keys(WORDS).find((word) => WORDS[word] === answer.details.problems[0].message);
}

test.each([
  [' 12.50 ', '12.5'],
  ['007', '7'],
  ['12,5', '12.5'],
  ['$1,249.95', '1249.95'],
  ['1 234,50', '1234.5'],
  ['−3', '-3'],
  ['１２', '12'],
  ['١٢٫٥', '12.5'],
  ['12345678901234567890.12', '12345678901234567890.12'],
  [parseJson('9007199254740993'), '9007199254740993'],
  [0, '0'],
  ['1,200', 'ambiguous'],
  ['1,200', '1200', 'en'],
  ['1,200', '1.2', 'de'],
  ['12.5', '12.5', 'de'],
  ['0x10', 'number'],
  ['Infinity', 'number'],
  [true, 'number'],
  [['1', '2'], 'number'],
])('the number %j is %s', (typed, expected, lang?) => {
  expect(read({ type: 'number' }, typed, lang)).toBe(expected);
});

test('a number is read back from the way that its language writes it', () => {
  let seed = 7;
  for (const lang of ['en', 'de', 'fr', 'de-CH', 'en-IN', 'sv', 'pt-BR']) {
    const format = new Intl.NumberFormat(lang);
    for (let round = 0; round < 100; round++) {
      seed = (seed * 48_271) % 2_147_483_647;
      const number = ((seed % 10 ** (1 + (round % 9))) - 4) / 10 ** (round % 4);
      expect(read({ type: 'number' }, format.format(number), lang)).toBe(String(number));
    }
  }
});

const options = ['Card', { label: 'Two', value: 2 }];
test.each([
  [{}, ' a\r\nb ', '"a\\nb"'],
  [{}, undefined, '""'],
  [{}, { a: 1 }, 'text'],
  [{ required: true }, '  ', 'required'],
  [{ type: 'number' }, '', 'null'],
  [{ type: 'email' }, 'zoë@example.com ', '"zoë@example.com"'],
  [{ type: 'email' }, 'zoe@', 'email'],
  [{ type: 'date' }, '2028-02-29', '"2028-02-29"'],
  [{ type: 'date' }, '2027-02-29', 'date'],
  [{ type: 'date' }, '0027-02-28', 'date'],
  [{ type: 'checkbox' }, 'on', 'true'],
  [{ type: 'checkbox' }, undefined, 'false'],
  [{ type: 'checkbox' }, 'maybe', 'checkbox'],
  [{ type: 'checkbox', required: true }, false, 'tick'],
  [{ type: 'choice', options }, '2', '2'],
  [{ type: 'choice', options }, 'Cash', 'choice'],
  [{ type: 'file' }, { filename: '', size: 0 }, 'null'],
  [{ type: 'file' }, 'receipt.pdf', 'file'],
])('%j takes %j as %s', (field, typed, expected) => {
  expect(read(field, typed)).toBe(expected);
});

const problemsOf = (definition) =>
  validate({ name: 'Test', ...definition }).map(({ code, path }) => `${code} ${path.replace(/.*\/page/, '')}`);
const asking = (page, body = {}) => ({
  steps: [step('a', returns({}, { nextStep: [{ name: 'k', id: 'b', page }] })), step('b', returns(body))],
});

test.each([
  [{ fields: [{ name: 'a' }, { name: 'a' }] }, 'invalid_page /fields/1/name'],
  [{ fields: [{ name: '_form' }] }, 'invalid_page /fields/0/name'],
  [{ fields: [{ name: 'action' }], buttons: [{ label: 'Go' }] }, 'invalid_page /fields/0/name'],
  [{ fields: [{ name: 'a', type: 'choice' }] }, 'invalid_page /fields/0'],
  [{ fields: [{ name: 'a', options: ['x'] }] }, 'no_effect /fields/0/options'],
  [{ buttons: [{ label: 'Go' }, { label: 'Stop', value: 'Go' }] }, 'invalid_page /buttons/1'],
  [{ words: { lang: 'German' } }, 'invalid_page /words/lang'],
  [{ title: '{{fetched.data}}' }, 'unresolved_placeholder /title'],
])('the validator finds the fault in %j', (page, problem) => {
  expect(problemsOf(asking(page))).toEqual([problem]);
});

test("the validator knows a step's payload from its page, and what a public form may read", () => {
  const page = { fields: [{ name: 'comment' }], buttons: [{ label: 'Go' }] };
  expect(problemsOf(asking(page, '{{payload.comment}} {{payload.action}}'))).toEqual([]);
  expect(validate({ name: 'Test', ...asking(page, '{{payload.coment}}') })[0].message).toContain(
    'Did you mean "comment"?',
  );
  const steps = [step('a', returns())];
  expect(problemsOf({ steps, page })).toEqual(['no_effect ']);
  expect(problemsOf({ steps, locked: false, page: { text: '{{payload.x}}' } })).toEqual(['store_not_available /text']);
});
