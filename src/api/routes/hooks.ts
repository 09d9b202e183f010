import { z } from 'zod';
import type { StartCall } from '../../admission/admission.ts';
import type { Intake } from '../../admission/intake.ts';
import type { ChosenVersion } from '../../admission/version.ts';
import { TWILIO_HEADER } from '../../admission/webhooks/signatures.ts';
import { authenticateHook, deliver, hookVersion, streamedCheck } from '../../admission/webhooks/webhooks.ts';
import { encodingNamed } from '../../language/encodings.ts';
import { caught, type Failure } from '../../language/failure.ts';
import type { Json } from '../../language/json/json.ts';
import { uploadLimitOf } from '../../language/pages/uploads.ts';
import { publicOrigin } from '../../platform/env.ts';
import type { PublishedWorkflow } from '../../services/catalog/published.ts';
import type { Outcome } from '../../services/instances/commands.ts';
import { notingRefusal } from '../../services/refusals/refusals.ts';
import { openBody, unpackBody } from '../http/body.ts';
import { intakeFor, parseCallBody, readLargeBody } from '../http/call-body.ts';
import { replyTo, startInput, waitOf } from '../http/calls.ts';
import { errorResponse, methodNotAllowed } from '../http/errors.ts';
import { isPreview } from '../http/previews.ts';
import { type Incoming, REPLAYED, type Route, route } from '../http/route.ts';
import { shownError, shownOutcome } from '../http/strangers.ts';
import { hookForm } from '../pages/hook-form.ts';

const PATH = '/hooks/{workflow}/{token}';
const STARTING = ['post', 'put', 'delete'] as const;
const DEFAULT_METHODS = STARTING.map((method) => method.toUpperCase());

type HookCall = Omit<Incoming, 'params'> & { params: { workflow: string; token: string } };

type Arrival = HookCall & { arrived: number };

function headersOf({ instance, replayed }: Outcome): Record<string, string> {
  return { 'workflow-instance': instance, ...(replayed && REPLAYED) };
}

function okay(outcome: Outcome): Response {
  const message = outcome.replayed ? 'This delivery was received before.' : 'The workflow has started.';
  return Response.json({ status: 'okay', message, instance: outcome.instance }, { headers: headersOf(outcome) });
}

/** Twilio takes a reply in JSON for an error. This reply tells it that there is nothing to say or do. */
function emptyTwiml(outcome: Outcome): Response {
  const headers = { ...headersOf(outcome), 'content-type': 'text/xml' };
  return new Response('<?xml version="1.0" encoding="UTF-8"?><Response/>', { headers });
}

/** Steps that return nothing leave the reply `{}`, and slow ones leave none. */
function hasOwnReply({ reply }: Outcome): boolean {
  return reply !== null && !(reply.status === 200 && reply.body === '{}');
}

/** A GET is always allowed, since one that starts nothing gets the form. */
function checkMethod({ method }: Request, starting: readonly string[] = DEFAULT_METHODS): Failure | null {
  const allowed = [...new Set(['GET', ...starting])];
  return method === 'HEAD' || allowed.includes(method) ? null : methodNotAllowed(method, allowed.join(', '));
}

function onlyLooks(request: Request, starting: readonly string[]): boolean {
  if (request.method !== 'GET') return request.method === 'HEAD';
  // Meta may send its handshake under the same name as its link previews.
  return !starting.includes('GET') || (isPreview(request) && !new URL(request.url).searchParams.has('hub.challenge'));
}

/** `wait` counts from the request's arrival, as the sender's own patience does. */
function waitFor({ env, request, arrived }: Arrival, wait: number | undefined): number {
  if (wait === undefined) return waitOf(request);
  return Math.max(0, Math.min(waitOf(request, wait), wait * 1000 - (env.clock.now() - arrived)));
}

/** A sender may have signed a compressed body as it came, or unpacked, so `deliver` is given both. */
async function readAndDeliver(hook: Arrival, chosen: ChosenVersion, intake: Intake): Promise<Outcome> {
  const { env, request } = hook;
  const undeclared = encodingNamed(chosen.definition.webhook?.encoding);
  const reading = { intake, undeclared, limit: async () => uploadLimitOf(chosen.definition) };
  const sent = { url: request.url, publicOrigin: publicOrigin(env), headers: request.headers };
  const callWith = (payload: Json | Failure): Omit<StartCall, 'trigger'> => ({
    ...startInput(hook, payload, undeclared),
    intake,
    waitMs: waitFor(hook, chosen.definition.webhook?.wait),
  });
  if (request.method === 'GET') {
    const call = callWith(null);
    const payload = call.payload ?? call.request.query ?? {};
    return deliver(env, chosen, { ...call, payload }, { ...sent, bodies: [new Uint8Array()] });
  }
  const body = await openBody(request);
  if (!(body instanceof Uint8Array)) {
    const streamed = await streamedCheck(env, chosen, callWith(null).request, sent);
    const payload = await readLargeBody(body, request, { ...reading, seen: streamed?.update });
    return deliver(env, chosen, callWith(payload), { ...sent, bodies: [], streamed });
  }
  const bodies = [body];
  let payload: Json | Failure;
  try {
    const unpacked = unpackBody(body, request.headers);
    if (unpacked !== body) bodies.push(unpacked);
    payload = parseCallBody(unpacked, request, reading);
  } catch (error) {
    payload = caught(error);
  }
  return deliver(env, chosen, callWith(payload), { ...sent, bodies });
}

async function answer(hook: Arrival, workflow: PublishedWorkflow): Promise<Response> {
  const { env, request } = hook;
  const wrongMethod = checkMethod(request);
  if (wrongMethod) throw wrongMethod;
  const chosen = await hookVersion(env, workflow);
  const { methods = DEFAULT_METHODS } = chosen.definition.webhook ?? {};
  const unlisted = checkMethod(request, methods);
  if (unlisted) throw unlisted;
  if (onlyLooks(request, methods)) return hookForm(chosen.definition.name, methods);
  const intake = intakeFor(hook);
  const outcome = await intake.during(readAndDeliver(hook, chosen, intake));
  const replies = chosen.definition.webhook?.reply;
  if (request.headers.has(TWILIO_HEADER) && !(replies && hasOwnReply(outcome))) return emptyTwiml(outcome);
  return replies ? replyTo(env, await shownOutcome(hook, outcome)) : okay(outcome);
}

async function receive(hook: HookCall): Promise<Response> {
  const { env, request, params } = hook;
  const arrived = env.clock.now();
  try {
    const workflow = await authenticateHook(env, params.workflow, params.token);
    const response = await notingRefusal(env, workflow, 'webhook', () => answer({ ...hook, arrived }, workflow));
    // An answer from a cache would start nothing.
    if (request.method === 'GET' && !response.headers.has('cache-control'))
      response.headers.set('cache-control', 'no-store');
    return response;
  } catch (error) {
    const failure = checkMethod(request) ?? (await shownError(hook, error));
    return errorResponse(failure, (fields) => ({ status: 'error', ...fields }));
  }
}

export const hookRoutes: Route[] = [
  route(
    {
      method: 'get',
      path: PATH,
      summary: "Show a webhook's test form",
      description: 'If `webhook.methods` lists GET, this starts the workflow instead, with the query as its payload.',
      access: 'public',
      contentType: 'text/html',
      response: z.string(),
      otherMethods: true,
    },
    receive,
  ),
  ...STARTING.map((method) =>
    route(
      {
        method,
        path: PATH,
        summary: 'Start a workflow from its webhook',
        description:
          'An error is `{"status": "error", "code", "message"}`. With `reply`, it answers as a start does. Twilio gets empty TwiML in place of this JSON.',
        access: 'public',
        rawBody: { '*/*': z.unknown() },
        response: z.object({ status: z.literal('okay'), message: z.string(), instance: z.string() }),
        errors: [
          'invalid',
          'invalid_trigger_type',
          'workflow_paused',
          'conditions_failed',
          'not_published',
          'invalid_payload',
          'too_many_requests',
        ],
      },
      receive,
    ),
  ),
];
