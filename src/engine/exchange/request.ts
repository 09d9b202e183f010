// A step's fetch and the `https` and `app` actions, which differ in how the request is written and where its result goes.

import { Buffer } from 'node:buffer';
import type { ReadReply } from '../../language/apps/reply.ts';
import { BASE_PATH } from '../../language/base-path.ts';
import type { RequestDefinition } from '../../language/definition/schema.ts';
import { Failure } from '../../language/failure.ts';
import type { JsonObject } from '../../language/json/json.ts';
import type { MessageTemplate } from '../../language/messages/fields.ts';
import { filesSentBy, type HttpRequest, USER_AGENT } from '../../language/messages/request.ts';
import type { Scope } from '../../language/template/template.ts';
import type { Failed, HttpReply, Results } from '../effects.ts';
import { parseWrittenFileId } from '../files/file-ids.ts';
import { keepSaved, replyWithFile } from '../files/saved-replies.ts';
import { beginTransfer, dropTransfers } from '../files/transfers.ts';
import { MASK, maskKeys } from '../secrets/key-mask.ts';
import type { Machine } from '../state/machine.ts';
import type { Run } from '../state/state.ts';
import { partOf } from '../steps/fill.ts';
import type { Operation } from '../steps/operation.ts';
import type { RunContext } from '../steps/run-context.ts';
import { withListedConnection } from './connection.ts';
import { compileExchange } from './exchange.ts';
import { compileFailWhen, type FailWhenPlan } from './fail-when.ts';
import { attemptFailure, describe, exchangeOf, judge } from './retry.ts';
import { play } from './tape.ts';

const REMEDY = 'To go on regardless, read its status or give it a retry rule.';

const REJECTED = 'The comparisons of its failWhen hold.';
const LABEL_LENGTH = 300;
/** The secret part of a Stepwell webhook's address, or of a subscriber's link. */
const LINK_TOKEN = new RegExp(`(${BASE_PATH}/(?:hooks/[^/]+|subscriptions)/)[^/]+`);

/** How a request is sent and judged, as against what it says. */
export type RequestSettings = Pick<
  RequestDefinition,
  'nextStep' | 'retry' | 'failWhen' | 'sensitive' | 'onUndefined' | 'permitUndefinedExecution'
>;

export interface RequestPlan<Context> extends FailWhenPlan {
  template: MessageTemplate<HttpRequest>;
  /** Judges a reply, which `scope` has as {{http}}. `replay` fills a template in from what the request read. */
  read?(scope: Scope, status: number, replay: <Value>(template: MessageTemplate<Value>) => Value): ReadReply;
  statusIsRead: boolean;
  /** With no result, the request was skipped. `failed` says that this result fails the step. */
  keep(context: Context, result?: JsonObject, failed?: boolean): void;
}

/** The label is stored, so it is masked here. The query goes only afterwards, since a secret may be the whole URL. */
export function labelOf({ method, url }: HttpRequest, machine: Machine): string {
  const [address = ''] = maskKeys(machine.secrets.masker.text(url)).split('?', 1);
  const label = `${method} ${address.replace(LINK_TOKEN, `$1${MASK}`)}`;
  return label.length > LABEL_LENGTH ? `${label.slice(0, LABEL_LENGTH)}…` : label;
}

/** Cloudflare sends no User-Agent of its own, and some services refuse a request that has none. */
function withUserAgent(run: Run, request: HttpRequest): HttpRequest {
  if (exchangeOf(run).plainHeaders) return request;
  return { ...request, headers: { 'user-agent': USER_AGENT, ...request.headers } };
}

export function readyToSend(machine: Machine, run: Run, request: HttpRequest): HttpRequest {
  return withUserAgent(run, withListedConnection(request, machine.scope.credentials));
}

/** Basic auth spells a secret in a way that masking the secret itself would miss. */
export function noteSecrets(machine: Machine, { headers }: HttpRequest): void {
  const { secrets } = machine;
  secrets.addHeaders(headers);
  const token = /^Basic ((?:[\w+/]{4})*(?:[\w+/]{2}==|[\w+/]{3}=)?)$/.exec(headers.authorization ?? '')?.[1];
  if (!token) return;
  const login = Buffer.from(token, 'base64').toString();
  if (secrets.masker.text(login) !== login) secrets.add(token);
}

function readReply({ machine, run }: RunContext, { read }: RequestPlan<RunContext>, reply: HttpReply): ReadReply {
  if (!read || reply.status === 0) return {};
  const scope = machine.scope.reset(run);
  scope.judged = { ...run.locals.value, http: { ...reply } };
  try {
    return read(scope, reply.status, (template) => play(template, run.locals.value.tape ?? [], scope, () => {}));
  } catch (error) {
    // The body that comes with an error status may be nothing that can be compared.
    if (reply.status < 400 || !(error instanceof Failure)) throw error;
    return {};
  }
}

export function compileRequestOperation(definition: RequestSettings, plan: RequestPlan<RunContext>): Operation {
  const { title, statusIsRead, keep } = plan;
  const failWhen = compileFailWhen(definition, plan);
  return compileExchange<HttpRequest, Exclude<Results['save'], Failed>>({
    part: partOf(title, definition),
    definition,
    template: plan.template,
    renews: true,
    label: labelOf,
    skipped: keep,

    began(context, request) {
      noteSecrets(context.machine, request);
      // The step may have left its last request unfinished, by failing.
      dropTransfers(context.machine, context.run);
      // A written file may grow, and a resend must have the same bytes.
      if (filesSentBy(request).some(parseWrittenFileId)) beginTransfer(context.machine, context.run, 'extents');
      if (request.saveAs) beginTransfer(context.machine, context.run, 'reply');
      context.note('request_sent', `Sending ${exchangeOf(context.run).label}.`, request);
    },

    // Nothing of an earlier attempt's reply is kept.
    retrying({ machine, run }) {
      if (run.transfers?.reply !== undefined) beginTransfer(machine, run, 'reply');
    },

    effect({ machine, run }, request, id, progress) {
      noteSecrets(machine, request);
      // The reply may be stored before the step has seen it.
      if (definition.sensitive) machine.records.beginSealing();
      const isRead = request.method === 'GET' || request.method === 'HEAD';
      const headers = isRead ? request.headers : { 'idempotency-key': id, ...request.headers };
      const depth = machine.calls.get(run.call).depth + 1;
      // It may start or resume an instance of this deployment, which must then mask what this one does.
      const secrets = request.url.includes(BASE_PATH) ? machine.secrets.accompanying(request) : undefined;
      const { extents, reply: copy } = run.transfers ?? {};
      const sent = { request: readyToSend(machine, run, { ...request, headers }), depth, secrets, extents };
      if (copy === undefined) return { type: 'request', ...sent };
      return { type: 'save', ...sent, copy, sealed: machine.secrets.any || definition.sensitive === true, progress };
    },

    resume(context, outcome) {
      const { machine, run } = context;
      if ('progress' in outcome) return context.nextSlice(outcome.progress);
      const saved = 'saved' in outcome ? outcome : undefined;
      const answer: HttpReply = 'status' in outcome ? outcome : { status: 0, headers: {}, data: null };
      const reply = saved ? replyWithFile(machine, run, saved) : answer;
      if (definition.sensitive && !saved) machine.secrets.addTexts(reply.data);
      machine.secrets.addHeaders(reply.headers);
      if (reply.status) context.note('request_answered', describe(run, reply), { ...reply });
      const { rejection, result: made } = readReply(context, plan, reply);
      const result = made === undefined ? { ...reply } : { ...reply, result: made };
      // Asked only if it matters, since the body that comes with an error status may be nothing that it can compare.
      let rejected: boolean | undefined;
      const isRejected = (): boolean => {
        rejected ??= reply.status > 0 && (rejection !== undefined || failWhen(context, result));
        return rejected;
      };
      const verdict = judge(machine, run, outcome, isRejected);
      if (verdict === 'stop') return 'stop';
      let failed = true;
      try {
        if (!verdict && reply.status >= 400 && !statusIsRead)
          throw attemptFailure(run, outcome, 'request_failed', REMEDY);
        if (verdict !== 'proceed' && (verdict === 'fail' || !reply.status || isRejected()))
          throw attemptFailure(run, outcome, 'request_failed', rejected ? (rejection ?? REJECTED) : '');
        failed = false;
      } finally {
        keep(context, result, failed);
      }
      if (saved) keepSaved(machine, run, saved, definition.sensitive);
      return 'next';
    },
  });
}
