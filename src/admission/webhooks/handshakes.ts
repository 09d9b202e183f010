// Some senders check a webhook's URL with a GET that they do not sign, and want a value from its query sent back.

import { isObject, type Json, type JsonObject } from '../../language/json/json.ts';

/** The parameters whose value is to be sent back: those of Meta, Strava and WebSub, of Dropbox, and of X. */
const CHALLENGES = ['hub.challenge', 'challenge', 'crc_token'];
const FIELDS = [...CHALLENGES, 'hub.mode', 'hub.verify_token', 'hub.topic', 'hub.lease_seconds'];

/** The fields of a handshake and no others, so that it can't carry a made-up event. Undefined if the query is none. */
export function handshakeIn(query: Json | undefined): JsonObject | undefined {
  if (!isObject(query)) return undefined;
  const fields = Object.entries(query).filter(([name, value]) => FIELDS.includes(name) && typeof value === 'string');
  return fields.some(([name]) => CHALLENGES.includes(name)) ? Object.fromEntries(fields) : undefined;
}
