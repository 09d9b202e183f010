import { CircleStop } from 'lucide-react';
import type { ReactNode } from 'react';
import type { JobView } from '../../api/shapes.ts';
import { useAction } from '../api/action.ts';
import { call, url } from '../api/client.ts';
import { useIsAdmin, useMayOperate } from '../api/queries.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';

export const JOB_VERBS: Record<JobView['action'], string> = {
  retry: 'Retry',
  pause: 'Pause',
  resume: 'Resume',
  cancel: 'Cancel',
  migrate: 'Migrate',
  erase: 'Erase',
};

const STATUSES: Record<JobView['status'], [label: string, tone: Tone]> = {
  running: ['Running', 'blue'],
  stopping: ['Stopping', 'amber'],
  stopped: ['Stopped', 'grey'],
  completed: ['Completed', 'green'],
};

export function isUnderWay({ status }: JobView): boolean {
  return status === 'running' || status === 'stopping';
}

export function jobLink(id: string): string {
  return url`/jobs?job=${id}`;
}

/** Gives the test of whether this key may start or stop such a job. */
export function useMayRunJob(): (task: Pick<JobView, 'action' | 'version'>) => boolean {
  const [isAdmin, mayOperate] = [useIsAdmin(), useMayOperate()];
  return ({ action, version }) => isAdmin || (mayOperate && action !== 'erase' && action !== 'migrate' && !version);
}

export function JobStatus({ job: { status, refused } }: { job: JobView }): ReactNode {
  const [label, tone] = STATUSES[status];
  return <Badge tone={status === 'completed' && refused > 0 ? 'amber' : tone}>{label}</Badge>;
}

export function JobProgress({ job }: { job: JobView }): ReactNode {
  const { matched, done, refused } = job;
  const [ofAll, wereDone, wereRefused] = [matched, done, refused].map((amount) => amount.toLocaleString('en'));
  const isFinding = isUnderWay(job) && matched === 0;
  return (
    <div className="job-progress">
      <span className="small">
        {isFinding ? 'Finding its instances…' : `${wereDone} of ${ofAll} done`}
        {refused > 0 && `, ${wereRefused} refused`}
      </span>
      {isUnderWay(job) && <progress aria-label="Job progress" value={done + refused} max={matched || 1} />}
    </div>
  );
}

export function StopJob({ job }: { job: JobView }): ReactNode {
  const { run, busy } = useAction();
  if (!useMayRunJob()(job) || job.status !== 'running') return null;
  return (
    <Button small icon={CircleStop} busy={busy} onClick={() => run(() => call('POST', url`/jobs/${job.id}/stop`))}>
      Stop
    </Button>
  );
}
