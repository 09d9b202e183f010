// Turns what is typed into the test dock into a call.
import type { Json } from '../../language/json/json.ts';
import { checkedHeader } from '../../language/messages/request.ts';
import { parseTyped } from '../json/typed.ts';

export interface TestInput {
  payload: string;
  headers: string;
  query: string;
}

interface TestCall {
  /** Empty, or with its question mark. */
  search: string;
  headers: Record<string, string>;
  body: Json | Blob;
}

export function linesOf(text: string): string[] {
  return text
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter(Boolean);
}

function headerOn(line: string): [name: string, value: string] {
  const colon = line.indexOf(':');
  if (colon < 1) throw new Error(`The header "${line.slice(0, 40)}" needs a name and a colon, as in X-Shop: north.`);
  return checkedHeader(line.slice(0, colon).trim(), line.slice(colon + 1).trim());
}

/** The parameters as a URL has them. A whole URL may be pasted. */
export function parametersOf(text: string): string[] {
  return linesOf(text).flatMap((line) => {
    const query = /^https?:\/\//i.test(line) ? (/\?([^#]*)/.exec(line)?.[1] ?? '') : line.replace(/^\?/, '');
    return query.replaceAll('#', '%23').split('&').filter(Boolean);
  });
}

/**
 * The typed headers travel inside one header of their own, and the server gives the workflow only those. So they can't
 * replace the console's API key, and nothing of the console's or the browser's reaches the workflow.
 */
export function testCallOf(input: TestInput): TestCall {
  const typed = linesOf(input.headers).map(headerOn);
  const givenType = typed.find(([name]) => name === 'content-type')?.[1];
  const type = givenType ?? 'application/json';
  const seen = new URLSearchParams(givenType === undefined ? [['content-type', type], ...typed] : typed);
  const parameters = parametersOf(input.query);
  const isJson = /^application\/([\w.-]+\+)?json\s*(;|$)/i.test(type);
  return {
    search: parameters.length > 0 ? `?${parameters.join('&')}` : '',
    headers: { 'workflow-test-headers': `${seen}`, ...(!isJson && { 'content-type': type }) },
    body: isJson ? parseTyped(input.payload.trim() || '{}') : new Blob([input.payload]),
  };
}
