// Adds a connection's authentication to a request. It needs only an `Env` and the connection's name.
import { Buffer } from 'node:buffer';
import type { Unreachable } from '../../engine/effects.ts';
import { Failure } from '../../language/failure.ts';
import { covers, type HostPattern, patternsOf } from '../../language/messages/host-patterns.ts';
import type { HttpRequest } from '../../language/messages/request.ts';
import { listed } from '../../language/names.ts';
import type { Env } from '../../platform/env.ts';
import { checkHost } from '../../platform/hosts.ts';
import { findSet, listedSetsCache } from '../catalog/listed-sets.ts';
import { type BodyReader, signForAws } from './aws.ts';
import { authFailed, mintsTokens, type OpenConnection, openConnection } from './connection.ts';
import type { AccessToken } from './connection-object.ts';
import { currentToken } from './tokens.ts';

/** A shorter password, such as the "X" that some services want beside a key, would also be found in ordinary data. */
const SHORTEST_PASSWORD = 8;
const LOOKS_LIKE_A_KEY = /^[^@\s]{16,}$/;

function withHeader(request: HttpRequest, name: string, value: string): HttpRequest {
  return { ...request, headers: { ...request.headers, [name.toLowerCase()]: value } };
}

/** The rest of the query keeps its spelling. A redirect may have brought the token back, and it is not sent twice. */
function withQueryValue(request: HttpRequest, name: string, value: string): HttpRequest {
  const url = new URL(request.url);
  const others = url.search.slice(1).split('&');
  const kept = others.filter((pair) => pair !== '' && !new URLSearchParams(pair).has(name));
  url.search = [...kept, `${encodeURIComponent(name)}=${encodeURIComponent(value)}`].join('&');
  return { ...request, url: url.href };
}

/** Telegram's tokens have a colon, which must stay one. */
export function inPath(token: string): string {
  return encodeURIComponent(token).replaceAll('%3A', ':');
}

function withPathPrefix(request: HttpRequest, name: string, token: string): HttpRequest {
  const url = new URL(request.url);
  const prefix = `/${name.replace(/^\/+/, '')}${inPath(token)}`;
  if (!`${url.pathname}/`.startsWith(`${prefix}/`)) url.pathname = prefix + url.pathname;
  return { ...request, url: url.href };
}

/** A connection as it is at one moment: its settings, and its token if it has one. Many requests share it. */
export class Authenticator {
  readonly #hosts: HostPattern[];

  constructor(
    readonly connection: OpenConnection,
    readonly token?: AccessToken,
  ) {
    this.#hosts = patternsOf(connection.auth.hosts);
  }

  /** All that a server is sent, and so could send back. */
  get secrets(): string[] {
    const { token = this.token?.value, sessionToken, username = '', password = '' } = this.connection.values;
    if (this.connection.auth.type !== 'basic') return [token, sessionToken].flatMap((secret) => secret || []);
    if (password.length >= SHORTEST_PASSWORD) return [this.#login, password];
    return LOOKS_LIKE_A_KEY.test(username) ? [this.#login, username] : [this.#login];
  }

  get #login(): string {
    const { username, password = '' } = this.connection.values;
    return Buffer.from(`${username}:${password}`).toString('base64');
  }

  /** Throws `host_not_allowed` unless the connection may go to `address`. `from` is the URL that redirected there. */
  checkDestination(env: Env, address: string, from?: string): void {
    const { name, auth } = this.connection;
    const url = new URL(address);
    const refuse = (why: string): Failure =>
      new Failure('host_not_allowed', `${from ? `${new URL(from).host} redirected to ${url.host}. ` : ''}${why}`);
    const entries = this.#hosts.filter((entry) => covers(entry, url));
    if (entries.length === 0) {
      throw refuse(
        `The connection "${name}" goes only to ${listed(auth.hosts)}. Add ${url.host} to its "hosts" if it may go there.`,
      );
    }
    if (url.protocol === 'https:') return;
    if (from?.startsWith('https:')) throw refuse(`The connection "${name}" follows no redirect from https to http.`);
    if (entries.some(({ port }) => port !== undefined && port !== 443)) return;
    if (checkHost(url.hostname, env.ALLOWED_PRIVATE_HOSTS) === 'listed') return;
    const entry = `${url.hostname}:${url.port || 80}`;
    throw refuse(
      `Over plain http, anyone could read the connection "${name}". Use https, or list "${entry}" in its "hosts".`,
    );
  }

  apply(request: HttpRequest, now: number, read?: BodyReader): HttpRequest | Promise<HttpRequest> {
    const { connection } = this;
    const { auth } = connection;
    const token = this.token?.value ?? connection.values.token ?? '';
    switch (auth.type) {
      case 'header':
        return withHeader(request, auth.name, token);
      case 'query':
        return withQueryValue(request, auth.name, token);
      case 'path':
        return withPathPrefix(request, auth.name ?? '', token);
      case 'basic':
        return withHeader(request, 'authorization', `Basic ${this.#login}`);
      case 'aws':
        return signForAws(request, { ...connection, auth }, now, read);
      default:
        return withHeader(request, 'authorization', `Bearer ${token}`);
    }
  }
}

/** By the cached set or token that each was made from, so that they go when it does. */
const made = new WeakMap<object, Authenticator>();

function once(source: object, make: () => Authenticator): Authenticator {
  if (!made.has(source)) made.set(source, make());
  return made.get(source) as Authenticator;
}

/**
 * For a request to `url`, which is checked before any token is asked for. `rejected` is the one that just got a 401.
 * Unreachable means the token endpoint. Throws `auth_failed`, `host_not_allowed` or `unavailable`.
 */
export async function authenticatorFor(
  env: Env,
  name: string,
  url: string,
  rejected?: Authenticator,
): Promise<Authenticator | Unreachable> {
  for (let tries = 0; tries < 3; tries++) {
    const set = await findSet(env, name);
    if (!set) throw authFailed(name, 'is no longer in the vault.');
    const plain = once(set, () => new Authenticator(openConnection(env, set)));
    plain.checkDestination(env, url);
    if (!mintsTokens(set.auth)) return plain;
    const outcome = await currentToken(env, plain.connection, rejected?.token?.serial ?? 0);
    if ('unreachable' in outcome) return outcome;
    if ('value' in outcome) return once(outcome, () => new Authenticator(plain.connection, outcome));
    listedSetsCache(env).forget();
  }
  throw new Failure('unavailable', `The connection "${name}" keeps being edited. Try again shortly.`);
}
