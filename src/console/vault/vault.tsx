import { useQuery } from '@tanstack/react-query';
import { FlaskConical, LockKeyhole, Pencil, Plug, Plus } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { CredentialSet } from '../../api/shapes.ts';
import { call, url } from '../api/client.ts';
import { useIsAdmin, useList } from '../api/queries.ts';
import { Badge } from '../ui/badge.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { DeleteButton } from '../ui/delete-button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Ago } from '../ui/format.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, NotLoaded } from '../ui/states.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { toast } from '../ui/toast.tsx';
import { setQuery, useQueryParam } from '../ui/url.ts';
import { ConnectionDialog } from './connection-dialog.tsx';
import { TYPE_NAMES } from './connection-form.ts';
import { ConnectButton, StateBadge, TestDialog } from './connection-state.tsx';
import { SetDialog } from './set-dialog.tsx';

const COLUMNS: Column<CredentialSet>[] = [
  {
    title: 'Name',
    kind: 'main',
    cell: (set) => (
      <>
        <div className="clip strong">{set.name}</div>
        <div className="hint clip">{set.description}</div>
        <ConnectionLine set={set} />
      </>
    ),
  },
  {
    title: 'Credentials',
    kind: 'wide-only',
    cell: ({ credentials }) => (
      <div className="row">
        {credentials.slice(0, 4).map(({ name, sensitive }) => (
          <Badge key={name} icon={sensitive ? LockKeyhole : undefined}>
            {name}
          </Badge>
        ))}
        {credentials.length > 4 && <span className="hint">+{credentials.length - 4}</span>}
      </div>
    ),
  },
  { title: 'Updated', kind: 'wide-only', cell: ({ updated }) => <Ago time={updated} /> },
  { title: 'Actions', kind: 'end', cell: (set) => <RowActions set={set} /> },
];

function ConnectionLine({ set }: { set: CredentialSet }): ReactNode {
  const isAdmin = useIsAdmin();
  const { id, name, auth, connection } = set;
  if (!auth || !connection) return null;
  return (
    <div className="stack tight">
      <div className="hint clip">
        {TYPE_NAMES[auth.type]}, for {auth.hosts.join(', ')}
      </div>
      <div className="row connection-row">
        <StateBadge status={connection} />
        {isAdmin && <ConnectButton set={set} />}
        {isAdmin && (
          <Button small icon={FlaskConical} aria-label={`Test ${name}`} onClick={() => setQuery({ test: id })}>
            Test
          </Button>
        )}
      </div>
      {connection.message && <p className="hint break connection-problem">{connection.message}</p>}
    </div>
  );
}

function RowActions({ set: { id, name } }: { set: CredentialSet }): ReactNode {
  return (
    useIsAdmin() && (
      <div className="row">
        <IconButton icon={Pencil} label={`Edit ${name}`} onClick={() => setQuery({ set: id })} />
        <DeleteButton name={name} path={url`/credentials/${id}`}>
          Its values are deleted for good. A set that a workflow lists can't be deleted.
        </DeleteButton>
      </div>
    )
  );
}

/** Reads the set afresh, since the list may be old, and then holds on to that reading. */
function EditDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const query = useQuery({
    queryKey: ['set being edited', id],
    queryFn: () => call<CredentialSet>('GET', url`/credentials/${id}`),
    staleTime: 'static',
    gcTime: 0,
  });
  const set = query.data;
  if (set)
    return set.auth ? <ConnectionDialog set={set} onClose={onClose} /> : <SetDialog set={set} onClose={onClose} />;
  return (
    <Dialog title="Edit credential set" onClose={onClose}>
      <NotLoaded query={query} />
    </Dialog>
  );
}

function OpenDialog({ open }: { open: string }): ReactNode {
  const close = (): void => setQuery({ set: null });
  if (open === 'new') return <SetDialog set={undefined} onClose={close} />;
  return open === 'connection' ? <ConnectionDialog onClose={close} /> : <EditDialog id={open} onClose={close} />;
}

export function Vault(): ReactNode {
  const list = useList<CredentialSet>('/credentials');
  const [open, tested, returned] = [useQueryParam('set'), useQueryParam('test'), useQueryParam('connected')];
  const testing = list.data?.find(({ id }) => id === tested);
  // A consent page has sent the browser back. Anyone can type this address, so the set's own state is what counts.
  const connected = list.data?.find(({ id, connection }) => id === returned && connection?.state === 'connected')?.name;
  useEffect(() => {
    if (!connected) return;
    toast(`${connected} is connected.`);
    setQuery({ connected: null });
  }, [connected]);
  const isAdmin = useIsAdmin();
  const create = isAdmin && (
    <>
      <Button icon={Plus} onClick={() => setQuery({ set: 'new' })}>
        New set
      </Button>
      <Button look="primary" icon={Plug} onClick={() => setQuery({ set: 'connection' })}>
        New connection
      </Button>
    </>
  );
  const empty = (
    <Empty
      icon={LockKeyhole}
      title="The vault is empty"
      text="A connection authenticates requests to a service. A plain set holds values that a workflow reads as {{CREDENTIAL.set.name}}."
    />
  );
  return (
    <Page
      title="Credentials"
      text="Sensitive values are encrypted, masked in logs, and never shown again."
      actions={create}
    >
      <Table label="Credential sets" columns={COLUMNS} list={list} rowKey={({ id }) => id} empty={empty} />
      {isAdmin && open && <OpenDialog key={open} open={open} />}
      {isAdmin && testing && <TestDialog set={testing} onClose={() => setQuery({ test: null })} />}
    </Page>
  );
}
