// Writes that must not overwrite what somebody else has written meanwhile.
import { Failure } from '../../language/failure.ts';
import { wait } from '../../platform/clock.ts';
import type { Env } from '../../platform/env.ts';

const ATTEMPTS = 20;

/** Weak tags count too: Cloudflare weakens the tag of any response that it compresses. */
export function checkIfMatch(request: Request, etag: string, what: string): void {
  const tags = request.headers.get('if-match')?.split(',');
  const matches = (tag: string): boolean => ['*', etag.slice(1, -1)].includes(tag.trim().replace(/^(W\/)?"|"$/g, ''));
  if (!tags || tags.some(matches)) return;
  const message = `The ${what} has changed since you read it. Read it again and make your change there.`;
  throw new Failure('precondition_failed', message, { etag });
}

/** Repeats `attempt` while it gives undefined, which means that another write got in between its read and its own. */
export async function untilWritten<Value>(env: Env, attempt: () => Promise<Value | undefined>): Promise<Value> {
  for (let count = 1; count <= ATTEMPTS; count++) {
    const value = await attempt();
    if (value !== undefined) return value;
    await wait(env.clock, env.random() * 20 * count);
  }
  throw new Failure('conflict', 'Too many changes are being made to this at once. Try again.');
}
