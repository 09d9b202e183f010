import { Failure } from '../../language/failure.ts';
import type { HttpRequest } from '../../language/messages/request.ts';
import { quoted } from '../../language/names.ts';
import type { VaultSet } from '../ports.ts';

/** The host uses whichever connection a request names, so a name that data chose must be held to the listed `sets` here. */
export function withListedConnection(request: HttpRequest, sets: VaultSet[]): HttpRequest {
  const { auth } = request;
  if (auth === undefined) return request;
  const set = sets.find(({ name }) => name === auth) ?? sets.find(({ id }) => id === auth);
  if (set) return { ...request, auth: set.name };
  const cause = 'is not listed in the workflow\'s "credentials", or is not in the vault';
  throw new Failure('auth_failed', `The connection ${quoted(auth)} ${cause}.`);
}
