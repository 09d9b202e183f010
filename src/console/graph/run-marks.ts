// What the graph says of each step of an instance.
import type { InstanceView, Status } from '../../engine/views.ts';
import type { Marks } from './model.ts';

/** What has become of a step that began and has not ended, by the status of its instance. */
const UNFINISHED: Record<Status, Marks['run']> = {
  running: 'running',
  waiting: 'waiting',
  paused: 'paused',
  failed: 'unfinished',
  cancelled: 'cancelled',
  completed: 'stopped',
};

/** A step may have run many times. It is marked as having run only if each of those runs went to its end. */
export function runMarks(instance: InstanceView | undefined, id: string): Pick<Marks, 'run' | 'runs' | 'failures'> {
  if (!instance) return { run: null, runs: 0, failures: 0 };
  const { status, error, progress, path, keys, timers } = instance;
  const { runs = 0, unfinished = 0, failed = 0 } = path.steps.find(({ step }) => step === id) ?? {};
  const counts = { runs, failures: failed };
  if ([error?.step, error?.branchStep].includes(id)) return { run: 'failed', runs, failures: 0 };
  // A stream that began under release 0.1.0 is not counted as unfinished.
  if (unfinished > 0 || progress?.step === id) return { run: UNFINISHED[status], ...counts };
  if (runs > 0) return { run: failed > 0 ? 'failed' : 'ran', ...counts };
  return { run: [...keys, ...timers].some(({ step }) => step === id) ? 'awaited' : 'unreached', ...counts };
}
