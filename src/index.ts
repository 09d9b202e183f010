// The Worker: the API, joined to the host's adapter for Cloudflare.
import { serve } from './api/app.ts';
import { durableObject, worker } from './host/cloudflare/worker.ts';

// Cloudflare files an object's storage under these names, so they never change. A "Sweeper" does any chore.
export const Instance = durableObject('INSTANCES', serve);
export const Sweeper = durableObject('SWEEPERS', serve);
export const Mailing = durableObject('MAILINGS', serve);
export const RateLimiter = durableObject('RATE_LIMITERS', serve);
export const RefusalLog = durableObject('REFUSALS', serve);
export const Scheduler = durableObject('SCHEDULERS', serve);
export const Watcher = durableObject('WATCHERS', serve);
export const Keystore = durableObject('KEYSTORES', serve);
export const KeystoreDirectory = durableObject('KEYSTORE_DIRECTORY', serve);
export const Connection = durableObject('CONNECTIONS', serve);
export const Sender = durableObject('SENDERS', serve);
export const Throttle = durableObject('THROTTLES', serve);

export default worker(serve);
