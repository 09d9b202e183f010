// A connection's settings and credentials as a person enters them, checked and put into the form that is stored.
import {
  AUTH_CREDENTIALS,
  type Auth,
  credentialNamesOf,
  isAlwaysSecret,
} from '../../language/definition/schema/connection.ts';
import { invalidRequest } from '../../language/failure.ts';
import { readKeyFile } from '../../language/formats/key-file.ts';
import { nearest } from '../../language/names.ts';
import type { Credential } from '../catalog/tables.ts';
import { tidyValue } from './connection.ts';
import { signingKeyOf } from './grants.ts';

export interface Entered {
  auth: Auth;
  credentials: Credential[];
}

/** Takes a service account's key file apart, whichever credential it was pasted into. The file itself is not kept. */
function withKeyFile({ auth, credentials }: Entered): Entered {
  const pasted = credentials.find(({ value }) => readKeyFile(value));
  const file = pasted && readKeyFile(pasted.value);
  if (auth.type !== 'jwt' || !file) return { auth, credentials };
  const { tokenUrl, ...values } = file;
  const others = credentials.filter((one) => one !== pasted && !credentialNamesOf('jwt').includes(one.name));
  const parts = Object.entries(values).flatMap(([name, value]) => (value ? { name, value, sensitive: false } : []));
  return { auth: { ...auth, tokenUrl: auth.tokenUrl ?? tokenUrl }, credentials: [...parts, ...others] };
}

/** A secret that the connection sends is always sensitive, whatever was asked for. */
export function asEntered(given: Entered): Entered {
  const { auth, credentials } = withKeyFile(given);
  return {
    auth,
    credentials: credentials.map((one) => (isAlwaysSecret(auth.type, one.name) ? { ...one, sensitive: true } : one)),
  };
}

function faultOf(auth: Auth, name: string, value: string): string | undefined {
  if (name === 'privateKey') {
    const wanted = 'an RSA key of 2,048 bits or more, or a P-256 key, in PEM with no passphrase';
    return signingKeyOf(value) ? undefined : `is neither a service account's whole key file nor ${wanted}`;
  }
  if (/[\r\n\0]/.test(value)) return 'has a line break inside it. Paste it as one line';
  if (name === 'username' && value.includes(':')) return 'has a colon. Put what follows it in "password"';
  const goesInHeader = ['bearer', 'header', 'aws'].includes(auth.type);
  if (goesInHeader && /[^ -~]/.test(value)) return 'has a character that no header can carry. Copy it again';
  return undefined;
}

/** Takes the credentials opened. Throws `invalid_request`. */
export function checkEntered({ auth, credentials }: Entered): void {
  const names = credentialNamesOf(auth.type);
  for (const name of names) {
    const value = tidyValue(auth, name, credentials.find((one) => one.name === name)?.value ?? '');
    const strangers = credentials.map((one) => one.name).filter((other) => !names.includes(other));
    const misspelt = !credentials.some((one) => one.name === name) && nearest(name, strangers, 0.25);
    if (misspelt) throw invalidRequest(`The type "${auth.type}" reads a credential "${name}". Rename "${misspelt}".`);
    if (!value && AUTH_CREDENTIALS[auth.type].needed.includes(name)) {
      throw invalidRequest(`A connection of the type "${auth.type}" needs the credential "${name}".`);
    }
    const fault = value && faultOf(auth, name, value);
    if (fault) throw invalidRequest(`The credential "${name}" ${fault}.`);
  }
  if (auth.type === 'jwt' && !URL.canParse(auth.tokenUrl ?? '')) {
    throw invalidRequest('A connection of the type "jwt" needs a "tokenUrl" in "auth", or a key file that has one.');
  }
}
