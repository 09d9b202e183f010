// What comes into an instance. Each input only queues work, so none needs the definition and none can fail half way.

import { asFailed, type Failed, Failure, isFailed } from '../../language/failure.ts';
import type { KeystoreAnswer, Notice, Result } from '../effects.ts';
import { lacksRoomFor, takeReceived } from '../files/whole-files.ts';
import { segmentStored } from '../files/written-files.ts';
import { answerTo } from '../keys/answers.ts';
import { fallDue, liveKey, reachOpening, settleKey, spendKey } from '../keys/keys.ts';
import { cancel } from '../state/lifecycle.ts';
import type { Machine } from '../state/machine.ts';
import type { Letter } from '../state/state.ts';
import { retryFailed } from '../steps/failures.ts';
import { sizeOf } from '../storage/size.ts';
import type { KeyAnswer, KeyUse } from '../views.ts';
import { createCall } from './calls.ts';
import { childNotStarted, hearChild } from './children.ts';
import { noteHeldBack } from './loops.ts';
import { hearRefusal, hearRelease } from './permits.ts';
import { hearGrant, hearQueued, stockFallsDue } from './stocks.ts';
import { createRun, enqueue, liveRun, wake } from './turns.ts';
import { deliver } from './waiting.ts';

const TIMERS_AT_ONCE = 500;
/** The payloads of the timers that are settled together are all in memory at once, so their size is bounded too. */
const BYTES_AT_ONCE = 4 * 1024 * 1024;

const KEY_MESSAGES = {
  not_found: 'This key is not one of ours, or its instance has been erased.',
  key_used: 'This key has been used already.',
  key_cancelled: 'This key was cancelled: another of its group was used, or its instance was stopped.',
  key_expired: 'This key has expired.',
} as const;

export function keyFailed(code: keyof typeof KEY_MESSAGES): Failed {
  return { failed: { code, message: KEY_MESSAGES[code] } };
}

export function settleTimers(machine: Machine): boolean {
  const now = machine.ports.now();
  if ((machine.timers.next ?? Number.POSITIVE_INFINITY) > now) return false;
  let bytes = 0;
  for (const { due, id, kind } of machine.timers.list(TIMERS_AT_ONCE)) {
    if (due > now || bytes > BYTES_AT_ONCE) break;
    machine.timers.clear(due, id);
    const key = kind === 'key' || kind === 'opening' ? liveKey(machine, id) : undefined;
    bytes += sizeOf(key?.delay?.payload) + sizeOf(key?.with);
    if (key) (kind === 'key' ? fallDue : reachOpening)(machine, key);
    else if (kind === 'stock') stockFallsDue(machine, id, due);
    else if (kind === 'run') wake(machine, machine.runs.get(id));
  }
  return true;
}

function answerSpent(machine: Machine, id: number, nonce: string, input: KeyUse): KeyAnswer {
  const spent = machine.spentKeys.find(id);
  if (!spent) {
    if (id > machine.core.lastId) return keyFailed('not_found');
    // A key that still has its record was cancelled when the floor rose over it. One with no record at all was the key
    // of an `execute`, which is not remembered once it is used.
    return keyFailed(machine.keys.find(id) ? 'key_cancelled' : 'key_used');
  }
  if (spent.nonce && spent.nonce !== nonce) return keyFailed('not_found');
  const { use } = spent;
  const resent = use?.callId === input.callId;
  const repeated = input.idempotencyKey !== undefined && use?.idempotencyKey === input.idempotencyKey;
  return use && (resent || repeated)
    ? { call: use.call, replayed: !resent, early: false }
    : keyFailed(`key_${spent.state}`);
}

export function acceptKey(machine: Machine, id: number, nonce: string, input: KeyUse): KeyAnswer {
  const posted = liveKey(machine, id);
  if (posted) settleKey(machine, posted);
  const key = liveKey(machine, id);
  if (!key) return answerSpent(machine, id, nonce, input);
  if (key.delay) return keyFailed('key_used');
  if (key.held || key.nonce !== nonce) return keyFailed('not_found');
  const answer = key.page && answerTo(key.page, input);
  if (answer instanceof Failure) return asFailed(answer);
  const { payload, files } = answer ?? input;
  const full = files && lacksRoomFor(machine, files.length);
  if (full) return asFailed(full);
  takeReceived(machine, files);
  for (const upload of answer?.strays ?? []) machine.outbox.post({ type: 'dropUpload', upload });
  machine.secrets.inherit(input.secrets);
  const call = createCall(machine, input, true).id;
  spendKey(machine, key, 'used', { use: { call, callId: input.callId, idempotencyKey: input.idempotencyKey } });
  enqueue(
    machine,
    createRun(machine, { step: key.step, from: key.from, via: key.name, with: key.with, payload }, call),
  );
  machine.log.note('key_used', null, `The key "${key.name}" was used.`);
  const maker = liveRun(machine, key.run);
  const early = (maker !== undefined && maker.state !== 'failed') || machine.core.turn?.root === key.root;
  return { call, replayed: false, early };
}

export function hear(machine: Machine, notice: Notice): boolean {
  const { core } = machine;
  switch (notice.type) {
    case 'emitted':
    case 'reported':
      return hearChild(machine, notice);
    case 'released':
      noteHeldBack(machine, liveKey(machine, notice.ticket)?.delay);
      return hearRelease(machine, notice.ticket, notice.sent);
    case 'granted':
      return hearGrant(machine, notice.ticket, notice);
    case 'retry':
      if (notice.seq <= core.heard) return false;
      core.heard = notice.seq;
      // With nothing to retry, the parent still needs to be told the outcome again.
      core.reported = false;
      retryFailed(machine);
      return true;
    case 'cancel':
      return cancel(machine);
  }
}

/** One for each letter that the result answers. */
function answersIn(result: Result): Result[] {
  if (!result || !('following' in result) || !Array.isArray(result.following)) return [result];
  const { following, ...first } = result;
  return [first as KeystoreAnswer, ...following];
}

function takeAnswer(machine: Machine, { message, run: awaiting }: Letter, result: Result): void {
  if (message.type === 'segment') segmentStored(machine, message);
  if (message.type === 'throttle' && result && 'released' in result) {
    if (result.released) hearRelease(machine, message.ticket);
    else if (message.again) hearRefusal(machine, message.ticket);
  }
  if (message.type === 'lease' && message.want > 0 && result && 'grant' in result) {
    if (result.grant) hearGrant(machine, message.ticket, result.grant);
    else hearQueued(machine, message.ticket);
  }
  // Its start was called off before it arrived, so there is no such child to list.
  if (message.type === 'notify' && message.child !== undefined && result && 'forestalled' in result) {
    machine.pastChildren.delete(message.child);
  }
  if (message.type === 'start' && isFailed(result)) {
    if (message.start.parent) childNotStarted(machine, message.start.parent.ticket, result);
    else
      machine.log.error(
        'handler_not_started',
        null,
        `The error handler could not be started: ${result.failed.message}`,
      );
  }
  const run = awaiting === undefined ? undefined : liveRun(machine, awaiting);
  if (run) deliver(machine, run, result);
}

/** False for a result that is late or repeated. `asker` is the run whose effect it was, unless it was a letter. */
export function takeResult(machine: Machine, token: number, result: Result, asker = 0): boolean {
  const route = machine.core.outbox.routes.find((open) => open.token === token);
  if (route) {
    for (const answer of answersIn(result)) takeAnswer(machine, machine.outbox.acknowledge(route), answer);
    return true;
  }
  const run = liveRun(machine, asker);
  if (run?.pending?.token !== token) return false;
  deliver(machine, run, result);
  return true;
}
