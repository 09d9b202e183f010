import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { JobView } from '../../api/shapes.ts';
import { url } from '../api/client.ts';
import { useGet, useList } from '../api/queries.ts';
import { InstanceLink } from '../instances/status.tsx';
import { Badge } from '../ui/badge.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Ago, fullTime } from '../ui/format.tsx';
import { Page, Section } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { setQuery, useQueryParam } from '../ui/url.ts';
import { filterText } from './filter-text.ts';
import { JOB_VERBS, JobProgress, JobStatus, jobLink, StopJob } from './progress.tsx';

const LOOK_MS = 2000;

function titleOf({ action, version }: JobView): string {
  return `${JOB_VERBS[action]}${version ? ` ${action === 'retry' ? 'on' : 'to'} version ${version}` : ''}`;
}

function Task(job: JobView): ReactNode {
  return (
    <>
      <Link className="link" href={jobLink(job.id)}>
        {titleOf(job)}
      </Link>
      <div className="hint clip">{filterText(job.filter)}</div>
    </>
  );
}

const COLUMNS: Column<JobView>[] = [
  { title: 'Job', kind: 'main', cell: Task },
  { title: 'Status', cell: (job) => <JobStatus job={job} /> },
  { title: 'Progress', cell: (job) => <JobProgress job={job} /> },
  { title: 'Started by', kind: 'wide-only', cell: ({ author }) => author.name },
  { title: 'Started', kind: 'wide-only', cell: ({ created }) => <Ago time={created} /> },
  { title: 'Actions', kind: 'end', cell: (job) => <StopJob job={job} /> },
];

export function Jobs(): ReactNode {
  const list = useList<JobView>('/jobs', {}, LOOK_MS);
  const opened = useQueryParam('job');
  const empty = (
    <Empty icon={ListChecks} title="No jobs yet" text="Filter a list of instances, and choose Act on all." />
  );
  return (
    <Page title="Jobs" text="Each does one thing to every instance that a filter matches.">
      <Table label="Jobs" columns={COLUMNS} list={list} rowKey={({ id }) => id} empty={empty} />
      {opened && <JobDetails id={opened} />}
    </Page>
  );
}

function JobDetails({ id }: { id: string }): ReactNode {
  const query = useGet<JobView>(url`/jobs/${id}`, {}, LOOK_MS);
  return (
    <Dialog wide title={query.data ? titleOf(query.data) : 'Job'} onClose={() => setQuery({ job: null })}>
      <Loaded query={query}>
        {(job) => (
          <>
            <div className="row wrap">
              <JobStatus job={job} />
              <div className="grow">
                <JobProgress job={job} />
              </div>
              <StopJob job={job} />
            </div>
            <dl className="facts break">
              <dt>Filter</dt>
              <dd>{filterText(job.filter)}</dd>
              <dt>Pace</dt>
              <dd>{job.perSecond} a second</dd>
              <dt>Started</dt>
              <dd>
                {fullTime(job.created)} · {job.author.name}
              </dd>
            </dl>
            {job.refused > 0 && <Refusals job={job} />}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Refusals({ job: { refused, refusals } }: { job: JobView }): ReactNode {
  return (
    <Section title={refused > refusals.length ? `The first ${refusals.length} that were refused` : 'Refused'}>
      <ul className="list">
        {refusals.map(({ instance, code, message }) => (
          <li key={instance} className="field break">
            <div className="row">
              <InstanceLink id={instance} />
              <Badge tone="amber">{code}</Badge>
            </div>
            {message}
          </li>
        ))}
      </ul>
    </Section>
  );
}
