// The console's call for what the mocks were sent. The door answers it, so a deployed Worker has no such route.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { KEY_HEADERS } from '../../api/http/auth.ts';
import type { Me } from '../../api/shapes.ts';
import { BASE_PATH } from '../../language/base-path.ts';
import { refuse, sendJson } from '../local/door.ts';
import type { Received } from './received.ts';

/** Importing the list itself would load the catalog's code at every start. The compiler keeps the two the same. */
const FORWARDED: typeof KEY_HEADERS = ['authorization', 'x-api-key'];

/** The messages hold execution keys, which only an admin may see. The Worker is asked whose API key the caller has. */
export async function listReceived(
  received: Received,
  origin: string,
  call: IncomingMessage,
  reply: ServerResponse,
): Promise<void> {
  const headers = FORWARDED.flatMap((name) => (call.headers[name] ? [[name, String(call.headers[name])]] : []));
  const answer = await fetch(`${origin}${BASE_PATH}/me`, { headers: Object.fromEntries(headers) });
  const body = (await answer.json()) as Me;
  if (!answer.ok) sendJson(reply, answer.status, body);
  else if (body.role === 'admin') sendJson(reply, 200, received.list());
  else refuse(reply, 403, 'forbidden', 'Only an admin key may see what the mock services were sent.');
}
