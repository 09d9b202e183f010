// Secrets belong in the vault. These are the places where one typed into a definition can be recognised.
import { MASK } from '../../engine/secrets/mask.ts';
import type { Change } from '../../language/definition/changes.ts';
import { isObject, type Json, mapLeaves } from '../../language/json/json.ts';
import { pointer } from '../../language/json/pointer.ts';

export interface TypedSecret {
  path: string;
  value: string;
}

/** Not every token: a page's or an idempotency token opens nothing. */
const NAME = String.raw`[\w-]*(?:password|secret|authorization|cookie|api[-_]?key|(?:access|api|auth|private|refresh)[-_]?token)`;
/** In a workflow, in an app's operation, or at the top of an app. */
const REQUEST = String.raw`(?:/steps/\d+/(?:fetch|stream|eval/\d+/actions/\d+)|/operations/[^/]+/request|)`;
const PLACES = new RegExp(
  `^(?:/webhook/signature/secret|${REQUEST}/(?:password|(?:(?:auth)?headers|params)/${NAME}))$`,
  'i',
);
const URL_PLACE = new RegExp(`^${REQUEST}/(?:url|baseUrl)$`);

/** Each of these matches the secret alone. In a URL, it is a password before the host or a value in the query. */
const IN_URL = new RegExp(String.raw`(?<=//[^\s/?#:@"]*:)[^\s/?#@"]+(?=@)|(?<=[?&]${NAME}=)[^\s&#"]+`, 'gi');
const IN_PROPERTY = new RegExp(String.raw`(?<=${NAME}(?:["'”]?\s*:|")\s*["'“])(?:\\.|[^"\\])+`, 'gi');

function isTyped(text: string): boolean {
  return text !== '' && !text.includes('{{');
}

export function typedSecrets(value: Json, path = ''): TypedSecret[] {
  if (typeof value === 'string') {
    const found = PLACES.test(path) ? [value] : (URL_PLACE.test(path) && value.match(IN_URL)) || [];
    return found.some(isTyped) ? [{ path, value }] : [];
  }
  if (!Array.isArray(value) && !isObject(value)) return [];
  return Object.entries(value).flatMap(([name, item]) => typedSecrets(item, pointer(path, name)));
}

/** In a line of a file, keeping every column in its place. It goes by names alone, since the file may not be JSON. */
export function hideSecrets(line: string): string {
  const hide = (text: string): string => (isTyped(text) ? '*'.repeat(text.length) : text);
  return line.replace(IN_PROPERTY, hide).replace(IN_URL, hide);
}

export function withoutSecrets(value: Json, secrets: TypedSecret[]): Json {
  return mapLeaves(value, (leaf) => (secrets.some((secret) => secret.value === leaf) ? MASK : leaf));
}

/** Changes that can be printed. `sides` are the definitions and apps that they were found in. */
export function maskedChanges(changes: Change[], sides: Json[]): Change[] {
  const secrets = sides.flatMap((side) => typedSecrets(side));
  return changes.map((change) => ({
    ...change,
    ...(change.before !== undefined && { before: withoutSecrets(change.before, secrets) }),
    ...(change.after !== undefined && { after: withoutSecrets(change.after, secrets) }),
  }));
}
