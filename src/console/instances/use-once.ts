import { useRef } from 'react';

/** A click this soon after the answer is still part of the same intention. */
export const SAME_MS = 1000;

type Send = (headers: Record<string, string>) => Promise<unknown>;

/** Gives a call its `Idempotency-Key`. Another try after a call that failed has the same one, and so acts once. */
export function useOnce(): (send: Send) => Promise<void> {
  const last = useRef({ key: '', until: 0 });
  return async (send) => {
    // Not `randomUUID`, which a page that is served over plain HTTP lacks.
    if (Date.now() > last.current.until) last.current.key = crypto.getRandomValues(new Uint32Array(3)).join('-');
    last.current.until = Number.POSITIVE_INFINITY;
    await send({ 'idempotency-key': last.current.key });
    last.current.until = Date.now() + SAME_MS;
  };
}
