import { createHash } from 'node:crypto';
import type { KeystoreAnswer, KeystoreCommand, NumberedCommand, Results } from '../../engine/effects.ts';
import { Masker } from '../../engine/secrets/mask.ts';
import type { Page } from '../../engine/views.ts';
import { asFailed, type Failed, isFailed } from '../../language/failure.ts';
import { type Json, parseJson, stringifyJson } from '../../language/json/json.ts';
import { DAY_MS } from '../../language/time/periods.ts';
import { earliest } from '../../platform/clock.ts';
import { sealSecrets, sealText, unsealSecrets } from '../../platform/sealed.ts';
import { StoredObject } from '../../platform/stored-object.ts';
import { directoryOf } from './keystore-directory.ts';
import { applyOp, type HeldValue } from './keystore-ops.ts';
import {
  aliasOf,
  type Contents,
  digestIn,
  digestsOf,
  isSealed,
  packContents,
  unpackContents,
  unreadableEntry,
} from './sealed-entries.ts';

const SCHEMA = `
  CREATE TABLE entries (key TEXT PRIMARY KEY, updated INTEGER NOT NULL, expires INTEGER, value TEXT NOT NULL) WITHOUT ROWID;
  CREATE INDEX entries_expiry ON entries (expires) WHERE expires IS NOT NULL;
  CREATE TABLE receipts (instance TEXT PRIMARY KEY, seq INTEGER NOT NULL, expires INTEGER NOT NULL, answer TEXT) WITHOUT ROWID;
  CREATE INDEX receipts_expiry ON receipts (expires);`;

/**
 * Format 1 filed a failure in a receipt under "refused". In format 2 a value or an answer may be sealed, and an entry
 * whose key holds a secret has an alias for its `key` and is found by its `digest`.
 */
const TO_FORMAT_2 = `
  UPDATE receipts SET answer = '{"failed"' || substr(answer, 11) WHERE answer LIKE '{"refused"%';
  ALTER TABLE entries ADD COLUMN digest TEXT;
  CREATE INDEX entries_digest ON entries (digest) WHERE digest IS NOT NULL;`;

/** `earlier` has the answers to the commands that came in one call with the last, as JSON. */
const TO_FORMAT_3 = 'ALTER TABLE receipts ADD COLUMN earlier TEXT;';

/** The store's name in the directory, which is an alias if the name holds a secret. */
const NAME_KEY = 'name';
const LIVE = '(expires IS NULL OR expires > ?)';
/** Far longer than a sender goes on resending through any outage. */
const RECEIPT_MS = 30 * DAY_MS;
/** Expired rows are never shown, so sweeping can wait and take many at once. */
const SWEEP_DELAY_MS = 60_000;
const SWEEP_ROWS = 5000;
/** With one more answer of the largest size, a receipt still fits in a row. */
const ANSWERED_CHARACTERS = 64 * 1024;
const PAGE_CHARACTERS = 2 * 1024 * 1024;

export interface Asker {
  instance: string;
  seq: number;
}

export type StoredEntry = { key: string; value: string; updated: number; expires: number | null };

/** The etag with which an entry was read, or null if there was none. */
export type Seen = { etag: string | null };

type Edited = { entry: StoredEntry | null };

/** Made from what is stored, so that no row needs a revision. A sealed value is hashed sealed, and so gives nothing away. */
export function etagOfEntry({ updated, expires, value }: StoredEntry): string {
  return `"${createHash('sha256').update(`${updated} ${expires} ${value}`).digest('hex').slice(0, 24)}"`;
}

/** The value that a command gives, with the secrets that it holds. */
type Answer = Omit<Contents, 'key'> | Failed;

/** An answer as a receipt has it. */
type Kept = string | null;
type Receipt = { seq: number; answer: Kept; earlier: string | null };

/** One keystore. It keeps each sender's last answers, since a sender has one call under way at a time. */
export class Keystore extends StoredObject {
  protected readonly formats = [SCHEMA, TO_FORMAT_2, TO_FORMAT_3];

  /** It takes as many of `following`, in order, as one receipt has room to answer. */
  async apply(
    first: KeystoreCommand,
    from: Asker | null,
    following: NumberedCommand[] = [],
  ): Promise<Results['keystore']> {
    const commands = [{ seq: from?.seq ?? 0, command: first }, ...following].map((one) => ({
      ...one,
      secrets: unsealSecrets(this.env, one.command.secrets),
    }));
    const changes = commands.filter(({ command }) => command.op !== 'get');
    for (const { command, secrets } of changes) {
      const alias = aliasOf(this.env, 'name', command.store, new Masker(secrets));
      if (!this.tables.exist || (alias && this.tables.get(NAME_KEY) === command.store))
        await this.#enlist(command.store, alias);
    }

    // Nothing is awaited from here until the changes and their receipt are all written.
    const answers = from
      ? this.#changeOnce(commands, from.instance)
      : commands.map((one) => this.#change(one.command, one.secrets));
    if (changes.length > 0) await this.#planSweep();
    const [result, ...more] = answers.map((answer) => this.#resultOf(answer));
    return { ...(result as KeystoreAnswer), ...(more.length > 0 && { following: more }) };
  }

  /**
   * An operator's change, which gives the entry that it leaves. If the entry is no longer as it was `seen`, nothing
   * changes and the answer is null.
   */
  async edit(command: KeystoreCommand, seen: Seen | null): Promise<Edited | Failed | null> {
    if (!this.tables.exist) await this.#enlist(command.store, null);
    // Nothing is awaited from the check to the write.
    const { now } = this;
    const before = this.read(command.key, now);
    const holds = !seen || seen.etag === (before && etagOfEntry(before));
    const answer = holds ? this.#change(command, []) : null;
    const entry = this.read(command.key, now);
    await this.#planSweep();
    return answer === null || isFailed(answer) ? answer : { entry };
  }

  /** By its key, or by the alias of a key that holds a secret. */
  read(key: string, now = this.now): StoredEntry | null {
    const [entry] = this.tables.query<StoredEntry>(`SELECT * FROM entries WHERE key = ? AND ${LIVE}`, key, now);
    if (entry || this.tables.number('SELECT 1 FROM entries WHERE digest IS NOT NULL LIMIT 1') === null)
      return entry ?? null;
    const sql = `SELECT * FROM entries WHERE digest = ? AND ${LIVE}`;
    return digestsOf(this.env, key).flatMap((digest) => this.tables.query<StoredEntry>(sql, digest, now))[0] ?? null;
  }

  /** A page ends early once it is large. */
  list(prefix: string, after: string, limit: number): Page<StoredEntry> {
    const items: StoredEntry[] = [];
    const sql = `SELECT * FROM entries WHERE key >= max(?, ?) AND ${LIVE} ORDER BY key`;
    let size = 0;
    for (const entry of this.tables.rows<StoredEntry>(sql, prefix, after, this.now)) {
      if (!entry.key.startsWith(prefix)) break;
      if (entry.key === after) continue;
      if (items.length === limit || size > PAGE_CHARACTERS) return { items, cursor: items.at(-1)?.key ?? null };
      items.push(entry);
      size += entry.value.length;
    }
    return { items, cursor: null };
  }

  count(): number {
    return this.tables.number(`SELECT count(*) FROM entries WHERE ${LIVE}`, this.now) ?? 0;
  }

  protected override async ring(): Promise<number | null> {
    const swept = this.#sweep('entries', 'key') + this.#sweep('receipts', 'instance');
    if (swept >= SWEEP_ROWS) return this.now;
    const next = this.#nextExpiry();
    if (next !== null) return next + SWEEP_DELAY_MS;
    if (this.tables.exist && this.tables.number('SELECT 1 FROM entries LIMIT 1') === null) await this.#drop();
    return null;
  }

  #resultOf(answer: Answer): KeystoreAnswer {
    return isFailed(answer) ? answer : { value: answer.value, secrets: sealSecrets(this.env, answer.secrets) };
  }

  #changeOnce(commands: (NumberedCommand & { secrets: string[] })[], instance: string): Answer[] {
    const [receipt] = this.tables.query<Receipt>(
      'SELECT seq, answer, earlier FROM receipts WHERE instance = ?',
      instance,
    );
    const known = new Map<number, Kept>(
      receipt && [...JSON.parse(receipt.earlier ?? '[]'), [receipt.seq, receipt.answer]],
    );
    const heard = receipt?.seq ?? -1;
    const answers: Answer[] = [];
    const kept: [seq: number, Kept][] = [];
    let size = 0;
    for (const { seq, command, secrets } of commands) {
      if (size > ANSWERED_CHARACTERS) break;
      const isRepeat = command.op !== 'get' && seq <= heard;
      const before = known.get(seq) ?? null;
      // A seq that is no longer known is a late copy of a message whose answer its sender has had.
      const repeated = (): Answer => (before ? this.#answerIn(before) : { value: command.value ?? null, secrets });
      const answer = isRepeat ? repeated() : this.#change(command, secrets);
      // What `set` answers is in the command, so its value is not stored twice.
      const text = isRepeat ? before : command.op === 'set' ? null : this.#receiptFor(answer);
      if (command.op !== 'get') kept.push([seq, text]);
      size += text?.length ?? 0;
      answers.push(answer);
    }
    const [seq = heard, answer = null] = kept.pop() ?? [];
    if (seq > heard) {
      const earlier = kept.length > 0 ? JSON.stringify(kept) : null;
      this.tables.query(
        'INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?, ?)',
        instance,
        seq,
        this.now + RECEIPT_MS,
        answer,
        earlier,
      );
    }
    return answers;
  }

  #receiptFor(answer: Answer): string {
    if (isFailed(answer)) return stringifyJson(answer);
    return answer.secrets.length > 0
      ? packContents(this.env, { ...answer, key: '' })
      : stringifyJson({ value: answer.value });
  }

  #answerIn(receipt: string): Answer {
    if (isSealed(receipt)) return unpackContents(this.env, '', receipt) ?? asFailed(unreadableEntry());
    const answer = parseJson(receipt) as { value: Json } | Failed;
    return isFailed(answer) ? answer : { ...answer, secrets: [] };
  }

  /** `secrets` are those that the command holds. What was secret in the entry stays so, whoever writes it again. */
  #change(command: KeystoreCommand, secrets: string[]): Answer {
    const stored = this.read(command.key);
    const contents = stored && unpackContents(this.env, stored.key, stored.value);
    const masker = new Masker(secrets.concat(contents?.secrets ?? []));
    const current = stored && { value: contents?.value ?? null, expires: stored.expires };
    try {
      if (stored && !contents && command.op !== 'set' && command.op !== 'delete') throw unreadableEntry();
      const { value, entry } = applyOp(current, command, this.now);
      if (entry !== current) {
        const key = entry && this.#write(contents?.key ?? command.key, entry, masker);
        if (stored && stored.key !== key) this.tables.query('DELETE FROM entries WHERE key = ?', stored.key);
      }
      return { value, secrets: masker.heldIn(value) };
    } catch (error) {
      // It may quote the entry, whose secrets the sender does not know.
      const { failed } = asFailed(error);
      return { failed: { code: failed.code, message: masker.text(failed.message) } };
    }
  }

  /** Gives the key of the row. */
  #write(key: string, { value, expires }: HeldValue, masker: Masker): string {
    const alias = aliasOf(this.env, 'key', key, masker);
    const packed = packContents(this.env, { key, value, secrets: masker.heldIn([key, value]) });
    const sql = 'INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)';
    this.tables.query(sql, alias ?? key, this.now, expires, packed, (alias && digestIn(alias)) ?? null);
    return alias ?? key;
  }

  async #planSweep(): Promise<void> {
    await this.wakeBy((this.#nextExpiry() ?? this.now) + SWEEP_DELAY_MS);
  }

  #nextExpiry(): number | null {
    return earliest([
      this.tables.number('SELECT min(expires) FROM entries WHERE expires IS NOT NULL'),
      this.tables.number('SELECT min(expires) FROM receipts'),
    ]);
  }

  #sweep(table: string, id: string): number {
    const expired = `SELECT ${id} FROM ${table} WHERE expires <= ? LIMIT ${SWEEP_ROWS}`;
    return this.tables.query(`DELETE FROM ${table} WHERE ${id} IN (${expired}) RETURNING 1`, this.now).length;
  }

  /** Listed first, so that no store can hold data and be missing from the directory. */
  async #enlist(name: string, alias: string | null): Promise<void> {
    await directoryOf(this.env).add(alias ?? name, alias && sealText(this.env, name));
    // An earlier writer may not have known that the name holds a secret.
    if (alias) await directoryOf(this.env).remove(name);
    this.tables.put(NAME_KEY, alias ?? name);
  }

  /** No write may slip in before the name is gone. A name left behind does no harm: empty stores are not shown. */
  async #drop(): Promise<void> {
    const name = this.tables.get<string>(NAME_KEY) ?? '';
    await this.state.blockConcurrencyWhile(async () => {
      await this.tables.drop();
      await directoryOf(this.env).remove(name).catch(console.error);
    });
  }
}
