import type { Code } from '../codes.ts';
import type { RequestDefinition } from '../definition/schema.ts';
import { Failure } from '../failure.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  parseJson,
  stringifyJson,
  textExceedsNesting,
  toText,
} from '../json/json.ts';
import { toNumber } from '../json/numbers.ts';
import { LIMITS } from '../limits.ts';
import { compileBody } from '../template/escape.ts';
import { compileTemplate, type Template } from '../template/template.ts';
import { type EmbeddingBody, embeddingBody } from './embedded.ts';
import { compileMessage, type MessageFields, type MessageTemplate } from './fields.ts';
import { checkFileName, requireFileId } from './files.ts';
import { type FormField, flatFields, multipart, nestedFields, urlEncoded } from './form.ts';
import { compileUrl } from './url.ts';

/** Header names are lower case, and basic auth is among them. */
export type HttpRequest = {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string | null;
  /**
   * In place of `body`: the id of the one file that is the body, a form's fields and its files' ids, or JSON that holds
   * files. With `related`, the one field is JSON that describes the files, and the form is `multipart/related`.
   */
  files?: { whole: string } | { fields: FormField[]; parts: FormField[]; related?: true } | { json: EmbeddingBody };
  timeoutMs: number;
  /** The name of the file that the reply is to be stored as. */
  saveAs?: string;
  /** The name of the connection whose authentication the host adds as it sends. */
  auth?: string;
};

/** It has no version, so that a request which is sent again after a deploy has the same bytes. */
export const USER_AGENT = 'Stepwell';

const DEFAULT_TIMEOUT_SECONDS = 60;
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

function objectOf(value: Json, what: string, code: Code): JsonObject {
  if (value === null) return {};
  if (isObject(value)) return value;
  throw new Failure(code, `"${what}" must be an object of names and values.`);
}

/** With its name in lower case. */
export function checkedHeader(name: string, value: Json): [string, string] {
  const text = toText(value);
  if (!TOKEN.test(name)) {
    throw new Failure('invalid_header', `"${name}" can't be a header's name. Use letters, digits and hyphens.`);
  }
  if (/[\r\n\0]/.test(text)) {
    throw new Failure('invalid_header', `The header "${name}" holds a line break or NUL. Send such text in the body.`);
  }
  return [name.toLowerCase(), text];
}

function headersOf(filled: Json): Record<string, string> {
  const given = Object.entries(objectOf(filled, 'headers', 'invalid_header')).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([name, value]) => checkedHeader(name, value)));
}

export function compileHeaders(headers: Json | undefined): Template<Record<string, string>> {
  const fill = compileTemplate(headers ?? null);
  return (scope) => headersOf(fill(scope));
}

/** Each layer is laid over those before it, whatever the case of its names. A null is kept, to take out a header. */
export function compileHeaderList(layers: Json[]): Template<JsonObject> {
  const fills = layers.map(compileTemplate);
  return (scope) => {
    const given = fills.flatMap((fill) => Object.entries(objectOf(fill(scope), 'headers', 'invalid_header')));
    return Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), value]));
  };
}

function contentTypeOf(headers: unknown): string | undefined {
  if (!isObject(headers)) return undefined;
  const type = Object.entries(headers).findLast(([name]) => name.toLowerCase() === 'content-type')?.[1];
  return typeof type === 'string' ? type : undefined;
}

function methodOf(verb: Json): string {
  const method = toText(verb).toUpperCase();
  if (TOKEN.test(method)) return method;
  throw new Failure('invalid_setting', `"${method}" is not an HTTP method. Set "verb" to one such as GET or POST.`);
}

export function timeoutOf(timeout: Json): number {
  const seconds = timeout === null ? DEFAULT_TIMEOUT_SECONDS : toNumber(timeout, 'timeout');
  if (seconds <= 0) throw new Failure('invalid_setting', `"timeout" is ${seconds}. Give it more than 0 seconds.`);
  return Math.ceil(Math.min(seconds, LIMITS.timeoutSeconds) * 1000);
}

/** One character for each byte of the text's UTF-8, as `btoa` wants it. */
function utf8Bytes(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');
}

function basicAuth(username: Json, password: Json): string | null {
  const pair = `${toText(username ?? '')}:${toText(password ?? '')}`;
  return pair === ':' ? null : `Basic ${btoa(utf8Bytes(pair))}`;
}

/** Moves `user:password@` out of the URL, where it would be neither sent nor kept from the logs. */
function takeUserInfo(url: URL): string | null {
  if (!url.username && !url.password) return null;
  const pair = `${url.username}:${url.password}`;
  url.username = '';
  url.password = '';
  return `Basic ${btoa(pair.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16))))}`;
}

function encodeBody({ value: body, fieldsOf }: FilledBody, type: string | undefined): { type: string; text: string } {
  if (typeof body === 'string') return { type: type ?? 'text/plain; charset=utf-8', text: body };
  if (type && (isObject(body) || Array.isArray(body))) {
    if (/^\s*application\/x-www-form-urlencoded/i.test(type)) return { type, text: urlEncoded(fieldsOf(body)) };
    if (/^\s*multipart\/form-data/i.test(type)) return multipart(fieldsOf(body));
  }
  return { type: type ?? 'application/json', text: stringifyJson(body) };
}

type FilledBody = { value: Json; fieldsOf: typeof nestedFields };

type FilledRequest = Record<'verb' | 'headers' | 'params' | 'username' | 'password' | 'timeout', Json> & {
  url(): URL;
  body: FilledBody;
  auth?: Json;
};

export function requestFields(definition: RequestDefinition): MessageFields<FilledRequest> {
  const fillBody = compileBody(definition.body ?? null);
  return {
    url: compileUrl(definition.url),
    verb: compileTemplate(definition.verb ?? 'GET'),
    headers: compileTemplate(definition.headers ?? null),
    params: compileTemplate(definition.params ?? null),
    body: (scope, other) => ({
      value: fillBody(scope, contentTypeOf(other('headers'))),
      fieldsOf: scope.jsonInForms ? flatFields : nestedFields,
    }),
    username: compileTemplate(definition.username ?? null),
    password: compileTemplate(definition.password ?? null),
    timeout: compileTemplate(definition.timeout ?? null),
    ...(definition.auth !== undefined && { auth: compileTemplate(definition.auth) }),
  };
}

export function buildRequest({ verb, params, body, username, password, ...filled }: FilledRequest): HttpRequest {
  const url = filled.url();
  const query = urlEncoded(flatFields(objectOf(params, 'params', 'invalid_url')));
  if (query) url.search = url.search ? `${url.search}&${query}` : query;
  const headers = headersOf(filled.headers);
  const urlAuth = takeUserInfo(url);
  const authorization = basicAuth(username, password) ?? headers.authorization ?? urlAuth;
  if (authorization !== null) headers.authorization = authorization;
  const method = methodOf(verb);
  const sent =
    body.value === null || method === 'GET' || method === 'HEAD' ? null : encodeBody(body, headers['content-type']);
  if (sent) headers['content-type'] = sent.type;
  const request = { method, url: url.href, headers, body: sent?.text ?? null, timeoutMs: timeoutOf(filled.timeout) };
  return filled.auth === undefined ? request : { ...request, auth: toText(filled.auth) };
}

function formWith(body: Json, files: Json, type = ''): HttpRequest['files'] {
  const parts = Object.entries(objectOf(files, 'files', 'invalid_setting')).flatMap(([name, value]) =>
    (Array.isArray(value) ? value : [value])
      .filter((item) => item !== null)
      .map((item): FormField => [name, requireFileId(item, `files.${name}`)]),
  );
  const fields = objectOf(body, 'body', 'invalid_setting');
  if (/^\s*multipart\/related/i.test(type)) return { fields: [['', stringifyJson(fields)]], parts, related: true };
  return { fields: nestedFields(fields), parts };
}

function buildWithFiles(
  { file, files, ...filled }: FilledRequest & Record<'file' | 'files', Json>,
  embed: RequestDefinition['embed'],
): HttpRequest {
  if (file === null && files === null && !embed) return buildRequest(filled);
  const request = buildRequest({ ...filled, body: { ...filled.body, value: null } });
  if (request.method === 'GET' || request.method === 'HEAD') {
    throw new Failure('invalid_setting', `A ${request.method} request can't send a file. Set "verb" to POST or PUT.`);
  }
  const body = filled.body.value;
  if (embed) return { ...request, files: { json: embeddingBody(body, embed) } };
  if (file !== null) return { ...request, files: { whole: requireFileId(file, 'file') } };
  return { ...request, files: formWith(body, files, request.headers['content-type']) };
}

/** The ids of the files that a request sends. */
export function filesSentBy({ files }: HttpRequest): string[] {
  if (!files) return [];
  if ('json' in files) return files.json.flatMap((piece) => (typeof piece === 'string' ? [] : [piece.id]));
  return 'whole' in files ? [files.whole] : files.parts.map(([, id]) => id);
}

export function compileRequest(definition: RequestDefinition): MessageTemplate<HttpRequest> {
  const { file = null, files = null, embed, saveAs } = definition;
  if ((file ?? files ?? embed ?? saveAs) === undefined) return compileMessage(requestFields(definition), buildRequest);
  const fields = {
    ...requestFields(definition),
    file: compileTemplate(file),
    files: compileTemplate(files),
    saveAs: compileTemplate(saveAs ?? null),
  };
  return compileMessage(fields, ({ saveAs: name, ...filled }) => ({
    ...buildWithFiles(filled, embed),
    ...(name !== null && { saveAs: checkFileName(toText(name), '"saveAs"') }),
  }));
}

/** A reply's `data`: JSON where it is JSON, whatever its content type says. Throws `limit_exceeded`. */
export function replyData(text: string): Json {
  if (text === '') return null;
  if (/^\s*[[{]/.test(text) && textExceedsNesting(text, LIMITS.nesting)) {
    throw new Failure('limit_exceeded', `The reply is nested more than ${LIMITS.nesting} levels deep.`);
  }
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}
