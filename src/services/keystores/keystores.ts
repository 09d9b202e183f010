import type { KeystoreAnswer, KeystoreCommand, NumberedCommand, Results } from '../../engine/effects.ts';
import { MASK, Masker } from '../../engine/secrets/mask.ts';
import type { Page } from '../../engine/views.ts';
import { type Failed, failureOf, isFailed } from '../../language/failure.ts';
import type { Json } from '../../language/json/json.ts';
import { iso } from '../../language/time/iso.ts';
import type { Env } from '../../platform/env.ts';
import { objectNamed, type Remote } from '../../platform/objects.ts';
import { openText } from '../../platform/sealed.ts';
import { directoryOf, type ListedStore } from './keystore-directory.ts';
import { type Asker, etagOfEntry, type Keystore, type Seen, type StoredEntry } from './keystore-object.ts';
import { checkCommand } from './keystore-ops.ts';
import { digestIn, unmasked, unpackContents } from './sealed-entries.ts';

export interface KeystoreEntry {
  key: string;
  value: Json;
  /** Set when `value` has masks in place of secrets. */
  masked?: true;
  updated: string;
  expires: string | null;
  etag: string;
}

function storeOf(env: Env, store: string): Remote<Keystore> {
  return objectNamed(env, 'KEYSTORES', store);
}

function nameIn(env: Env, { name, sealed }: ListedStore): string {
  return (sealed && openText(env, sealed)) ?? name;
}

/** The name of a store that the API calls `shown`, which may be its alias. */
export async function storeNamed(env: Env, shown: string): Promise<string> {
  const listing = digestIn(shown) ? await directoryOf(env).find(shown) : null;
  return listing ? nameIn(env, listing) : shown;
}

function toEntry(env: Env, stored: StoredEntry, reveal = false): KeystoreEntry {
  const { key, value, updated, expires } = stored;
  const contents = unpackContents(env, key, value) ?? { key, value: MASK, secrets: [MASK] };
  const masker = new Masker(reveal ? [] : contents.secrets);
  const masked = masker.heldIn(contents.value).length > 0;
  return {
    key: reveal ? contents.key : key,
    ...(masked ? { value: masker.json(contents.value), masked } : { value: contents.value }),
    updated: iso(updated),
    expires: expires === null ? null : iso(expires),
    etag: etagOfEntry(stored),
  };
}

function isUsable({ command }: NumberedCommand): boolean {
  try {
    checkCommand(command);
    return true;
  } catch {
    return false;
  }
}

/** Applied once for each sender and `seq`. With no sender, only for commands that are safe to repeat. */
export async function askKeystore(
  env: Env,
  command: KeystoreCommand,
  from: Asker | null,
  following: NumberedCommand[] = [],
): Promise<Results['keystore']> {
  checkCommand(command);
  // Only the commands before the first unusable one go along. That one is sent later, at the head of its own call, and
  // fails then.
  const end = following.findIndex((one) => !isUsable(one));
  return storeOf(env, command.store).apply(command, from, end < 0 ? following : following.slice(0, end));
}

/** For one command, whose failure is thrown. */
export async function applyKeystore(
  env: Env,
  command: KeystoreCommand,
  from: Asker | null,
): Promise<Exclude<KeystoreAnswer, Failed>> {
  const result = await askKeystore(env, command, from);
  if (isFailed(result)) throw failureOf(result);
  return result;
}

/** Gives the entry that is left, or undefined if the entry is no longer as it was `seen`. */
async function editEntry(
  env: Env,
  command: KeystoreCommand,
  seen: Seen | null,
): Promise<StoredEntry | null | undefined> {
  const edited = await storeOf(env, command.store).edit(command, seen);
  if (edited && isFailed(edited)) throw failureOf(edited);
  return edited?.entry;
}

/**
 * An operator's `set`. A mask is never stored over a secret: it keeps what it stood for, or is refused. `masked` says
 * that the value was read with masks, which holds even if the entry has changed or gone since. Undefined if the entry
 * is no longer as it was `seen`.
 */
export async function writeEntry(
  env: Env,
  { value = null, masked, ...command }: Omit<KeystoreCommand, 'op'> & { masked?: boolean },
  seen: Seen | null,
): Promise<KeystoreEntry | undefined> {
  checkCommand({ ...command, op: 'set', value });
  const stored = await storeOf(env, command.store).read(command.key);
  const contents = stored && unpackContents(env, stored.key, stored.value);
  const hasMasks = masked || (stored && toEntry(env, stored).masked);
  const whole = hasMasks ? unmasked(value, contents?.value, new Masker(contents?.secrets ?? [])) : value;
  const written = await editEntry(env, { ...command, op: 'set', value: whole }, seen);
  return written ? toEntry(env, written) : undefined;
}

/** False if the entry is no longer as it was `seen`. */
export async function deleteEntry(env: Env, store: string, key: string, seen: Seen | null): Promise<boolean> {
  const command = { store, key, op: 'delete' } as const;
  checkCommand(command);
  return (await editEntry(env, command, seen)) !== undefined;
}

export async function readEntry(env: Env, store: string, key: string): Promise<KeystoreEntry | null> {
  const entry = await storeOf(env, store).read(key);
  return entry && toEntry(env, entry);
}

/** In order of key. The cursor is the last key given. Only an offline test, whose secrets are made up, may `reveal`. */
export async function listEntries(
  env: Env,
  store: string,
  query: { prefix: string; after: string; limit: number; reveal?: boolean },
): Promise<Page<KeystoreEntry>> {
  const page = await storeOf(env, store).list(query.prefix, query.after, query.limit);
  return { items: page.items.map((entry) => toEntry(env, entry, query.reveal)), cursor: page.cursor };
}

/** The stores that hold something, in order of name. The cursor is the last name looked at. */
export async function listStores(
  env: Env,
  after: string,
  limit: number,
): Promise<Page<{ name: string; entries: number }>> {
  const found = await directoryOf(env).list(after, limit + 1);
  const stores = await Promise.all(
    found.slice(0, limit).map(async (listing) => ({
      name: listing.name,
      entries: await storeOf(env, nameIn(env, listing)).count(),
    })),
  );
  return {
    items: stores.filter(({ entries }) => entries > 0),
    cursor: found.length > limit ? (stores.at(-1)?.name ?? null) : null,
  };
}
