import { Watcher } from '../admission/alerts/watcher-object.ts';
import { Scheduler } from '../admission/schedules/scheduler-object.ts';
import type { Env, ObjectKind } from '../platform/env.ts';
import type { ObjectState, StoredObject } from '../platform/stored-object.ts';
import { Chore } from '../services/chores/chore-object.ts';
import { Connection } from '../services/connections/connection-object.ts';
import { Mailing } from '../services/email/mailing-object.ts';
import { KeystoreDirectory } from '../services/keystores/keystore-directory.ts';
import { Keystore } from '../services/keystores/keystore-object.ts';
import { RefusalLog } from '../services/refusals/refusal-object.ts';
import { Sender } from '../services/senders/sender-object.ts';
import { RateLimiter } from '../services/throttles/limiter-object.ts';
import { Throttle } from '../services/throttles/throttle-object.ts';
import { Instance } from './instance-object.ts';

/** Every Durable Object. Both adapters run these same classes. */
export const OBJECTS: Record<ObjectKind, new (state: ObjectState, env: Env) => StoredObject> = {
  INSTANCES: Instance,
  SWEEPERS: Chore,
  MAILINGS: Mailing,
  RATE_LIMITERS: RateLimiter,
  REFUSALS: RefusalLog,
  SCHEDULERS: Scheduler,
  WATCHERS: Watcher,
  KEYSTORES: Keystore,
  KEYSTORE_DIRECTORY: KeystoreDirectory,
  SENDERS: Sender,
  THROTTLES: Throttle,
  CONNECTIONS: Connection,
};
