// Checks what was posted to a page against its fields and buttons, and types it.

import type { Failure } from '../failure.ts';
import { type DecimalMark, readAmount } from '../json/amounts.ts';
import { fromDecimal, toDecimal } from '../json/decimal.ts';
import { asObject, isObject, type Json, type JsonObject, setOwn, toText, walk } from '../json/json.ts';
import { isNumber } from '../json/numbers.ts';
import { pointer } from '../json/pointer.ts';
import { misfit } from '../payload/check.ts';
import { FORMATS } from '../payload/formats.ts';
import { ACTION, type FilledPage, type PageChoice, type PageField } from './page.ts';
import type { FieldType } from './schema.ts';
import type { Word, Words } from './words.ts';

export interface Answer {
  /** Every field, and nothing else but the button. */
  payload: JsonObject;
  /** The same without the optional fields that were left blank. */
  given: JsonObject;
  /** The ids of the files that it holds. */
  files: string[];
}

interface Setting {
  words: Words;
  /** The ids of the files that came with the call. Any other id would be a claim to somebody else's file. */
  files: readonly string[];
}

/** A value, or the word that says what is wrong. */
type Reading = { value: Json } | Word;

/** A browser takes a year that is typed as 27 for the year 0027. */
export const DATES = { min: '1000-01-01', max: '9999-12-31' };

const TICKED = new Set(['true', 'on', 'yes', '1']);
const UNTICKED = new Set(['false', 'off', 'no', '0']);

export function isTicked(value: Json | undefined): boolean {
  return TICKED.has(typed(value)?.toLowerCase() ?? '');
}

/** What was typed, as a browser's form would have sent it. Undefined for a list or an object. */
function typed(value: Json | undefined): string | undefined {
  if (value === undefined || value === null) return '';
  return Array.isArray(value) || isObject(value) ? undefined : toText(value).replaceAll(/\r\n?/g, '\n').trim();
}

export function decimalMarkOf({ lang }: Words): DecimalMark | undefined {
  if (lang === undefined) return undefined;
  return new Intl.NumberFormat(lang, { numberingSystem: 'latn' }).format(0.5).includes(',') ? ',' : '.';
}

/** Keyboards for Chinese, Japanese, Arabic and Persian have digits of their own. */
function inAsciiDigits(text: string): string {
  return text
    .replaceAll(/[\uff0b-\uff19]/g, (wide) => wide.normalize('NFKC'))
    .replaceAll(/[\u0660-\u0669\u06f0-\u06f9]/g, (digit) => String(digit.charCodeAt(0) % 16))
    .replaceAll('\u066c', ' ');
}

function readNumber(value: Json, words: Words): Reading {
  if (isNumber(value)) return { value };
  if (typeof value !== 'string') return 'number';
  const text = inAsciiDigits(value).replace('\u066b', decimalMarkOf(words) ?? '.');
  const usual = readAmount(text, decimalMarkOf(words));
  // A phone's keypad has the decimal mark of the phone's language, which need not be the page's.
  const [amount, other] = usual ? [usual] : [readAmount(text, '.'), readAmount(text, ',')].filter(Boolean);
  if (!amount) return 'number';
  return other ? 'ambiguous' : { value: fromDecimal(toDecimal(amount.digits, 'The number')) };
}

export function chosen(choices: PageChoice[] | undefined, value: Json | undefined): PageChoice | undefined {
  const sent = (one: Json | undefined): string | undefined => typed(one) ?? typed(toText(one ?? null));
  const wanted = sent(value);
  return choices?.find((choice) => sent(choice.value) === wanted);
}

function readText(value: Json, word: Word, format?: string): Reading {
  const text = typed(value);
  return text === undefined || (format && !FORMATS.get(format)?.(text)) ? word : { value: text };
}

const READERS: Record<FieldType, (value: Json, field: PageField, setting: Setting) => Reading> = {
  text: (value) => readText(value, 'text'),
  longText: (value) => readText(value, 'text'),
  email: (value) => readText(value, 'email', 'idn-email'),
  date: (value) => ((typed(value) ?? '') < DATES.min ? 'date' : readText(value, 'date', 'date')),
  number: (value, _field, { words }) => readNumber(value, words),
  checkbox(value, { required }) {
    if (isTicked(value)) return { value: true };
    if (!UNTICKED.has(typed(value)?.toLowerCase() ?? '')) return 'checkbox';
    return required ? 'tick' : { value: false };
  },
  choice: (value, { options }) => chosen(options, value) ?? 'choice',
  file: (value, _field, { files }) => (files.some((id) => id === walk(value, ['id'])) ? { value } : 'file'),
};

const BLANKS: Partial<Record<FieldType, Json>> = { text: '', longText: '', email: '' };
const IF_REQUIRED: Partial<Record<FieldType, Word>> = { checkbox: 'tick', choice: 'choice', file: 'file' };

/** A browser sends a file input that was left empty as a file with no name and no bytes. */
function isBlank(value: Json | undefined): boolean {
  return isObject(value) ? value.filename === '' && value.size === 0 : typed(value) === '';
}

function readButton(buttons: PageChoice[], value: Json | undefined): Reading {
  return chosen(buttons, value) ?? (buttons.length === 1 && isBlank(value) ? buttons[0] : undefined) ?? 'button';
}

/** A misfit is `invalid_payload`, with a problem for each field, in the page's words. */
export function readAnswer(
  { fields = [], buttons = [] }: FilledPage,
  posted: Json,
  setting: Setting,
): Answer | Failure {
  const answer: Answer = { payload: {}, given: {}, files: [] };
  const problems: { path: string; message: string }[] = [];
  const sent = asObject(posted);
  const take = (name: string, reading: Reading): void => {
    if (typeof reading === 'string') problems.push({ path: pointer('', name), message: setting.words[reading] });
    else for (const values of [answer.payload, answer.given]) setOwn(values, name, reading.value);
  };
  for (const field of fields) {
    const { name, type } = field;
    const value = walk(sent, [name]) ?? null;
    if (!isBlank(value)) take(name, READERS[type](value, field, setting));
    else if (field.required) take(name, IF_REQUIRED[type] ?? 'required');
    else if (type === 'checkbox') take(name, { value: false });
    else setOwn(answer.payload, name, BLANKS[type] ?? null);
    const id = type === 'file' && walk(answer.payload, [name, 'id']);
    if (typeof id === 'string') answer.files.push(id);
  }
  if (buttons.length > 0) take(ACTION, readButton(buttons, walk(sent, [ACTION])));
  if (sent !== posted && fields.length > 0) problems.unshift({ path: '', message: 'Send a form, or a JSON object.' });
  if (problems.length === 0) return answer;
  return misfit("the page's fields", problems);
}
