// Starting and resuming. With warm caches a start reads nothing from D1, and nothing here goes through Zod.

import { z } from 'zod';
import { admit, type StartKey, uploadLimit } from '../../admission/admission.ts';
import type { Intake } from '../../admission/intake.ts';
import { caught, Failure } from '../../language/failure.ts';
import { readAnswer } from '../../language/pages/answer.ts';
import { findWorkflow } from '../../services/catalog/published.ts';
import { executeKey, uploadLimitOfKey } from '../../services/instances/client.ts';
import type { Outcome } from '../../services/instances/commands.ts';
import { identify, KEY_HEADERS } from '../http/auth.ts';
import { intakeFor, readCallBody } from '../http/call-body.ts';
import { CALL_DOCS, circumstancesOf, idempotencyKeyOf, replyTo, startInput, waitOf } from '../http/calls.ts';
import { methodNotAllowed } from '../http/errors.ts';
import { type Incoming, type Route, route } from '../http/route.ts';
import { shownError, shownOutcome } from '../http/strangers.ts';
import { showKey, showKeyPosted } from '../pages/key-page.ts';
import { wantsPage } from '../pages/pages.ts';
import {
  type Form,
  fingerprintOf,
  isFromPerson,
  type Posted,
  showOutcome,
  showRefusedPost,
  takeToken,
} from '../pages/people.ts';
import { inPageWords, NO_FORM, showStart, startFormOf } from '../pages/start-page.ts';

function startKeyOf(request: Request, keyInPath?: string, posted?: Posted): StartKey | Failure | undefined {
  try {
    const text = idempotencyKeyOf(request, keyInPath);
    if (text !== undefined) return { kind: 'call', text };
    const fingerprint = posted && fingerprintOf(posted);
    return fingerprint ? { kind: 'form', text: fingerprint } : undefined;
  } catch (error) {
    return caught(error);
  }
}

/**
 * What `admitCall` has learned of a start so far. It is filled in on the way, so that even after a refusal a person can
 * be shown the form again.
 */
interface Visit {
  form: Form;
  posted?: Posted;
  /** Whether the page's own fields refused it. */
  misfit?: boolean;
}

/** What is wrong with the key or the body is handed to `admit`, which refuses in the documented order. */
async function admitCall(incoming: Incoming, intake: Intake, visit: Visit): Promise<Outcome> {
  const { env, request, params } = incoming;
  const workflow = params.workflow as string;
  // Admission needs the workflow next. Asked for now, it shares the API key's trip to the catalog.
  const [caller] = await Promise.all([incoming.actor ?? identify(env, request), findWorkflow(env, workflow)]);
  const actor = caller ?? 'anyone';
  // A program with an API key is not filling in the public form.
  if (actor === 'anyone' || !sendsKey(request)) visit.form = await startFormOf(incoming, workflow);
  const { page, words } = visit.form;
  const sent = await readCallBody(request, { intake, limit: () => uploadLimit(env, workflow, actor) }).catch(caught);
  const posted = sent instanceof Failure ? undefined : takeToken(sent);
  const answer = page && posted && readAnswer(page, posted.payload, { words, files: intake.ids });
  Object.assign(visit, { posted, misfit: answer instanceof Failure });
  const fitting = answer instanceof Failure ? undefined : answer;
  if (fitting) intake.keepOnly(fitting.files);
  const payload = answer instanceof Failure ? answer : posted ? (fitting ?? posted).payload : sent;
  const key = startKeyOf(request, params.key, posted);
  const call = { ...startInput(incoming, payload), given: fitting?.given, key, intake, waitMs: waitOf(request) };
  return admit(env, workflow, { ...call, trigger: 'call' }, actor);
}

function sendsKey({ headers }: Request): boolean {
  return KEY_HEADERS.some((name) => headers.has(name));
}

async function start(incoming: Incoming): Promise<Response> {
  const { env, request } = incoming;
  const intake = intakeFor(incoming);
  const visit: Visit = { form: NO_FORM };
  const isPerson = (): boolean => isFromPerson(request, visit.posted) && (visit.form !== NO_FORM || !sendsKey(request));
  try {
    const outcome = await intake.during(admitCall(incoming, intake, visit));
    if (isPerson()) return await showOutcome(env, visit.form, outcome);
    return await replyTo(env, await shownOutcome(incoming, outcome));
  } catch (error) {
    if (!isPerson()) throw await shownError(incoming, error);
    return showRefusedPost(request, visit.form, visit.misfit ? error : inPageWords(error, visit.form), visit.posted);
  }
}

async function execute(incoming: Incoming, key: string): Promise<Response> {
  const { env, request } = incoming;
  const intake = intakeFor(incoming);
  const reading = readCallBody(request, { intake, limit: () => uploadLimitOfKey(env, key) }).then(takeToken);
  const post = async (first?: Promise<unknown>): Promise<Outcome> => {
    await first;
    const posted = await reading;
    const idempotencyKey = idempotencyKeyOf(request) ?? fingerprintOf(posted);
    const input = { payload: posted.payload, ...circumstancesOf(incoming), idempotencyKey };
    return executeKey(env, key, input, waitOf(request), intake.empty ? undefined : (id) => intake.offerTo(id));
  };
  // A body that can't be read is refused by `post`, so that the files which it brought are deleted.
  const posted = await reading.catch(() => undefined);
  if (isFromPerson(request, posted)) return showKeyPosted(incoming, key, posted, (first) => intake.during(post(first)));
  return replyTo(env, await shownOutcome(incoming, await intake.during(post())));
}

const KEYED_DOCS = {
  ...CALL_DOCS,
  description:
    'A workflow that fails answers 500 with its code and `instance`, and to an API key with its cause and `step`.',
  headers: CALL_DOCS.headers.extend({ 'Idempotency-Key': z.string().optional() }),
};

const START = {
  ...KEYED_DOCS,
  method: 'post',
  access: 'public',
  cors: true,
  errors: [
    'unauthorized',
    'forbidden',
    'workflow_paused',
    'conditions_failed',
    'not_published',
    'instance_erased',
    'invalid_payload',
    'too_many_requests',
  ],
} as const;

const PAGE_DOCS = {
  method: 'get',
  description: 'Only for a caller that asks for HTML. Any other gets 405.',
  access: 'public',
  contentType: 'text/html',
  errors: ['method_not_allowed'],
} as const;

function requireBrowser(request: Request): void {
  if (!wantsPage(request)) throw methodNotAllowed(request.method, 'POST');
}

export const runningRoutes: Route[] = [
  route({ ...START, path: '/start/{workflow}', summary: 'Start an instance' }, start),
  route({ ...START, path: '/start/{workflow}/{key}', rest: true, summary: 'Start an instance once for a key' }, start),
  route({ ...PAGE_DOCS, path: '/start/{workflow}', summary: "Show an unlocked workflow's page" }, (call) => {
    requireBrowser(call.request);
    return showStart(call, call.params.workflow);
  }),
  route(
    {
      ...KEYED_DOCS,
      method: 'post',
      path: '/execute/{key}',
      summary: 'Resume an instance with an execution key',
      access: 'public',
      cors: true,
      errors: ['key_used', 'key_cancelled', 'key_expired', 'invalid_payload'],
    },
    (call) => execute(call, call.params.key),
  ),
  route({ ...PAGE_DOCS, path: '/execute/{key}', summary: "Show a key's page. It is never spent by this" }, (call) => {
    requireBrowser(call.request);
    return showKey(call.env, call.params.key);
  }),
];
