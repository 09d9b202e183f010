// All that Stepwell uses of the place where it runs. `host/cloudflare` makes an `Env` from a Worker's bindings, and
// `host/memory` makes one for offline tests. Nothing in between reaches for a clock, a timer or the network by itself.

import type { InstanceEvent } from '../engine/events.ts';
import type { CodeOutcome, CodeWork } from '../engine/ports.ts';
import { MINUTE_MS } from '../language/time/periods.ts';
import type { Clock } from './clock.ts';
import type { MailServer, MailSession } from './mail.ts';

export type Compression = 'gzip' | 'deflate' | 'deflate-raw';

/** The Durable Objects, by their bindings in `wrangler.toml`. */
export type ObjectKind =
  | 'INSTANCES'
  | 'SWEEPERS'
  | 'MAILINGS'
  | 'RATE_LIMITERS'
  | 'REFUSALS'
  | 'SCHEDULERS'
  | 'WATCHERS'
  | 'KEYSTORES'
  | 'KEYSTORE_DIRECTORY'
  | 'CONNECTIONS'
  | 'SENDERS'
  | 'THROTTLES';

/** JSON on its way to or from an object: text or, if it is long, its bytes. */
export type Wire = string | ReadableStream<Uint8Array>;

/** Use `objects.ts` to call an object: it handles the JSON and the retries. */
export interface Namespace<Id = { toString(): string }> {
  newUniqueId(): Id;
  idFromName(name: string): Id;
  /** Throws for text that this namespace never gave out. */
  idFromString(text: string): Id;
  get(id: Id): { command(method: string, input: Wire, hops?: number): Promise<Wire> };
}

export type Bucket = Pick<
  R2Bucket,
  'head' | 'get' | 'put' | 'list' | 'delete' | 'createMultipartUpload' | 'resumeMultipartUpload'
>;

/** What `wrangler.toml` binds, and the deployment's secrets and settings. */
export interface Bindings extends Record<ObjectKind, Namespace> {
  CATALOG: D1Database;
  INDEX: D1Database;
  FILES: Bucket;
  ADMIN_KEY: string;
  /** Comma-separated, newest first. The first seals; all of them open. */
  SECRET_KEYS: string;
  ALLOWED_PRIVATE_HOSTS: string;
  PUBLIC_URL?: string;
}

/** Answers a request from outside (`depth` 0), or one that a workflow makes to its own deployment. */
export type Serve = (request: Request, env: Env, depth: number) => Promise<Response>;

/** An object's latest incoming call or alarm. The platform counts all that the object sends against that one. */
export interface Invocation {
  /** How many calls between objects led to it. An alarm has none behind it. */
  hops: number;
  /** How many calls to other objects have been made since it came. */
  calls: number;
}

/** The interpreter of `code` actions. `run` needs `load` to have ended. */
export interface CodeRunner {
  load(): Promise<void>;
  run(work: CodeWork): CodeOutcome;
}

export interface Env extends Bindings {
  clock: Clock;
  /** From 0 up to 1. Workflows draw one-time codes from it, so in production it is not predictable. */
  random(): number;
  uuid(): string;
  serve: Serve;
  fetch(request: Request): Promise<Response>;
  /** One connection, made when the first message is sent. */
  openMail(server: MailServer, clientName: string): MailSession;
  /** Has the queue wake an instance. The message may come late, twice or never. */
  wake(instance: string, afterMs: number): Promise<void>;
  /** Keeps work alive that goes on after the reply has left. */
  inBackground(work: Promise<unknown>): void;
  /** Passes bytes through, and tells R2 or the caller beforehand how many there will be. */
  fixedLength(length: number): TransformStream<Uint8Array, Uint8Array>;
  unpacking(compression: Compression): TransformStream<Uint8Array, Uint8Array>;
  /** Set for work that can be called off. Once it has fired, no request, email or call to an object begins. */
  signal?: AbortSignal;
  code: CodeRunner;
  /** The same for all code that shares memory, and so may share caches. */
  isolate: object;
  /** Absent in the Worker itself, where every chain of calls begins. */
  invocation?: Invocation;
  /** Smaller slices and portions than usual, with which a test reaches their edges on little data. */
  sizes?: { fuel?: number; portionBytes?: number; alarmMs?: number };
  observe?(event: InstanceEvent): void;
}

/** State that is made once for each isolate, such as a cache. */
export function perIsolate<State>(make: () => State): (env: Env) => State {
  const states = new WeakMap<object, State>();
  return ({ isolate }) => {
    if (!states.has(isolate)) states.set(isolate, make());
    return states.get(isolate) as State;
  };
}

/** How long the platform lets an alarm run. Whatever is bounded by time takes a share of this. */
export function alarmMs(env: Env): number {
  return env.sizes?.alarmMs ?? 15 * MINUTE_MS;
}

/** `PUBLIC_URL` with no slash at its end, or undefined when it is not set. */
export function publicOrigin(env: Env): string | undefined {
  return env.PUBLIC_URL?.replace(/\/+$/, '') || undefined;
}
