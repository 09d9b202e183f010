// Starts a workflow from an email, whether Cloudflare Email Routing hands it over or someone delivers a saved one.

import { caught, Failure } from '../../language/failure.ts';
import { LIMITS } from '../../language/limits.ts';
import { inboxesFor, plainAddress } from '../../language/messages/received.ts';
import type { Env } from '../../platform/env.ts';
import { listHolders } from '../../services/catalog/inboxes.ts';
import { findWorkflow, stateOf } from '../../services/catalog/published.ts';
import type { Outcome } from '../../services/instances/commands.ts';
import { notingRefusal } from '../../services/refusals/refusals.ts';
import { admitTo, type StartCall } from '../admission.ts';
import { INTERNAL_REQUEST } from '../children.ts';
import { Intake } from '../intake.ts';
import { type ChosenVersion, chooseVersion } from '../version.ts';
import type { ParsedEmail } from './message.ts';
import { withRoomFor } from './room.ts';

/** Of a saved email's recipients, only so many are looked up. */
const RECIPIENTS_TRIED = 50;
const MESSAGE_ID_CHARS = 100;

export interface Mail {
  /** The envelope's recipient. Without one, it is the first in the headers that has an inbox. */
  to: string | undefined;
  chunks: AsyncIterable<Uint8Array>;
  size: number | undefined;
  /** Only in an email that comes straight from Cloudflare are the topmost headers known to be Cloudflare's. */
  authenticated: boolean | 'as Cloudflare says';
  waitMs: number;
}

export interface Received {
  workflow: string;
  to: string;
  outcome: Outcome;
}

function tooLarge(): Failure {
  return new Failure('too_large', 'The email is over the limit of 25 MiB.');
}

/** Fills one buffer where the size is known, since chunks that are joined afterwards are held twice. */
async function readRaw({ chunks, size = 0 }: Mail): Promise<ArrayBuffer> {
  if (size > LIMITS.inboxBytes) throw tooLarge();
  let bytes = new Uint8Array(size);
  let filled = 0;
  for await (const chunk of chunks) {
    const needed = filled + chunk.length;
    if (needed > LIMITS.inboxBytes) throw tooLarge();
    if (needed > bytes.length) {
      const earlier = bytes;
      bytes = new Uint8Array(Math.min(2 * needed, LIMITS.inboxBytes));
      bytes.set(earlier);
    }
    bytes.set(chunk, filled);
    filled = needed;
  }
  return filled === bytes.length ? bytes.buffer : bytes.buffer.slice(0, filled);
}

let parser: typeof ParsedEmail | undefined;

/** Loading takes real time, which a deployment in memory does not wait for. So there, this is called beforehand. */
export async function loadParser(): Promise<typeof ParsedEmail> {
  parser ??= (await import('./message.ts')).ParsedEmail;
  return parser;
}

async function readMessage(mail: Mail): Promise<ParsedEmail> {
  return (await loadParser()).read(await readRaw(mail));
}

async function versionAt(env: Env, inbox: string): Promise<ChosenVersion | undefined> {
  const [holder] = await listHolders(env, inbox);
  if (!holder) return undefined;
  const workflow = await findWorkflow(env, holder.workflow);
  if (workflow && stateOf(workflow, holder.version)) return chooseVersion(env, workflow, holder.version);
  // For a few seconds after a change, this isolate may remember the workflow as it was.
  throw new Failure('unavailable', `Workflow "${holder.workflow}" has just changed. Send the email again.`);
}

async function findInbox(env: Env, recipients: string[]): Promise<{ to: string; chosen: ChosenVersion }> {
  const tried = [...new Set(recipients)].slice(0, RECIPIENTS_TRIED);
  for (const to of tried) {
    for (const inbox of inboxesFor(to)) {
      const chosen = await versionAt(env, inbox);
      if (chosen) return { to, chosen };
    }
  }
  const cause =
    tried.length > 0 ? `No published workflow has the inbox ${tried.join(' or ')}.` : 'It has no recipient.';
  throw new Failure('not_found', `${cause} Name the address of a workflow's "inbox" as the recipient.`);
}

function callFor(message: ParsedEmail, to: string, { authenticated, waitMs }: Mail, intake: Intake): StartCall {
  const vouched = authenticated === 'as Cloudflare says' ? message.passedDmarc : authenticated;
  const payload = message.payload(to, vouched, intake);
  // The Message-ID is there so that people can search for the instance.
  const id = payload.messageId?.slice(0, MESSAGE_ID_CHARS).toWellFormed() ?? '';
  const key = { kind: 'email', text: `${id} ${message.fingerprint(plainAddress(to))}`.trim() } as const;
  return { trigger: 'email', payload, intake, key, request: INTERNAL_REQUEST, depth: message.depth, waitMs };
}

function checkLoop({ depth }: ParsedEmail): void {
  if (depth <= LIMITS.workflowDepth) return;
  const message = `Workflows have sent this email on ${LIMITS.workflowDepth} times. Check for one that mails its own inbox.`;
  throw new Failure('too_large', message);
}

async function receive(env: Env, mail: Mail): Promise<Received> {
  // With an envelope, mail for no workflow is never read.
  const saved = mail.to === undefined ? await readMessage(mail) : undefined;
  const { to, chosen } = await findInbox(env, saved?.recipients ?? [mail.to ?? '']);
  const outcome = await notingRefusal(env, chosen.workflow, 'email', async () => {
    const message = saved ?? (await readMessage(mail));
    checkLoop(message);
    const intake = new Intake(env);
    return intake.during(admitTo(env, chosen, callFor(message, to, mail, intake), 'anyone'));
  });
  return { workflow: chosen.workflow.id, to, outcome };
}

export function receiveMail(env: Env, mail: Mail): Promise<Received> {
  return withRoomFor(env, Math.min(mail.size ?? LIMITS.inboxBytes, LIMITS.inboxBytes), () => receive(env, mail));
}

/** What a sender is told when trying again would not help. The workflow's list of refusals has the cause in full. */
const REJECTIONS: Partial<Record<Failure['code'], string>> = {
  not_found: 'There is no such address.',
  conditions_failed: 'This address does not accept this email.',
  invalid_payload: 'This address does not accept this email.',
  invalid_request: 'The email could not be read.',
  too_large: 'The email is too large, has too many attachments, or is going round in a loop.',
};

/**
 * Takes an email from Email Routing. It returns only once an instance is stored, or the email is rejected for good.
 * Anything else is thrown, which Cloudflare gives the sending server as a temporary failure, so that it tries again.
 */
export async function receiveRouted(
  env: Env,
  message: Pick<ForwardableEmailMessage, 'to' | 'raw' | 'rawSize' | 'setReject'>,
): Promise<void> {
  const { to, raw, rawSize } = message;
  try {
    await receiveMail(env, { to, chunks: raw, size: rawSize, authenticated: 'as Cloudflare says', waitMs: 0 });
  } catch (error) {
    const { code } = caught(error);
    // A redelivery, whose instance has run and been erased since.
    if (code === 'instance_erased') return;
    const reason = REJECTIONS[code];
    if (!reason) throw error;
    message.setReject(reason);
  }
}
