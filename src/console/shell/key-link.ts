import type { Me } from '../../api/shapes.ts';
import { failureOf, send } from '../api/client.ts';
import { signIn, useSession } from '../api/session.ts';
import { toastError } from '../ui/toast.tsx';

/** Throws unless the console can be used with this key. */
async function checkKey(key: string): Promise<void> {
  const response = await send('GET', '/me', { headers: { authorization: `Bearer ${key}` } });
  if (response.status === 401) throw new Error('It is not valid here.');
  if (!response.ok) throw await failureOf(response);
  if (((await response.json()) as Me).role === 'start') throw new Error('It can only start workflows.');
}

/**
 * `#key=…` signs in. A fragment never reaches a server, and it leaves the address bar at once. The link may be an old
 * bookmark, so its key replaces another only once it is known to work.
 */
export async function signInFromLink(): Promise<void> {
  // Not read as a form, where the + of a base64 key would become a space.
  const key = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('key');
  if (!key) return;
  history.replaceState(null, '', location.pathname + location.search);
  const present = useSession.getState().key;
  try {
    if (present !== null && present !== key) await checkKey(key);
    signIn(key);
  } catch (error) {
    toastError(new Error(`The key in the link was not used. ${(error as Error).message}`));
  }
}
