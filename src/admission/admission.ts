// The one path of every start. In order: the actor, the guard; a used start key replays; then pause, schema, rate limit.
// Each check that needs no object is made first, so that a start which passes them all costs one object call.
// A start that is turned away is a refusal: it is thrown as a Failure, and noted in the workflow's list of refusals.

import pMap from 'p-map';
import { Masker } from '../engine/secrets/mask.ts';
import type { CallInput, Start } from '../engine/views.ts';
import { caught, Failure, internalError } from '../language/failure.ts';
import type { Json } from '../language/json/json.ts';
import { LIMITS } from '../language/limits.ts';
import { uploadLimitOf } from '../language/pages/uploads.ts';
import { checkPayload } from '../language/payload/check.ts';
import type { Env } from '../platform/env.ts';
import { unsealSecrets } from '../platform/sealed.ts';
import { findWorkflow, type PublishedWorkflow } from '../services/catalog/published.ts';
import { askInstance, keyedInstanceId, newInstanceId, startInstance } from '../services/instances/client.ts';
import type { Outcome } from '../services/instances/commands.ts';
import { noteRefusal, notingRefusal } from '../services/refusals/refusals.ts';
import { type Actor, mayStart, notAllowed } from './actor.ts';
import { checkGuard } from './guard.ts';
import type { Intake } from './intake.ts';
import { anonymousStarts, takeSlots } from './rate-limits.ts';
import { admissionScope } from './scope.ts';
import { type ChosenVersion, chooseVersion, requirePublished } from './version.ts';

const STARTS_AT_ONCE = 25;

export interface StartKey {
  kind: 'call' | 'form' | 'webhook' | 'email' | 'batch' | 'schedule' | `rerun ${string}`;
  text: string;
}

/** A call that asks for a new instance. */
export interface StartCall
  extends Omit<CallInput, 'payload' | 'files'>,
    Pick<Start, 'trigger' | 'parent' | 'test' | 'rerunOf'> {
  /**
   * The payload, or why it could not be read. That failure is thrown only after the start key has been looked at, since
   * a used start key replays whatever the payload is.
   */
  payload: Json | Failure;
  /** What the `payloadSchema` judges in its place: the answer to a page, without the fields that were left blank. */
  given?: Json;
  /** The files that came with it. They are offered to the instance once every check is passed. */
  intake?: Intake;
  /** How long the caller waits for the reply. */
  waitMs: number;
  /** Or why there is none although there must be. */
  key?: StartKey | Failure;
  /** Drawn beforehand by a sender that may send this again. */
  instance?: string;
  version?: number;
  /** A test runs this, and is neither paused nor rate limited. */
  draft?: Omit<NonNullable<Start['draft']>, 'uid'>;
}

/** A start that only the exact rate limit can still refuse. */
interface Candidate {
  instance: string;
  start: Start;
  intake: Intake | undefined;
  waitMs: number;
  /** Whether it counts against the default limit on starts with no API key. */
  anonymous: boolean;
}

export async function admit(env: Env, id: string, call: StartCall, actor: Actor): Promise<Outcome> {
  const trusted = mayStart(actor, id);
  const workflow = await (trusted ? requirePublished(env, id) : findWorkflow(env, id));
  if (!workflow) throw notAllowed(actor);
  if (call.draft)
    return admitTo(env, { workflow, version: null, definition: call.draft.definition, paused: null }, call, actor);
  return notingRefusal(env, workflow, call.trigger, async () => {
    if (!trusted && workflow.newest === null) throw notAllowed(actor);
    const chosen = await chooseVersion(env, workflow, call.version);
    if (!trusted && chosen.definition.locked !== false) throw notAllowed(actor);
    return admitTo(env, chosen, call, actor);
  });
}

/** The workflow's `maxUploadBytes`, if this actor could start it. Nothing is stored for one who could not. */
export async function uploadLimit(env: Env, id: string, actor: Actor): Promise<number | undefined> {
  const workflow = await findWorkflow(env, id);
  if (!workflow || workflow.newest === null) return undefined;
  const { definition, paused } = await chooseVersion(env, workflow);
  return !paused && (mayStart(actor, id) || definition.locked === false) ? uploadLimitOf(definition) : undefined;
}

/** For a trigger that has chosen the version and checked the actor against it. It notes refusals itself. */
export async function admitTo(env: Env, chosen: ChosenVersion, call: StartCall, actor: Actor): Promise<Outcome> {
  const screened = await screen(env, chosen, call, actor);
  if (!isCandidate(screened)) return screened;
  const refusal = (await takeSlots(env, chosen, [screened.instance])).get(screened.instance);
  if (refusal) throw refusal;
  return launch(env, chosen, screened);
}

/** Admits many, which take the rate limit's slots in order. Each costs two object calls at most. */
export async function admitAll(
  env: Env,
  chosen: ChosenVersion,
  calls: StartCall[],
  actor: Actor,
): Promise<(Outcome | Failure)[]> {
  const pool = { concurrency: STARTS_AT_ONCE };
  const screened = await pMap(calls, (call) => screen(env, chosen, call, actor).catch(itemFailure), pool);
  const instances = screened.flatMap((item) => (isCandidate(item) ? [item.instance] : []));
  const refusals = await takeSlots(env, chosen, instances);
  const results = await pMap(
    screened,
    (item) =>
      isCandidate(item) ? (refusals.get(item.instance) ?? launch(env, chosen, item).catch(itemFailure)) : item,
    pool,
  );
  for (const result of results) if (result instanceof Failure) noteRefusal(env, chosen.workflow, 'batch', result);
  return results;
}

/** Even a fault of ours fails only its own item, or the caller would never hear of those that did start. */
function itemFailure(cause: unknown): Failure {
  return cause instanceof Failure ? cause : internalError(cause);
}

export function instanceOfKey(env: Env, workflow: PublishedWorkflow, key: StartKey): string {
  return keyedInstanceId(env, workflow.uid, key.kind, key.text);
}

function isCandidate(item: Candidate | Outcome | Failure): item is Candidate {
  return 'start' in item;
}

/** A refusal may quote the payload, and its message goes to the workflow's list of refusals. */
function masked(env: Env, refusal: Failure, secrets: string | undefined): Failure {
  if (!secrets) return refusal;
  return new Failure(refusal.code, new Masker(unsealSecrets(env, secrets)).text(refusal.message), refusal.details);
}

async function passGuard(
  env: Env,
  { definition }: ChosenVersion,
  { payload, request, secrets }: StartCall,
): Promise<void> {
  const unread = payload instanceof Failure;
  const scope = await admissionScope(env, definition, { payload: unread ? undefined : payload, request });
  const refusal = checkGuard(definition, scope);
  if (refusal) throw unread ? masked(env, payload, secrets) : refusal;
}

function checkDepth({ depth, trigger }: StartCall): Failure | null {
  if (depth <= LIMITS.workflowDepth) return null;
  const message = `Workflows may start workflows ${LIMITS.workflowDepth} deep at most. Check for one that starts itself.`;
  return new Failure(trigger === 'child' || trigger === 'handler' ? 'limit_exceeded' : 'too_large', message);
}

/** The start, or what refuses it unless its key has been used. */
function prepare(
  { workflow, version, definition, paused }: ChosenVersion,
  call: StartCall,
  key?: StartKey,
): Start | Failure {
  const { payload, request, depth, trigger, parent, secrets, test, rerunOf } = call;
  if (payload instanceof Failure) return paused ?? payload;
  const draft = call.draft && { ...call.draft, uid: workflow.uid };
  const start = { workflow: workflow.id, version, draft, trigger, startKey: key?.text, parent, secrets, test, rerunOf };
  return (
    paused ??
    checkDepth(call) ??
    checkPayload(definition, call.given ?? payload) ?? { ...start, payload, request, depth }
  );
}

/** Gives the first outcome again if the start has been made before. */
async function screen(env: Env, chosen: ChosenVersion, call: StartCall, actor: Actor): Promise<Candidate | Outcome> {
  const { workflow, definition } = chosen;
  if (definition.guard) await passGuard(env, chosen, call);
  const { key, waitMs } = call;
  if (key instanceof Failure) throw key;
  const known = key ? instanceOfKey(env, workflow, key) : call.instance;
  const anonymous = !definition.rateLimit && !mayStart(actor, workflow.id);
  let start = prepare(chosen, call, key);
  if (anonymous && !(start instanceof Failure)) start = anonymousStarts(env, workflow).take(env) ?? start;
  if (known && (start instanceof Failure || definition.rateLimit)) {
    const replayed = await askInstance(env, known, 'replay', waitMs);
    if (replayed) return replayed;
  }
  if (start instanceof Failure) throw masked(env, start, call.secrets);
  return { instance: known ?? newInstanceId(env), start, intake: call.intake, waitMs, anonymous };
}

/** A start that fails here keeps its slot of a `rateLimit`: it may have been stored although its answer was lost. */
async function launch(
  env: Env,
  { workflow }: ChosenVersion,
  { instance, start, intake, waitMs, anonymous }: Candidate,
): Promise<Outcome> {
  const starting =
    intake && !intake.empty
      ? intake.offerTo(instance).then((files) => startInstance(env, instance, { ...start, files }, waitMs))
      : startInstance(env, instance, start, waitMs);
  const outcome = await starting.catch(caught);
  if (anonymous) anonymousStarts(env, workflow).settle(env, !(outcome instanceof Failure || outcome.replayed));
  if (outcome instanceof Failure) throw outcome;
  return outcome;
}
