import { Database, Pencil, Plus, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { stringifyJson } from '../../language/json/json.ts';
import { url } from '../api/client.ts';
import { useIsAdmin, useList } from '../api/queries.ts';
import { Tile } from '../ui/badge.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy.tsx';
import { DeleteButton } from '../ui/delete-button.tsx';
import { SearchBox } from '../ui/fields.tsx';
import { Ago } from '../ui/format.tsx';
import { Page } from '../ui/page.tsx';
import { byName } from '../ui/search.ts';
import { Empty } from '../ui/states.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { useQueryParam, useSearchText } from '../ui/url.ts';
import { type Entry, EntryDialog, entryPath } from './entry-dialog.tsx';

interface Store {
  name: string;
  entries: number;
}

export function Keystores(): ReactNode {
  const store = useQueryParam('store');
  const [adding, setAdding] = useState(false);
  const create = useIsAdmin() && (
    <Button look="primary" icon={Plus} onClick={() => setAdding(true)}>
      New entry
    </Button>
  );
  return (
    <Page
      title={store || 'Keystores'}
      text={store ? 'A keystore, in order of key.' : 'Data that outlives an instance, shared by all workflows.'}
      actions={create}
    >
      {store ? <Entries key={store} store={store} /> : <Stores />}
      {adding && <EntryDialog store={store} onClose={() => setAdding(false)} />}
    </Page>
  );
}

const STORE_COLUMNS: Column<Store>[] = [
  {
    title: 'Name',
    kind: 'main',
    cell: ({ name }) => (
      <Link className="row" href={url`/keystores?store=${name}`}>
        <Tile icon={Database} tone="violet" />
        <strong className="clip">{name}</strong>
      </Link>
    ),
  },
  { title: 'Entries', cell: ({ entries }) => entries.toLocaleString('en') },
];

function Stores(): ReactNode {
  const list = useList<Store>('/keystores');
  const empty = (
    <Empty
      icon={Database}
      title="No keystores yet"
      text="One appears when a keystore action, or you, sets its first entry."
    />
  );
  return (
    <Table
      label="Keystores"
      columns={STORE_COLUMNS}
      list={list}
      arrange={byName}
      rowKey={({ name }) => name}
      empty={empty}
    />
  );
}

function Entries({ store }: { store: string }): ReactNode {
  const search = useSearchText('prefix');
  const list = useList<Entry>(url`/keystores/${store}`, { prefix: search.settled }, 10_000);
  // Not kept in the row, which may change or go while its entry is being edited.
  const [edited, setEdited] = useState<Entry | null>(null);
  const columns: Column<Entry>[] = [
    { title: 'Key', cell: ({ key }) => <code className="entry-key break spaced">{key}</code> },
    {
      title: 'Value',
      kind: 'main',
      cell: ({ value }) => <div className="mono muted clip">{stringifyJson(value).slice(0, 300)}</div>,
    },
    { title: 'Updated', kind: 'wide-only', cell: ({ updated }) => <Ago time={updated} /> },
    { title: 'Expires', cell: ({ expires }) => (expires ? <Ago time={expires} /> : 'Never') },
    {
      title: 'Actions',
      kind: 'end',
      cell: (entry) => <RowActions store={store} entry={entry} onEdit={() => setEdited(entry)} />,
    },
  ];
  const empty = (
    <Empty
      icon={SearchX}
      tone="grey"
      title="No entries"
      text={
        search.settled
          ? 'No key begins with that. Capitals and accents count in a key.'
          : 'This keystore holds nothing.'
      }
    />
  );
  return (
    <>
      <div className="row">
        <SearchBox label="Keys that begin with" value={search.text} onChange={search.setText} />
        <span className="grow" />
        <Link className="link" href="/keystores">
          All keystores
        </Link>
      </div>
      <Table label="Entries" columns={columns} list={list} rowKey={({ key }) => key} empty={empty} />
      {edited && <EntryDialog store={store} entry={edited} onClose={() => setEdited(null)} />}
    </>
  );
}

function RowActions({ store, entry, onEdit }: { store: string; entry: Entry; onEdit(): void }): ReactNode {
  return (
    <div className="row">
      <CopyButton text={() => stringifyJson(entry.value, 2)} what={`value of ${entry.key}`} />
      {useIsAdmin() && (
        <>
          <IconButton icon={Pencil} label={`Edit ${entry.key}`} onClick={onEdit} />
          <DeleteButton name={entry.key} path={entryPath(store, entry.key)}>
            Workflows that read it will get null.
          </DeleteButton>
        </>
      )}
    </div>
  );
}
