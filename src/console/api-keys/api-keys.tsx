import { KeyRound, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ApiKey } from '../../api/shapes.ts';
import { url } from '../api/client.ts';
import { useList } from '../api/queries.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { DeleteButton } from '../ui/delete-button.tsx';
import { Ago, count } from '../ui/format.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { ShowKeyButton } from './made-keys.tsx';
import { NewKeyDialog } from './new-key-dialog.tsx';

const TONES = { admin: 'violet', operator: 'amber', read: 'blue', start: 'green' } as const;

const COLUMNS: Column<ApiKey>[] = [
  { title: 'Name', kind: 'main', cell: ({ name }) => <div className="clip strong">{name}</div> },
  { title: 'Role', cell: ({ role }) => <Badge tone={TONES[role]}>{role}</Badge> },
  {
    title: 'Workflows',
    cell: ({ workflows }) => (
      <span title={workflows?.join(', ')}>{workflows ? count(workflows.length, 'workflow') : 'All'}</span>
    ),
  },
  { title: 'Created', cell: ({ created }) => <Ago time={created} /> },
  {
    title: 'Actions',
    kind: 'end',
    cell: ({ id, name }) => (
      <div className="row">
        <ShowKeyButton id={id} />
        <DeleteButton verb="Revoke" name={name} path={url`/api-keys/${id}`}>
          Calls that use it are refused within five seconds.
        </DeleteButton>
      </div>
    ),
  },
];

export function ApiKeys(): ReactNode {
  const list = useList<ApiKey>('/api-keys');
  const [adding, setAdding] = useState(false);
  const create = (
    <Button look="primary" icon={Plus} onClick={() => setAdding(true)}>
      New key
    </Button>
  );
  const empty = (
    <Empty
      icon={KeyRound}
      title="Only the root key exists"
      text="Give each caller a key of its own, with the least role that it needs."
    />
  );
  return (
    <Page title="API keys" text="Who may start workflows, read them or manage them." actions={create}>
      <Table label="API keys" columns={COLUMNS} list={list} rowKey={({ id }) => id} empty={empty} />
      {adding && <NewKeyDialog onClose={() => setAdding(false)} />}
    </Page>
  );
}
