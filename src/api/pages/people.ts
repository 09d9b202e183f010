// Tells a person in a browser from a program, and turns what came of a post into a page for that person.
import { createHash } from 'node:crypto';
import type { Code } from '../../language/codes.ts';
import { isObject, type Json, stringifyJson } from '../../language/json/json.ts';
import type { FilledPage } from '../../language/pages/page.ts';
import {
  doneScreen,
  type FormState,
  formScreen,
  lostFiles,
  TOKEN_FIELD,
  textScreen,
} from '../../language/pages/render.ts';
import type { Word, Words } from '../../language/pages/words.ts';
import type { Env } from '../../platform/env.ts';
import type { Outcome } from '../../services/instances/commands.ts';
import { skimRefusedForm } from '../http/call-body.ts';
import { outcomeHeaders, replyTo } from '../http/calls.ts';
import { errorFields, STATUS } from '../http/errors.ts';
import { type PageOptions, PRIVATE, show, wantsPage } from './pages.ts';

/** What a form is drawn from. */
export interface Form {
  page?: FilledPage | undefined;
  words: Words;
  keyName?: string | undefined;
  /** Whether another site may put it in a frame. */
  embeddable?: boolean;
  maxUploadBytes?: number | undefined;
}

/** A post's payload, with the form's token taken out of it. */
export interface Posted {
  payload: Json;
  token?: string;
}

const TOKEN = /^form-[\da-f-]{36}$/;

const NOT_FOR_BROWSER = /^(?:[^;]*json|text\/plain|(?:text|application)\/(?:soap\+)?xml)/i;

const WORD_FOR: Partial<Record<Code, Word>> = {
  forbidden: 'closed',
  instance_erased: 'answered',
  internal_error: 'busy',
  key_cancelled: 'withdrawn',
  key_expired: 'timedOut',
  key_used: 'answered',
  not_found: 'closed',
  not_published: 'closed',
  too_large: 'tooLarge',
  too_many_requests: 'busy',
  unauthorized: 'closed',
  unavailable: 'busy',
  workflow_paused: 'closed',
};

/** After these, the same form may well be taken if it is mended, or sent again later. */
const MAY_TRY_AGAIN = new Set<Word>(['busy', 'tooLarge', 'refused']);

/** Some HTTP libraries ask for HTML by default, but then beside JSON or anything at all, and never as a browser does. */
export function isFromPerson(request: Request, posted?: Posted): boolean {
  const { headers } = request;
  if (!wantsPage(request)) return false;
  if (posted?.token || /^(?:document|iframe)$/.test(headers.get('sec-fetch-dest') ?? '')) return true;
  const accept = headers.get('accept') ?? '';
  return !accept.includes('json') && (accept.includes('application/xhtml+xml') || !accept.includes('*/*'));
}

export function takeToken(sent: Json): Posted {
  const token = isObject(sent) && sent[TOKEN_FIELD];
  if (typeof token !== 'string' || !TOKEN.test(token)) return { payload: sent };
  const { [TOKEN_FIELD]: _token, ...payload } = sent as Record<string, Json>;
  return { payload, token };
}

/**
 * The same for a form that is sent twice. What it holds counts too, or a person who goes back and changes an answer
 * would be thanked for one that nobody read. A file gets a new id each time it is sent, so that is left out.
 */
export function fingerprintOf({ payload, token }: Posted): string | undefined {
  if (!token) return undefined;
  const fields = Object.entries(payload ?? {}).map(([name, value]) => [
    name,
    isObject(value) ? { ...value, id: null } : value,
  ]);
  const digest = createHash('sha256')
    .update(stringifyJson([token, fields]))
    .digest('base64url');
  return `form-${digest.slice(0, 32)}`;
}

export function showForm(form: Form, state: Partial<FormState> = {}, options: PageOptions = {}): Response {
  const token = state.token ?? `form-${crypto.randomUUID()}`;
  const { page, words, keyName, maxUploadBytes } = form;
  const screen = formScreen(page, words, { ...state, token, maxUploadBytes }, keyName);
  return show(screen, { ...options, embeddable: form.embeddable });
}

/** A refusal's own message is written for the workflow's author, so a person reads a fixed word in its place. */
export function showRefusal(form: Form, error: unknown, posted?: Posted): Response {
  const { words, page, embeddable } = form;
  const { code, problems, retryAfter } = errorFields(error);
  const word = WORD_FOR[code] ?? 'refused';
  const options = {
    status: STATUS[code],
    embeddable,
    headers: retryAfter ? { 'retry-after': String(retryAfter) } : undefined,
  };
  if (!page || !MAY_TRY_AGAIN.has(word)) return show(textScreen(words.sorry, words, words[word]), options);
  const files = word === 'tooLarge' ? lostFiles(page, posted?.payload) : [];
  const paths = files.length > 0 ? files : [''];
  const listed = (problems as FormState['problems']) ?? paths.map((path) => ({ path, message: words[word] }));
  // A fault leaves it open whether the answer arrived. With the same token, sending it again is safe.
  const state = { token: posted?.token, posted: posted?.payload, problems: listed, isMisfit: problems !== undefined };
  return showForm(form, state, options);
}

/** `posted` is missing if the body was not read. A form that was too large is read now, to give back what was typed. */
export async function showRefusedPost(
  request: Request,
  form: Form,
  error: unknown,
  posted?: Posted,
): Promise<Response> {
  const skimmed = form.page && !posted ? await skimRefusedForm(request) : undefined;
  return showRefusal(form, error, skimmed === undefined ? posted : takeToken(skimmed));
}

/** Whether the workflow returned something that a browser can show well, save or follow. */
function isForBrowser({ reply }: Outcome): boolean {
  if (!reply || reply.error || reply.status === 204 || reply.status === 205) return false;
  const redirects = reply.status >= 300 && reply.status < 400 && reply.headers.location !== undefined;
  const isDownload = reply.file !== undefined || /^attachment/i.test(reply.headers['content-disposition'] ?? '');
  return redirects || isDownload || !NOT_FOR_BROWSER.test(reply.headers['content-type'] ?? '');
}

/** A phone shows plain text too small to read, so it is put on a page. */
function plainTextOf({ reply }: Outcome): string | undefined {
  const isPlain = reply && !reply.error && /^text\/plain/i.test(reply.headers['content-type'] ?? '');
  return (isPlain && reply.body.trim()) || undefined;
}

export async function showOutcome(env: Env, { page, words, embeddable }: Form, outcome: Outcome): Promise<Response> {
  const { reply } = outcome;
  const headers = outcomeHeaders(outcome);
  const sorry = (text: string, code: number): Response =>
    show(textScreen(words.sorry, words, text), { status: code, headers, embeddable });
  if (isForBrowser(outcome)) {
    try {
      const own = await replyTo(env, outcome);
      for (const [name, value] of Object.entries(PRIVATE)) own.headers.set(name, value);
      return own;
    } catch (error) {
      return sorry(words.failed, STATUS[errorFields(error).code]);
    }
  }
  const text = plainTextOf(outcome);
  if (!reply || reply.status < 400)
    return show(doneScreen({ ...page, done: page?.done ?? text }, words), {
      status: reply ? 200 : 202,
      headers,
      embeddable,
    });
  if (reply.authored) return sorry(String(reply.error?.message), reply.status);
  if (reply.error?.code === 'key_cancelled') return sorry(words.withdrawn, reply.status);
  return sorry(text ?? (reply.status < 500 ? words.refused : words.failed), reply.status);
}
