// What the connection dialog asks for each type, and how its texts become a set's `auth`.
import { type Auth, connectionSchema } from '../../language/definition/schema/connection.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { spoken } from '../apps/operations.ts';

export const TYPE_NAMES: Record<Auth['type'], string> = {
  bearer: 'Bearer token',
  header: 'Key in a header',
  query: 'Key in the query',
  path: 'Key in the path',
  basic: 'Username and password',
  oauth2_client: 'OAuth, as the client',
  oauth2_code: 'OAuth, with consent',
  jwt: 'Service account (JWT)',
  aws: 'AWS signature',
};

const LABELS: Record<string, string> = {
  tokenUrl: 'Token URL',
  authorizeUrl: 'Authorize URL',
  params: 'Further fields',
  clientAuth: 'Send the client secret',
  clientId: 'Client ID',
  keyId: 'Key ID',
  accessKeyId: 'Access key ID',
};
const NAME_LABELS: Partial<Record<Auth['type'], string>> = { header: 'Header', query: 'Query name', path: 'Prefix' };
const HINTS: Record<string, string> = {
  hosts: 'It is sent to these alone. Separate them with commas. *.example.com covers all below example.com.',
  params: 'For the authorization server, written as in a URL: audience=shop&prompt=consent.',
};

export function labelOf(type: Auth['type'], name: string): string {
  return (name === 'name' ? NAME_LABELS[type] : LABELS[name]) ?? spoken(name);
}

export interface Setting {
  name: string;
  hint: string | undefined;
  optional: boolean;
}

/** Taken from the schema, with those that must be given first. */
export function settingsOf(type: Auth['type']): Setting[] {
  const shape = connectionSchema.options.find((option) => option.shape.type.value === type)?.shape ?? {};
  return Object.entries<{ description?: string; isOptional(): boolean }>(shape)
    .filter(([name]) => name !== 'type')
    .map(([name, schema]) => ({ name, hint: HINTS[name] ?? schema.description, optional: schema.isOptional() }))
    .sort((a, b) => Number(a.optional) - Number(b.optional));
}

export function textsOf(auth: Partial<Auth> = {}): Record<string, string> {
  const textOf = (value: string | string[] | Record<string, string>): string => {
    if (Array.isArray(value)) return value.join(', ');
    return typeof value === 'string' ? value : String(new URLSearchParams(value));
  };
  return Object.fromEntries(Object.entries(auth).map(([name, value]) => [name, textOf(value ?? '')]));
}

/** An API's address is often pasted where its host is asked for. */
function hostsIn(text: string): string[] {
  return text.split(/[\s,;]+/).flatMap((entry) => entry.replace(/^https?:\/\/|\/.*/gi, '') || []);
}

/** Throws an error that names the field at fault by its label. */
export function authOf(type: Auth['type'], texts: Record<string, string>): JsonObject {
  const auth: JsonObject = { type };
  for (const { name, optional } of settingsOf(type)) {
    const text = texts[name]?.trim();
    if (!text && !optional) throw new Error(`Fill in "${labelOf(type, name)}".`);
    if (!text) continue;
    if (name === 'hosts') auth.hosts = hostsIn(text);
    else auth[name] = name === 'params' ? Object.fromEntries(new URLSearchParams(text)) : text;
  }
  const [issue] = connectionSchema.safeParse(auth).error?.issues ?? [];
  if (issue) throw new Error(`${labelOf(type, String(issue.path[0]))}: ${issue.message}.`);
  return auth;
}
