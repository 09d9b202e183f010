// The public form of an unlocked workflow.

import { chooseVersion } from '../../admission/version.ts';
import { Failure } from '../../language/failure.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { compilePage } from '../../language/pages/page.ts';
import { textScreen } from '../../language/pages/render.ts';
import { uploadLimitOf } from '../../language/pages/uploads.ts';
import { wordsOf } from '../../language/pages/words.ts';
import { oncePerObject } from '../../language/remember.ts';
import { callScope } from '../../language/template/scope.ts';
import { findWorkflow } from '../../services/catalog/published.ts';
import { circumstancesOf } from '../http/calls.ts';
import type { Incoming } from '../http/route.ts';
import { show } from './pages.ts';
import { type Form, showForm, showRefusal } from './people.ts';

const templateOf = oncePerObject(compilePage);

export const NO_FORM: Form = { words: wordsOf() };

/** A locked workflow looks like one that does not exist. One with no ready version gives only its words. */
export async function startFormOf(incoming: Incoming, id: string): Promise<Form> {
  const { env } = incoming;
  const workflow = await findWorkflow(env, id);
  if (!workflow || workflow.newest === null) return NO_FORM;
  const { definition, paused } = await chooseVersion(env, workflow);
  if (definition.locked !== false) return NO_FORM;
  if (!definition.page && !definition.words) return NO_FORM;
  const words = wordsOf(definition.words, definition.page?.words);
  if (paused || !definition.page) return { words };
  const { request } = circumstancesOf(incoming);
  const call = { definition, credentials: [], payload: undefined, request };
  const page = templateOf(definition.page)(callScope({ ...call, now: () => env.clock.now(), random: env.random }));
  return { page, words, embeddable: true, maxUploadBytes: uploadLimitOf(definition) };
}

/**
 * The browser may keep the form, so that Back shows it with its first token, and sending it again starts nothing more.
 * A post would drop what is kept of its own address, so it goes to one that differs only by an empty parameter.
 */
function showKeptForm(form: Form, { url }: Request): Response {
  const action = `${new URL(url).search || '?'}&`;
  return showForm(form, { action }, { headers: { 'cache-control': 'private, no-cache' } });
}

export async function showStart(incoming: Incoming, id: string): Promise<Response> {
  try {
    const form = await startFormOf(incoming, id);
    if (form.page) return showKeptForm(form, incoming.request);
    return show(textScreen(form.words.sorry, form.words, form.words.closed), { status: 404 });
  } catch (error) {
    // A page can't be filled in if, for example, its link lacks a parameter that it reads.
    const isUnfilled = error instanceof Failure && error.code === 'undefined_placeholder';
    return showRefusal(NO_FORM, isUnfilled ? new Failure('not_found', error.message) : error);
  }
}

/** A `payloadSchema` words its own problems, in English, so they go inside a word that can be replaced. */
export function inPageWords(error: unknown, { words }: Form): unknown {
  if (!(error instanceof Failure) || error.code !== 'invalid_payload') return error;
  const problems = ((error.details?.problems ?? []) as JsonObject[]).map((problem) => ({
    ...problem,
    message: words.invalid.replaceAll('{reason}', () => String(problem.message)),
  }));
  return new Failure(error.code, error.message, { problems });
}
