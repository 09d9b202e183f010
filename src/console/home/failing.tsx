// What needs an operator now: the alerts that are firing, the instances that are failed, and an index that is filling.
import { BellRing, CircleCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Failing, FiringAlert, JobView, Page, Stats } from '../../api/shapes.ts';
import { describeAlert } from '../../language/definition/schema/alerts.ts';
import { useGet, useWorkflowNames } from '../api/queries.ts';
import { filterText } from '../jobs/filter-text.ts';
import { JobProgress, JobStatus, jobLink } from '../jobs/progress.tsx';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Ago, count } from '../ui/format.tsx';
import { Notice } from '../ui/states.tsx';
import { alertLink } from './alert-link.ts';
import { filterOf, type Group, jobFor, RetryAll } from './retry-all.tsx';

const LOOK_MS = 3000;
const FIRST_SHOWN = 5;
/** A retry that has emptied its group stays on show for so long after it last did anything. */
const JOB_SHOWN_MS = 300_000;

export function FailingNow(): ReactNode {
  const failing = useGet<Failing>('/stats/failing', {}, LOOK_MS);
  const alerts = useGet<{ items: FiringAlert[] }>('/alerts', {}, LOOK_MS);
  const jobs = useGet<Page<JobView>>('/jobs', {}, LOOK_MS);
  const size = useGet<Stats>('/stats', { buckets: 1 }, 300_000).data?.index;
  const [showsAll, setShowsAll] = useState(false);
  const [groups, firing] = [failing.data?.items ?? [], alerts.data?.items ?? []];
  const nameOf = useWorkflowNames([...groups, ...firing].map(({ workflow }) => workflow));
  const shown = showsAll ? groups : groups.slice(0, FIRST_SHOWN);
  const retries = (jobs.data?.items ?? []).filter(
    (job) =>
      job.action === 'retry' &&
      Date.now() - Date.parse(job.updated) < JOB_SHOWN_MS &&
      !shown.some((group) => jobFor(group, [job])),
  );
  const error = failing.error ?? alerts.error ?? jobs.error;
  return (
    <section className="card padded stack failing" aria-label="Failing now">
      <h2>Failing now</h2>
      {error && (
        <div role="alert">
          <Notice tone="red">
            {failing.data ? 'This may be out of date.' : 'What is failing could not be read.'} {error.message}
          </Notice>
        </div>
      )}
      {size?.warning && <Notice tone="amber">{size.warning}</Notice>}
      {size?.upgrading && <Notice tone="blue">The index is being upgraded. Older failures may be missing.</Notice>}
      <ul className="list">
        {firing.map((alert) => (
          <AlertRow key={JSON.stringify(alert)} alert={alert} name={nameOf(alert.workflow) ?? alert.workflow} />
        ))}
        {shown.map((group) => (
          <GroupRow
            key={JSON.stringify(filterOf(group))}
            group={group}
            name={nameOf(group.workflow)}
            jobs={jobs.data?.items}
          >
            <RetryAll group={group} jobs={jobs.data?.items} isWider={isWider(group, groups)} />
          </GroupRow>
        ))}
        {groups.length > shown.length && (
          <li>
            <Button small onClick={() => setShowsAll(true)}>
              Show {groups.length - shown.length} more
            </Button>
          </li>
        )}
        {failing.isPending && <li className="muted">Loading…</li>}
        {failing.isSuccess && groups.length === 0 && (
          <li className="row muted">
            <CircleCheck className="toned" data-tone="green" /> No instance is failed.
          </li>
        )}
        {retries.slice(0, FIRST_SHOWN).map((job) => (
          <li key={job.id} className="row wrap">
            <JobStatus job={job} />
            <Link className="grow break small" href={jobLink(job.id)}>
              Retry of {filterText(job.filter)}
            </Link>
            <JobProgress job={job} />
          </li>
        ))}
      </ul>
    </section>
  );
}

/** A job can't filter for "no step", so retrying such a group would also retry the other groups with its code. */
function isWider(group: Group, groups: Group[]): boolean {
  const isTakenIn = (other: Group): boolean => other.workflow === group.workflow && other.code === group.code;
  return group.step === null && groups.some((other) => other !== group && isTakenIn(other));
}

function AlertRow({ alert, name }: { alert: FiringAlert; name: string }): ReactNode {
  return (
    <li className="row wrap">
      <Badge tone="red" icon={BellRing}>
        Alert
      </Badge>
      <Link className="grow break" href={alertLink(alert)}>
        <strong>{name}</strong> · {describeAlert(alert)}
      </Link>
      <span className="hint">
        began <Ago time={alert.since} />
      </span>
    </li>
  );
}

interface GroupProps {
  group: Group;
  name: string | null;
  jobs: JobView[] | undefined;
  children: ReactNode;
}

/** A deleted workflow's instances are being cancelled, so retrying them is not offered. */
function GroupRow({ group, name, jobs = [], children }: GroupProps): ReactNode {
  const { workflow, step, code, message } = group;
  const job = jobFor(group, jobs);
  return (
    <li className="row wrap">
      <Badge tone="red">{count(group.count, 'instance')}</Badge>
      <div className="grow">
        <Link className="break" href={`/instances?${new URLSearchParams(filterOf(group))}`}>
          <strong>{name ?? workflow}</strong> · {step === null ? 'no step' : `step ${step}`} · <code>{code}</code>
        </Link>
        <p className="hint clip" title={message}>
          {message}
        </p>
        {job?.status === 'completed' && (
          <Link className="hint" href={jobLink(job.id)}>
            {count(job.done, 'instance')} retried <Ago time={job.updated} />
          </Link>
        )}
      </div>
      {name === null ? <Badge>Deleted workflow</Badge> : children}
    </li>
  );
}
