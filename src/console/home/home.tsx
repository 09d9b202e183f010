import { CopyPlus, Plus, ScrollText, Trash2, Workflow, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import type { WorkflowItem } from '../../api/shapes.ts';
import { useIsAdmin, useList } from '../api/queries.ts';
import { workflowLink } from '../editor/context.ts';
import { STATUSES } from '../instances/status.tsx';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy.tsx';
import { type Option, SearchBox } from '../ui/fields.tsx';
import { Filter, NoMatch } from '../ui/filters.tsx';
import { Ago, count } from '../ui/format.tsx';
import { type MenuItem, MoreMenu } from '../ui/menu.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { setQuery, useQueryParam, useSearchText } from '../ui/url.ts';
import { FailingNow } from './failing.tsx';
import { NewWorkflow } from './new-workflow.tsx';
import { CopyDialog, DeleteDialog } from './workflow-dialogs.tsx';
import { WorkflowStatus } from './workflow-status.tsx';

const COLUMNS: Column<WorkflowItem>[] = [
  { title: 'Name', sort: 'name', kind: 'main', cell: (item) => <Name item={item} /> },
  { title: 'Status', cell: (item) => <WorkflowStatus workflow={item} /> },
  { title: 'Recent runs', cell: (item) => <RecentRuns item={item} /> },
  { title: 'Created', sort: 'created', kind: 'wide-only', cell: ({ created }) => <Ago time={created} /> },
  { title: 'Updated', sort: 'updated', cell: ({ updated }) => <Ago time={updated} /> },
  { title: 'Actions', kind: 'end', cell: (item) => <RowMenu item={item} /> },
];

const STATUS_OPTIONS: Option[] = [
  ['', 'Any status'],
  ['ready', 'Live'],
  ['paused', 'Paused'],
  ['draft', 'Draft'],
];

export function Home(): ReactNode {
  const search = useSearchText('q');
  const tag = useQueryParam('tag');
  const dialog = useQueryParam('dialog');
  const filters = { q: search.settled, tag, status: useQueryParam('status') };
  const list = useList<WorkflowItem>('/workflows', { ...filters, sort: useQueryParam('sort') }, 10_000);
  const isAdmin = useIsAdmin();
  const create = isAdmin && (
    <Button look="primary" icon={Plus} onClick={() => setQuery({ dialog: 'new' })}>
      New workflow
    </Button>
  );
  const empty = Object.values(filters).some(Boolean) ? (
    <NoMatch noun="workflow" searched="names, ids, tags and descriptions" filters={filters} />
  ) : (
    <Empty
      icon={Workflow}
      title="No workflows yet"
      text="Make a new one: blank, or from an example that already works."
    />
  );
  return (
    <Page title="Workflows" text="Steps that start on a call, a webhook or a schedule." actions={create}>
      <FailingNow />
      <div className="row">
        <SearchBox label="Search workflows" value={search.text} onChange={search.setText} />
        <Filter name="status" label="Status" options={STATUS_OPTIONS} />
        {tag && (
          <Button icon={X} title="Clear this filter" onClick={() => setQuery({ tag: null })}>
            Tag: {tag}
          </Button>
        )}
      </div>
      <Table label="Workflows" columns={COLUMNS} list={list} rowKey={({ id }) => id} empty={empty} />
      {isAdmin && dialog === 'new' && <NewWorkflow onClose={() => setQuery({ dialog: null })} />}
    </Page>
  );
}

function Name({ item: { id, name, tags } }: { item: WorkflowItem }): ReactNode {
  return (
    <div className="row workflow-name">
      <div className="grow">
        <Link href={workflowLink(id)} className="clip name">
          {name}
        </Link>
        <div className="row id">
          <code className="muted clip">{id}</code>
          <CopyButton text={id} what={`id of ${name}`} />
        </div>
      </div>
      <div className="row wrap tags">
        {tags.map((tag) => (
          <button key={tag} type="button" className="row" title="Show only this tag" onClick={() => setQuery({ tag })}>
            <Badge>{tag}</Badge>
          </button>
        ))}
      </div>
    </div>
  );
}

function RecentRuns({ item: { id, recentRuns, recentRunsUnknown } }: { item: WorkflowItem }): ReactNode {
  const [last] = recentRuns;
  if (!last) return <span className="muted">{recentRunsUnknown ? 'Could not be read' : 'None yet'}</span>;
  const failures = recentRuns.filter(({ status }) => status === 'failed').length;
  const summary = `${count(recentRuns.length, 'recent run')}, ${failures} failed`;
  return (
    <Link href={`${workflowLink(id)}/logs`} className="recent-runs" title={summary}>
      <span className="row" role="img" aria-label={summary}>
        {recentRuns.toReversed().map((run) => (
          <i key={run.id} data-tone={STATUSES[run.status].tone} />
        ))}
      </span>
      <span className="hint">
        <Ago time={last.created} />
      </span>
    </Link>
  );
}

function RowMenu({ item }: { item: WorkflowItem }): ReactNode {
  const [dialog, setDialog] = useState<'copy' | 'delete' | null>(null);
  const logs = { label: 'Logs', icon: ScrollText, run: () => navigate(`${workflowLink(item.id)}/logs`) };
  const changes: MenuItem[] = [
    { label: 'Copy', icon: CopyPlus, run: () => setDialog('copy') },
    { label: 'Delete', icon: Trash2, tone: 'red', run: () => setDialog('delete') },
  ];
  return (
    <>
      <MoreMenu label={`Actions for ${item.name}`} items={useIsAdmin() ? [logs, ...changes] : [logs]} />
      {dialog === 'copy' && <CopyDialog workflow={item} onClose={() => setDialog(null)} />}
      {dialog === 'delete' && <DeleteDialog workflow={item} onClose={() => setDialog(null)} />}
    </>
  );
}
