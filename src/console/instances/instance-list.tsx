import type { InfiniteData } from '@tanstack/react-query';
import { ScrollText, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { InstanceItem, InstancePage, Workflow } from '../../api/shapes.ts';
import { url } from '../api/client.ts';
import { queries, useList, useWorkflowNames } from '../api/queries.ts';
import { ActOnAll } from '../jobs/job-dialog.tsx';
import { Button } from '../ui/button.tsx';
import { NoMatch } from '../ui/filters.tsx';
import { Ago, count, fullTime, shortId } from '../ui/format.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { useQueryParam } from '../ui/url.ts';
import { InstanceFilters, useInstanceFilter } from './instance-filters.tsx';
import { Labels } from './labels.tsx';
import { RunChart } from './run-chart.tsx';
import { InstanceLink, InstanceStatus, TRIGGERS } from './status.tsx';

const POLL_MS = 3000;
const SEARCHED = 'ids, the short values of first payloads, labels, start keys, errors and warnings';

const ID: Column<InstanceItem> = { title: 'Id', sort: 'id', cell: ({ id }) => <InstanceLink id={id} /> };
const FACTS: Column<InstanceItem>[] = [
  { title: 'Status', cell: ({ status }) => <InstanceStatus status={status} /> },
  {
    title: 'Started by',
    kind: 'wide-only',
    cell: ({ trigger, version }) => `${TRIGGERS[trigger]}${version ? ` · v${version}` : ''}`,
  },
  { title: 'Detail', kind: 'main', cell: Detail },
  { title: 'Created', sort: 'created', cell: ({ created }) => fullTime(created) },
  { title: 'Last updated', sort: 'updated', cell: ({ updated }) => <Ago time={updated} /> },
];

function WorkflowName({ name }: { name: string }): ReactNode {
  return (
    <div className="clip instance-workflow" title={name}>
      {name}
    </div>
  );
}

function Detail({ error, warningCount, startKey, labels, preview }: InstanceItem): ReactNode {
  const text = [error?.message, warningCount > 0 && count(warningCount, 'warning'), startKey && `Start key ${startKey}`]
    .filter(Boolean)
    .join(' · ');
  return (
    <>
      <div className="clip" title={preview}>
        <Labels labels={labels} />
        {preview}
      </div>
      <div className="clip toned" data-tone={error ? 'red' : warningCount > 0 ? 'amber' : 'grey'} title={text}>
        {text}
      </div>
    </>
  );
}

function howFar(searchedTo: string, sort: string): string {
  if (sort.endsWith('id')) return `Searched as far as the id ${shortId(searchedTo)}.`;
  return `Searched ${sort === '' || sort.startsWith('-') ? 'back' : 'up'} to ${fullTime(searchedTo)}.`;
}

type Owner = Pick<Workflow, 'id' | 'created'>;

/** A job knows a workflow only by its id, and must not reach a deleted namesake's instances, which this list hides. */
function ownedBy({ id, created }: Owner, from?: string): Record<string, string> {
  return { workflow: id, from: from && !(Date.parse(from) < Date.parse(created)) ? from : created };
}

function Instances({ owner }: { owner?: Owner }): ReactNode {
  const workflow = owner?.id;
  const [filters, sort] = [useInstanceFilter(), useQueryParam('sort')];
  const path = workflow ? url`/workflows/${workflow}/instances` : '/instances';
  const query = { ...filters, ...(workflow && { workflow: undefined }), sort };
  const pagesNow = (): InstancePage[] =>
    queries.getQueryData<InfiniteData<InstancePage>>(['pages', path, query])?.pages ?? [];
  // Polling reads every page again, which is too much once a search has been taken further.
  const wentFurther = pagesNow().some(({ searchedTo }, at, pages) => searchedTo && at < pages.length - 1);
  const list = useList<InstanceItem>(path, query, wentFurther ? undefined : POLL_MS);
  const nameOf = useWorkflowNames(workflow ? [] : (list.data ?? []).map((item) => item.workflow));
  const searchedTo = pagesNow().at(-1)?.searchedTo;
  let empty = (
    <Empty
      icon={ScrollText}
      title="No instances yet"
      text="Each start and each test shows here within a few seconds."
    />
  );
  if (searchedTo) {
    empty = (
      <Empty icon={SearchX} tone="grey" title="No match so far" text={howFar(searchedTo, sort)}>
        <Button busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
          Search further
        </Button>
      </Empty>
    );
  } else if (Object.keys(filters).length > 0) empty = <NoMatch noun="instance" searched={SEARCHED} filters={filters} />;
  const named: Column<InstanceItem> = {
    title: 'Workflow',
    cell: (item) => <WorkflowName name={nameOf(item.workflow) ?? `${item.workflow} (deleted)`} />,
  };
  const columns = workflow ? [ID, ...FACTS] : [ID, named, ...FACTS];
  return (
    <>
      <RunChart workflow={workflow} only={workflow ? undefined : filters.workflow} />
      <InstanceFilters acrossWorkflows={!workflow}>
        <ActOnAll filter={{ ...filters, ...(owner && ownedBy(owner, filters.from)) }} />
      </InstanceFilters>
      <Table label="Instances" columns={columns} list={list} rowKey={({ id }) => id} empty={empty} />
      {searchedTo && Boolean(list.data?.length) && (
        <p className="hint">{howFar(searchedTo, sort)} There may be more.</p>
      )}
    </>
  );
}

export function InstanceList({ workflow }: { workflow: Owner }): ReactNode {
  return (
    <div className="page stack">
      <Instances owner={workflow} />
    </div>
  );
}

export function AllInstances(): ReactNode {
  return (
    <Page title="Instances" text="The runs of every workflow, deleted ones too.">
      <Instances />
    </Page>
  );
}
