// The other side of a test's requests and emails: answers from its mocks, and keeps what was sent.

import escapePattern from 'escape-string-regexp';
import { BODILESS } from '../../api/http/calls.ts';
import { parseMultipartForm } from '../../api/http/multipart.ts';
import { collectFields } from '../../language/formats/fields.ts';
import { isObject, type Json, type JsonObject, stringifyJson } from '../../language/json/json.ts';
import { typeOf } from '../../services/files/types.ts';
import { STAND_IN_TOKEN_URL, standInToken } from './connections.ts';
import { shownBody, shownBytes } from './files.ts';
import type { Mock, SmtpRule } from './format.ts';
import { matches } from './match.ts';

export type SentRequest = { method: string; url: string; query: JsonObject; headers: JsonObject; body: Json };

export type SentEmail = {
  from: string;
  to: string[];
  subject: string;
  text: string | null;
  html: string | null;
  attachments: { name: string; text: Json }[];
};

/** `*` stands for any text. */
function fits(pattern: string, text: string): boolean {
  const pieces = pattern.split('*').map(escapePattern);
  return new RegExp(`^${pieces.join('.*')}$`, 's').test(text);
}

/** As a workflow's own `url` is read: https unless it says otherwise, and a bare host has the path `/`. */
function fitsUrl(pattern: string, url: string): boolean {
  const whole = /^(\*|https?:\/\/)/i.test(pattern) ? pattern : `https://${pattern}`;
  const compared = whole.includes('?') ? url : (url.split('?')[0] ?? '');
  return [whole, URL.parse(whole)?.href ?? whole].some((spelling) => fits(spelling, compared));
}

function isFor({ url, method, when = {} }: Mock, request: SentRequest): boolean {
  return (
    (method?.toUpperCase() ?? request.method) === request.method && fitsUrl(url, request.url) && matches(when, request)
  );
}

function shownPart(part: Json): Json {
  if (Array.isArray(part)) return part.map(shownPart);
  if (!isObject(part)) return part;
  const { base64, ...file } = part;
  return { ...file, text: shownBytes(Buffer.from(String(base64), 'base64')) };
}

function bodyIn(bytes: Buffer, type: string): Json {
  if (type.includes('x-www-form-urlencoded')) return collectFields(new URLSearchParams(bytes.toString()));
  const form = /^multipart\/form-data/i.test(type) && parseMultipartForm(bytes, type);
  return form
    ? Object.fromEntries(Object.entries(form).map(([name, part]) => [name, shownPart(part)]))
    : shownBody(bytes);
}

async function describe(request: Request): Promise<SentRequest> {
  return {
    method: request.method,
    url: request.url,
    query: collectFields(new URL(request.url).searchParams),
    headers: Object.fromEntries(request.headers),
    body: bodyIn(Buffer.from(await request.arrayBuffer()), request.headers.get('content-type') ?? ''),
  };
}

export class Outside {
  readonly requests: SentRequest[] = [];
  readonly emails: SentEmail[] = [];
  /** Requests that no mock answered. They fail the test. */
  readonly unmocked: SentRequest[] = [];
  readonly #uses = new Map<object, number>();

  constructor(
    private readonly mocks: Mock[],
    private readonly smtp: SmtpRule[],
    private readonly files: Map<string, Uint8Array>,
  ) {}

  /** Rejects, as `fetch` does, when there is no connection. */
  async fetch(request: Request): Promise<Response> {
    if (request.url === STAND_IN_TOKEN_URL) return standInToken();
    const sent = await describe(request);
    this.requests.push(sent);
    const mock = this.#take(this.mocks, (candidate) => isFor(candidate, sent));
    if (!mock) this.unmocked.push(sent);
    if (!mock || mock.unreachable) throw new TypeError('No connection.');
    return this.#respond(mock, sent.method);
  }

  /** SMTP's code for this recipient. */
  recipient(address: string): number {
    return this.#take(this.smtp, ({ to = '*' }) => fits(to.toLowerCase(), address.toLowerCase()))?.status ?? 250;
  }

  #respond({ status = 200, headers: given, body, file }: Mock, method: string): Response {
    const ofBody = body !== undefined && typeof body !== 'string' ? 'application/json' : 'text/plain';
    const headers = new Headers(given);
    if (!headers.has('content-type')) headers.set('content-type', file === undefined ? ofBody : typeOf({ name: file }));
    if (BODILESS.has(status) || method === 'HEAD') return new Response(null, { status, headers });
    const text = typeof body === 'string' || body === undefined ? (body ?? '') : stringifyJson(body);
    return new Response(file === undefined ? text : this.files.get(file), { status, headers });
  }

  #take<Rule extends { times?: number }>(rules: Rule[], applies: (rule: Rule) => boolean): Rule | undefined {
    const rule = rules.find((candidate) => this.#uses.get(candidate) !== (candidate.times ?? -1) && applies(candidate));
    if (rule) this.#uses.set(rule, (this.#uses.get(rule) ?? 0) + 1);
    return rule;
  }
}
