import { Blocks, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { AppItem } from '../../api/shapes.ts';
import { url } from '../api/client.ts';
import { useApps, useIsAdmin } from '../api/queries.ts';
import { Badge, Tile } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { SearchBox } from '../ui/fields.tsx';
import { count } from '../ui/format.tsx';
import { Page } from '../ui/page.tsx';
import { search } from '../ui/search.ts';
import { Empty, Loaded } from '../ui/states.tsx';
import { setQuery, useQueryParam, useSearchText } from '../ui/url.ts';
import { AppEditor } from './app-editor.tsx';
import { AppPage } from './app-page.tsx';
import { operationsOf } from './operations.ts';

function AppCard({ app }: { app: AppItem }): ReactNode {
  const conditions = Object.keys(app.conditions ?? {}).length;
  return (
    <Link className="card padded stack tight" href={url`/apps/${app.id}`}>
      <div className="row">
        <Tile icon={Blocks} tone={app.builtIn ? 'blue' : 'accent'} />
        <h2 className="grow clip">{app.name}</h2>
        {app.builtIn && <Badge>Built in</Badge>}
      </div>
      <p className="muted break app-about">{app.description ?? app.baseUrl}</p>
      <p className="hint">
        {count(Object.keys(app.operations).length, 'operation')}
        {conditions > 0 && `, ${count(conditions, 'condition')}`}
      </p>
    </Link>
  );
}

function AppList(): ReactNode {
  const apps = useApps();
  const { text, setText } = useSearchText('q');
  const create = useIsAdmin() && (
    <Button look="primary" icon={Plus} onClick={() => setQuery({ edit: 'new' })}>
      New app
    </Button>
  );
  return (
    <Page
      title="Apps"
      text="The calls of a service, written once. Add one to a workflow with Add action."
      actions={create}
    >
      <div>
        <SearchBox label="Search apps and operations" value={text} onChange={setText} />
      </div>
      <Loaded query={apps}>
        {(all) => {
          const ownFirst = all.toSorted((one, other) => Number(one.builtIn) - Number(other.builtIn));
          const found = search(ownFirst, text, (app) => [
            `${app.name} ${app.id}`,
            [app.description, ...operationsOf([app]).map(({ name, title }) => `${name} ${title}`)].join(' '),
          ]);
          if (found.length === 0)
            return <Empty icon={Blocks} title="No app matches" text="Try other words, or write an app." />;
          return (
            <div className="app-cards">
              {found.map((app) => (
                <AppCard key={app.id} app={app} />
              ))}
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}

export function Apps({ id }: { id?: string | undefined }): ReactNode {
  const [edit, isAdmin] = [useQueryParam('edit'), useIsAdmin()];
  if (edit && isAdmin) return <AppEditor key={`${id} ${edit}`} id={id} isCopy={edit === 'copy'} />;
  return id ? <AppPage id={id} /> : <AppList />;
}
