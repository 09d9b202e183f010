// JSON as people type it: single quotes, bare keys, comments and trailing commas.
import JSON5 from 'json5';
import { type Json, mapLeaves, numberFrom, parseJson, stringifyJson } from '../../language/json/json.ts';

const TOKEN =
  /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\/\/[^\n]*|\/\*.*?\*\/|[\p{L}$_][\p{L}\p{M}\p{N}$_]*|[+-]?[\d.][\w.+-]*/gsu;
const TOKEN_OR_MARK = new RegExp(`${TOKEN.source}|[{}:]`, TOKEN.flags);
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
/** A phone number or a code. As a number it would lose its plus or its zeros. */
const DIGITS_AS_TEXT = /^[+0]\d[\d.-]*$/;
const LIKE_A_PHONE_NUMBER = /^[1-9]\d{7,14}$/;
/** How a line begins that is meant as an object, a list or quoted text. `{{name}}` and `[urgent]` are not. */
const MEANT_AS_JSON = /^\s*(?:\{\s*(?:["']|[\w$]+\s*:)|\[\s*(?:["'[]|\{(?!\{)|-?[\d.]+\s*,)|"(?:\\.|[^"\\])*$)/s;

export class TypingError extends Error {
  constructor(
    message: string,
    readonly line = 1,
    readonly column = 1,
  ) {
    super(message);
  }
}

/** What is wrong with some text, as plain data. */
export type Fault = Pick<TypingError, 'message' | 'line' | 'column'>;

function faultAt(line: number, column: number, reason: string): TypingError {
  return new TypingError(`Line ${line}, column ${column}: ${reason}`, line, column);
}

/** `before` is the text ahead of the character that JSON5 could not take. */
function adviceOn(reason: string, before: string): string {
  if (reason.includes('end of input')) return 'Close every quote and bracket.';
  if (reason.includes("'\\n'")) return 'Close the quote, and write a line break inside text as \\n.';
  if (reason.includes("'{'") && before.endsWith('{')) return 'Put a placeholder in quotes, as in "{{payload.id}}".';
  if (/["'\]}]\s*$/.test(before) || /['"[{]'$/.test(reason))
    return 'Put a comma between items, and put text in quotes.';
  return 'To mend it, put text in quotes, "like this", and give each name a value.';
}

function checkSyntax(text: string): void {
  try {
    JSON5.parse(text.replace(TOKEN, (token) => (DIGITS_AS_TEXT.test(token) ? '1'.repeat(token.length) : token)));
  } catch (error) {
    const { message, lineNumber, columnNumber } = error as Error & { lineNumber: number; columnNumber: number };
    const reason = message.replace('JSON5: ', '').replace(/ at \d+:\d+$/, '');
    const before = text.split('\n')[lineNumber - 1]?.slice(0, columnNumber - 1) ?? '';
    throw faultAt(lineNumber, columnNumber, `${reason}. ${adviceOn(reason, before)}`);
  }
}

/** Of two values with one name, JSON5 would keep the last without a word. The syntax must have been checked. */
function checkNames(text: string): void {
  const open: Set<string>[] = [];
  let last = { token: '', index: 0 };
  for (const { 0: token, index } of text.matchAll(TOKEN_OR_MARK)) {
    if (token === '{') open.push(new Set());
    else if (token === '}') open.pop();
    else if (token === ':') {
      const name = /^["']/.test(last.token) ? JSON5.parse<string>(last.token) : last.token;
      if (open.at(-1)?.has(name)) {
        const lines = text.slice(0, last.index).split('\n');
        throw faultAt(lines.length, (lines.at(-1)?.length ?? 0) + 1, `"${name}" is there twice. Rename or remove one.`);
      }
      open.at(-1)?.add(name);
    } else if (token[0] !== '/') last = { token, index };
  }
}

/** JSON5 would round long numbers, so they pass through it as marked text. */
export function parseTyped(text: string): Json {
  checkSyntax(text);
  checkNames(text);
  const mark = `number-${Math.random()}:`;
  const marked = text.replace(TOKEN, (token) => {
    if (DIGITS_AS_TEXT.test(token)) return `"${token}"`;
    return JSON_NUMBER.test(token) ? `"${mark}${token}"` : token;
  });
  return mapLeaves(JSON5.parse<Json>(marked), (leaf) => {
    if (typeof leaf === 'number' && !Number.isFinite(leaf)) {
      throw new TypingError(`JSON has no ${leaf}. If it is a word, put text in quotes.`);
    }
    return typeof leaf === 'string' && leaf.startsWith(mark) ? numberFrom(leaf.slice(mark.length)) : leaf;
  });
}

/** The first number in some JSON that may have been meant as a phone number. */
export function phoneLikeNumber(text: string): string | undefined {
  return text.match(TOKEN)?.find((token) => LIKE_A_PHONE_NUMBER.test(token));
}

/** The same text with double quotes, and every character where it was, for a parser of strict JSON. */
export function withDoubleQuotes(text: string): string {
  return text.replace(TOKEN, (token) =>
    token[0] === "'" ? `"${token.slice(1, -1).replace(/\\?"|\\'/g, blank)}"` : token,
  );
}

function blank(text: string): string {
  return '_'.repeat(text.length);
}

/** JSON where it is JSON (`5`, `true`, `"5"`), and otherwise text. */
export function readValue(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

/** One line of a form. A line that begins like JSON has to be JSON, so that a slip in it is not stored as text. */
export function readLine(text: string): Json {
  return MEANT_AS_JSON.test(text) ? parseTyped(text) : readValue(text);
}

/** The line that reads as the value. */
export function showValue(value: Json): string {
  const isPlain = typeof value === 'string' && value !== '' && !MEANT_AS_JSON.test(value) && readValue(value) === value;
  return isPlain ? value : stringifyJson(value);
}
