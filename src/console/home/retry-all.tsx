import { RotateCcw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Failing, JobView, Page } from '../../api/shapes.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { useAction } from '../api/action.ts';
import { call } from '../api/client.ts';
import { queries, useMayOperate } from '../api/queries.ts';
import { JobDialog } from '../jobs/job-dialog.tsx';
import { isUnderWay, JobProgress, jobLink } from '../jobs/progress.tsx';
import { Button } from '../ui/button.tsx';

export type Group = Failing['items'][number];

const KEY_LENGTH = 200;

export function filterOf({ workflow, step, code }: Group): Record<string, string> {
  return { workflow, status: 'failed', ...(step !== null && { step }), code };
}

/** The newest job that retried exactly this group. */
export function jobFor(group: Group, jobs: JobView[]): JobView | undefined {
  const termsOf = (filter: JsonObject): string => JSON.stringify(Object.entries(filter).map(String).sort());
  return jobs.find(({ action, filter }) => action === 'retry' && termsOf(filter) === termsOf(filterOf(group)));
}

/**
 * Starts a job, unless one has been started since the page last looked. Two clicks or tabs that get that far together
 * have seen the same newest job, so they send the same key.
 */
async function retryAll(group: Group, known: JobView | undefined): Promise<void> {
  const { items } = await call<Page<JobView>>('GET', '/jobs');
  const latest = jobFor(group, items);
  if (!latest || (latest.id === known?.id && !isUnderWay(latest))) {
    const key = encodeURIComponent([items[0]?.id, group.workflow, group.code, group.step].join()).slice(0, KEY_LENGTH);
    await call('POST', '/jobs', {
      body: { action: 'retry', filter: filterOf(group) },
      headers: { 'idempotency-key': key },
    });
  }
  await queries.refetchQueries({ queryKey: ['/jobs'] });
}

interface Props {
  group: Group;
  /** Undefined until they are known. */
  jobs: JobView[] | undefined;
  /** Whether the group's filter takes in other groups too, as it may when there is no step to filter by. */
  isWider: boolean;
}

export function RetryAll({ group, jobs, isWider }: Props): ReactNode {
  const { run, busy } = useAction();
  const [asking, setAsking] = useState(false);
  const mayOperate = useMayOperate();
  const job = jobFor(group, jobs ?? []);
  if (job && isUnderWay(job)) {
    return (
      <Link href={jobLink(job.id)} title="Open this job">
        <JobProgress job={job} />
      </Link>
    );
  }
  if (!mayOperate) return null;
  const retry = (): void => (isWider ? setAsking(true) : run(() => retryAll(group, job)));
  return (
    <>
      <Button small icon={RotateCcw} busy={busy} disabled={!jobs} onClick={retry}>
        Retry all
      </Button>
      {asking && <JobDialog filter={filterOf(group)} onClose={() => setAsking(false)} />}
    </>
  );
}
