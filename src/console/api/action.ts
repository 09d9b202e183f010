// Running a change that a person asked for. Reading is in queries.ts.
import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { toastError } from '../ui/toast.tsx';
import { ApiFailure } from './client.ts';

export interface Action<Result> {
  /** Does nothing while an earlier run is under way. */
  run(work: () => Promise<Result>): void;
  busy: boolean;
  /** What the last run gave or threw. Both are cleared when the next one begins. */
  result: Result | undefined;
  error: Error | null;
}

/** A call that got no answer may have been carried out all the same. */
function withDoubt(error: unknown): unknown {
  if (!(error instanceof ApiFailure) || error.status !== 0) return error;
  return new ApiFailure(0, error.code, `${error.message} This may have been done, so look before you repeat it.`);
}

/**
 * Runs a change, one at a time, and then refreshes what is on show. Its failure is a toast, unless the caller
 * `showsError` itself and is still there to do so.
 */
export function useAction<Result = unknown>({ showsError = false } = {}): Action<Result> {
  // React draws a busy button a moment later, which is too late for a second call in the same moment.
  const isRunning = useRef(false);
  const isMounted = useRef(false);
  useEffect(() => {
    isMounted.current = true;
    return () => {
      isMounted.current = false;
    };
  }, []);
  const { mutate, isPending, data, error } = useMutation({
    async mutationFn(work: () => Promise<Result>) {
      try {
        return await work();
      } catch (thrown) {
        throw withDoubt(thrown);
      } finally {
        isRunning.current = false;
      }
    },
    onError: (failure) => (showsError && isMounted.current) || toastError(failure),
  });
  function run(work: () => Promise<Result>): void {
    if (isRunning.current) return;
    isRunning.current = true;
    mutate(work);
  }
  return { run, busy: isPending, result: data, error };
}
