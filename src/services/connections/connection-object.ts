// Owns the tokens of one connection. All that changes them takes its turn, so one token is minted at a time.

import { Buffer } from 'node:buffer';
import { generateRandomCodeVerifier, generateRandomState } from 'oauth4webapi';
import type { Unreachable } from '../../engine/effects.ts';
import type { AuthOf } from '../../language/definition/schema/connection.ts';
import { caught, Failure, invalidRequest } from '../../language/failure.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../language/time/periods.ts';
import { keyringOf, sameText } from '../../platform/keyring.ts';
import { StoredObject } from '../../platform/stored-object.ts';
import { readSet } from '../vault/sets.ts';
import {
  authFailed,
  type MintingAuth,
  mintsTokens,
  type OpenConnection,
  openConnection,
  proofOf,
  termsOf,
} from './connection.ts';
import { assertionGrant, type Consent, clientGrant, codeGrant, consentUrl, refreshGrant } from './grants.ts';
import { sealState } from './state.ts';
import { type ClientAuthMethod, type Granted, type GrantFields, requestTokens } from './token-endpoint.ts';

const PURPOSE = 'connection';
const [SET, KEPT] = ['set', 'kept'];
const LONGEST_MARGIN_MS = 5 * MINUTE_MS;
/** For a token whose server does not say how long it lasts. A 401 renews it sooner. */
const ASSUMED_LIFETIME_MS = HOUR_MS;
/** While the endpoint is down, a token that has not yet expired is used for this long before the next try. */
const RESPITE_MS = 10_000;
/** Servers end a refresh token that lies unused, some after a fortnight. */
const UPKEEP_MS = 7 * DAY_MS;
/** A server that rotates refresh tokens honours the old one only briefly, so an unanswered refresh is soon repeated. */
const REPEAT_MS = 5000;
const MOST_DOUBLINGS = 8;
const CONSENT_MS = 15 * MINUTE_MS;
const MOST_CONSENTS = 10;

export interface AccessToken {
  value: string;
  /** Higher for each new token, even if the server gives the same text again. */
  serial: number;
  /** Null stands for never, in both. */
  renewAt: number | null;
  expires: number | null;
}

/** `outdated` says that the set has been edited since the caller read it. */
export type TokenOutcome = AccessToken | Unreachable | { outdated: true };

export interface ConnectionStatus {
  state: 'ready' | 'not_connected' | 'connected' | 'needs_attention';
  message?: string;
}

/** It is stored as one sealed value, so a refresh token and its access token are never stored apart. */
interface Kept {
  /** The revision of the credential set with which this was last compared. */
  revision: number;
  terms: string;
  proof: string;
  access?: AccessToken;
  refresh?: string;
  method?: ClientAuthMethod;
  /** Why a person must look at it. */
  problem?: string;
  /** How many refreshes in a row were sent with no answer stored. */
  unanswered?: number;
  consents?: Consent[];
  /** The callback that last connected it, which gets the same answer if it asks again. */
  callback?: string;
}

type Current = { connection: OpenConnection<MintingAuth>; kept: Kept };

export class Connection extends StoredObject {
  protected readonly formats = [''];
  #turns: Promise<unknown> = Promise.resolve();
  /** What those who asked the same thing are waiting for. They share its failure too. */
  readonly #asking = new Map<string, Promise<TokenOutcome>>();

  /** A token that is newer than the one with the serial `rejected`. Throws `auth_failed` or `host_not_allowed`. */
  tokenFor(id: string, revision: number, rejected: number): TokenOutcome | Promise<TokenOutcome> {
    const kept = this.#read();
    const ready = kept?.revision === revision && this.#usable(kept, rejected);
    if (ready) return ready;
    const key = `${revision} ${rejected}`;
    const asking =
      this.#asking.get(key) ??
      this.#inTurn(async (): Promise<TokenOutcome> => {
        const current = await this.#current(id);
        if (current?.connection.revision !== revision) return { outdated: true };
        return this.#usable(current.kept, rejected) ?? this.#renew(current, rejected);
      }).finally(() => this.#asking.delete(key));
    this.#asking.set(key, asking);
    return asking;
  }

  /** Has the server give a new token now, where one can be asked for. Null if it did, or if there is none to ask for. */
  check(id: string): Promise<Unreachable | null> {
    return this.#inTurn(async () => {
      const current = await this.#current(id);
      if (!current) return null;
      const { connection, kept } = current;
      const lasts = connection.auth.type === 'oauth2_code' && !kept.refresh && this.#usable(kept, 0);
      if (lasts && !kept.problem) return null;
      const outcome = await this.#mint(current);
      return 'unreachable' in outcome ? outcome : null;
    });
  }

  /** Null while it has nothing to tell of this revision of the set. */
  async status(id: string, revision: number): Promise<ConnectionStatus | null> {
    if (!this.tables.exist) return null;
    if (this.#read()?.revision !== revision) await this.follow(id);
    const { problem, access, refresh } = this.#read() ?? {};
    if (problem) return { state: 'needs_attention', message: problem };
    return refresh || (access && (access.expires ?? Number.POSITIVE_INFINITY) > this.now)
      ? { state: 'connected' }
      : null;
  }

  /** Catches up with an edit or a deletion of the set. What is kept is sealed again, with the newest secret. */
  async follow(id: string): Promise<void> {
    if (!this.tables.exist) return;
    await this.#inTurn(async () => {
      const current = await this.#current(id);
      // What can't be opened is left alone, since the secret that sealed it may yet be put back.
      if (current && this.#read()) await this.#store(id, current.kept);
    });
  }

  /** Gives the address of the consent page. */
  beginConsent(id: string, redirectUri: string): Promise<string> {
    return this.#inTurn(async () => {
      const { connection, kept } = await this.#consenting(id);
      const [nonce, verifier] = [generateRandomState(), generateRandomCodeVerifier()];
      const consent = { nonce, verifier, redirectUri, expires: this.now + CONSENT_MS };
      await this.#store(id, { ...kept, consents: [...(kept.consents ?? []), consent].slice(-MOST_CONSENTS) });
      return consentUrl(connection, consent, sealState(this.env, { id, nonce }));
    });
  }

  /** Spends the consent. With no `code`, the person declined. A failure leaves earlier tokens as they were. */
  finishConsent(id: string, nonce: string, code: string | null, callback: string): Promise<void> {
    return this.#inTurn(async () => {
      const { connection, kept: before } = await this.#consenting(id);
      if (before.callback === callback) return;
      const consent = before.consents?.find((one) => sameText(one.nonce, nonce) && one.expires > this.now);
      if (!consent) throw invalidRequest('This link has been used or has expired, or the connection was edited since.');
      const kept = { ...before, consents: before.consents?.filter((one) => one !== consent) };
      await this.#store(id, kept);
      if (code === null) return;
      const asked = this.now;
      const answer = await requestTokens(this.env, connection, codeGrant(connection.auth, code, consent), kept.method);
      if ('unreachable' in answer) throw new Failure('auth_failed', answer.unreachable);
      if ('refused' in answer) throw authFailed(connection.name, `was refused a token (${answer.refused}).`);
      // The earlier refresh token goes, since it may be another account's.
      await this.#keepTokens({ connection, kept: { ...kept, refresh: undefined, callback } }, answer, asked);
    });
  }

  /** Repeats a refresh that got no answer, keeps an idle refresh token alive, and erases what no set owns. */
  protected override ring(): Promise<number | null> {
    return this.#inTurn(async () => {
      const id = this.tables.get<string>(SET);
      if (!id) return null;
      try {
        const current = await this.#current(id);
        if (!current) return null;
        const { refresh, unanswered, problem, access } = current.kept;
        const isIdle = (access?.serial ?? 0) + UPKEEP_MS / 2 <= this.now;
        if (refresh && (unanswered || (isIdle && !problem))) await this.#mint(current);
      } catch (error) {
        // A refusal is stored as the connection's problem, and asking again at once would not mend it.
        if (caught(error).code === 'unavailable') throw error;
      }
      return this.now + UPKEEP_MS;
    });
  }

  #inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const turn = this.#turns.then(work);
    this.#turns = turn.catch(() => undefined);
    return turn;
  }

  /** Undefined too when the secret that sealed it has left `SECRET_KEYS`. */
  #read(): Kept | undefined {
    const sealed = this.tables.get<string>(KEPT);
    const plain = sealed && keyringOf(this.env).open(PURPOSE, Buffer.from(sealed, 'base64'));
    return plain ? JSON.parse(plain.toString()) : undefined;
  }

  /** It is on disk when this returns. */
  async #store(id: string, kept: Kept): Promise<void> {
    const sealed = keyringOf(this.env).seal(PURPOSE, Buffer.from(JSON.stringify(kept)));
    if (!this.tables.exist) this.tables.put(SET, id);
    this.tables.put(KEPT, sealed.toString('base64'));
    await this.wakeBy(this.now + UPKEEP_MS);
    await this.state.storage.sync();
  }

  #usable({ access }: Kept, rejected: number): AccessToken | undefined {
    const isDue = (access?.renewAt ?? Number.POSITIVE_INFINITY) <= this.now;
    return access && access.serial > rejected && !isDue ? access : undefined;
  }

  /** The set as the catalog has it now, and what of the kept tokens is still good for it. Null if it has none. */
  async #current(id: string): Promise<Current | null> {
    const set = await readSet(this.env, id);
    if (!set || !mintsTokens(set.auth)) {
      await this.state.storage.deleteAlarm();
      await this.tables.drop();
      return null;
    }
    const connection = openConnection(this.env, set) as OpenConnection<MintingAuth>;
    const marks = { revision: set.revision, terms: termsOf(connection), proof: proofOf(connection) };
    const before = this.#read();
    if (before?.revision === set.revision) return { connection, kept: before };
    let kept: Kept = before?.terms === marks.terms ? { ...before, ...marks } : marks;
    if (before?.proof !== marks.proof) {
      const access = set.auth.type === 'oauth2_code' ? kept.access : undefined;
      kept = { ...kept, access, method: undefined, problem: undefined };
    }
    if (before) await this.#store(id, kept);
    return { connection, kept };
  }

  async #consenting(id: string): Promise<Current & { connection: OpenConnection<AuthOf<'oauth2_code'>> }> {
    const current = await this.#current(id);
    const auth = current?.connection.auth;
    if (!current || auth?.type !== 'oauth2_code') {
      throw invalidRequest('Only a connection of the type "oauth2_code" is connected through a consent page.');
    }
    return { ...current, connection: { ...current.connection, auth } };
  }

  async #renew(current: Current, rejected: number): Promise<TokenOutcome> {
    const outcome = await this.#mint(current);
    const { access } = current.kept;
    const expires = access?.expires ?? Number.POSITIVE_INFINITY;
    if (!('unreachable' in outcome) || !access || access.serial <= rejected || expires <= this.now) return outcome;
    const spared = { ...access, renewAt: Math.min(this.now + RESPITE_MS, expires) };
    await this.#store(current.connection.id, { ...current.kept, ...this.#read(), access: spared });
    return spared;
  }

  async #mint(current: Current): Promise<AccessToken | Unreachable> {
    const { connection, kept } = current;
    const grant = await this.#grantFor(current);
    const asked = this.now;
    const answer = await requestTokens(this.env, connection, grant, kept.method);
    if ('unreachable' in answer) return answer;
    if (!('refused' in answer)) return this.#keepTokens(current, answer, asked);
    const remedy = kept.refresh ? 'Connect it again' : 'Correct its settings or credentials';
    // The refresh token stays, in case the server's refusal was a mistake.
    const refused = { connection, kept: { ...kept, access: undefined, unanswered: 0 } };
    throw await this.#needsAttention(refused, `was refused a token (${answer.refused}). ${remedy}, and then retry.`);
  }

  async #grantFor(current: Current): Promise<GrantFields> {
    const { connection, kept } = current;
    const { id, name, auth } = connection;
    if (auth.type === 'oauth2_client') return clientGrant(auth);
    if (auth.type === 'jwt') return assertionGrant(this.env, { ...connection, auth });
    if (!kept.refresh) {
      if (!kept.access) throw authFailed(name, 'is not connected. Press Connect in the console, and then retry.');
      const cause = 'has a token that has expired or was rejected, and its server gave no refresh token';
      throw await this.#needsAttention(current, `${cause}. Connect it again, and then retry.`);
    }
    // Stored before the refresh leaves, so that the alarm repeats it if this object dies before the answer is stored.
    await this.wakeBy(this.now + REPEAT_MS * 2 ** Math.min(kept.unanswered ?? 0, MOST_DOUBLINGS));
    await this.#store(id, { ...kept, unanswered: (kept.unanswered ?? 0) + 1 });
    return refreshGrant(auth, kept.refresh);
  }

  async #needsAttention({ connection, kept }: Current, cause: string): Promise<Failure> {
    const failure = authFailed(connection.name, cause);
    await this.#store(connection.id, { ...kept, problem: failure.message });
    return failure;
  }

  /** The lifetime counts from `asked`, since the server's count began no earlier. */
  async #keepTokens({ connection, kept }: Current, granted: Granted, asked: number): Promise<AccessToken> {
    const { accessToken: value, lifetimeMs, method } = granted;
    const needsConsent = connection.auth.type === 'oauth2_code';
    const refresh = needsConsent ? (granted.refreshToken ?? kept.refresh) : undefined;
    const expires = lifetimeMs === undefined ? null : asked + lifetimeMs;
    const lifetime = lifetimeMs ?? ASSUMED_LIFETIME_MS;
    const ahead = Math.floor(asked + lifetime - Math.min(LONGEST_MARGIN_MS, lifetime / 4));
    const serial = Math.max(this.now, (kept.access?.serial ?? 0) + 1);
    const access = { value, serial, expires, renewAt: needsConsent && !refresh ? expires : ahead };
    await this.#store(connection.id, { ...kept, access, refresh, method, problem: undefined, unanswered: 0 });
    return access;
  }
}
