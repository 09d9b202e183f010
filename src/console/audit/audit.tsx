import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { factsOf } from '../../api/audit-facts.ts';
import type { AuditEntry, AuditKind } from '../../api/shapes.ts';
import { url } from '../api/client.ts';
import { useList } from '../api/queries.ts';
import { type Option, SearchBox } from '../ui/fields.tsx';
import { Filter, NoMatch } from '../ui/filters.tsx';
import { Ago } from '../ui/format.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { useQueryParam, useSearchText } from '../ui/url.ts';

const TITLES: Record<AuditKind, string> = {
  workflow: 'Workflows',
  version: 'Versions',
  instance: 'Instances',
  job: 'Jobs',
  credential: 'Credentials',
  keystore: 'Keystores',
  app: 'Apps',
  api_key: 'API keys',
  file: 'Files',
};
const KINDS: Option[] = [['', 'All changes'], ...Object.entries(TITLES)];

/** Where the target of each kind of action can be seen. */
const PLACES: Record<string, string> = { workflow: '/workflows', version: '/workflows', instance: '/instances' };

function Target({ entry }: { entry: AuditEntry }): ReactNode {
  const { action, target } = entry;
  const place = PLACES[action.split('.')[0] ?? ''];
  return (
    <>
      <div className="clip">
        <span className="strong">{action}</span>{' '}
        {place && target ? <Link href={`${place}${url`/${target}`}`}>{target}</Link> : target}
      </div>
      <div className="hint break">{factsOf(entry).join(' · ')}</div>
    </>
  );
}

const COLUMNS: Column<AuditEntry>[] = [
  { title: 'What', kind: 'main', cell: (entry) => <Target entry={entry} /> },
  { title: 'Who', cell: ({ actor }) => <span title={actor.id}>{actor.name}</span> },
  { title: 'When', cell: ({ time }) => <Ago time={time} /> },
];

export function Audit(): ReactNode {
  const [actor, target] = [useSearchText('actor'), useSearchText('target')];
  const filters = { action: useQueryParam('action'), actor: actor.settled, target: target.settled };
  const list = useList<AuditEntry>('/audit', filters);
  const empty = Object.values(filters).some(Boolean) ? (
    <NoMatch noun="entry" searched="whole ids, and the whole names of keys" filters={filters} />
  ) : (
    <Empty
      icon={ScrollText}
      title="Nothing has been changed yet"
      text="Publishing and other changes are listed here."
    />
  );
  return (
    <Page title="Audit log" text="Who changed what, and when.">
      <div className="row wrap">
        <SearchBox label="Id of what was changed" value={target.text} onChange={target.setText} />
        <SearchBox label="Name of the API key" value={actor.text} onChange={actor.setText} />
        <Filter name="action" label="Kind" options={KINDS} />
      </div>
      <Table label="Audit log" columns={COLUMNS} list={list} rowKey={({ id }) => String(id)} empty={empty} />
    </Page>
  );
}
