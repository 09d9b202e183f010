import { QueryClientProvider } from '@tanstack/react-query';
import { KeyRound, SearchX } from 'lucide-react';
import { type ComponentType, lazy, type ReactNode, Suspense } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { queries, useKeyWatch, useMe } from '../api/queries.ts';
import { useSession } from '../api/session.ts';
import { ApiKeys } from '../api-keys/api-keys.tsx';
import { MadeKeyDialog } from '../api-keys/made-keys.tsx';
import { Audit } from '../audit/audit.tsx';
import { Files } from '../files/files.tsx';
import { Home } from '../home/home.tsx';
import { Jobs } from '../jobs/jobs.tsx';
import { Mocks } from '../mocks/mocks.tsx';
import { Empty, Loading, NotLoaded } from '../ui/states.tsx';
import { Toasts } from '../ui/toast.tsx';
import { Vault } from '../vault/vault.tsx';
import { Boundary } from './boundary.tsx';
import { Rail } from './rail.tsx';
import { SignIn } from './sign-in.tsx';

function lazyView<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  return lazy(async () => {
    try {
      return { default: await load() };
    } catch {
      // The browser's own message names a script, which tells a person nothing.
      throw new Error('The server did not send this view. It may be stopped, or the console may have been upgraded.');
    }
  });
}

// These bring the graph, the JSON editor or the validator, which the first page can do without.
const EditorPage = lazyView(async () => (await import('../editor/editor.tsx')).EditorPage);
const InstancePage = lazyView(async () => (await import('../instances/instance-page.tsx')).InstancePage);
const AllInstances = lazyView(async () => (await import('../instances/instance-list.tsx')).AllInstances);
const Apps = lazyView(async () => (await import('../apps/apps.tsx')).Apps);
const Keystores = lazyView(async () => (await import('../keystores/keystores.tsx')).Keystores);

export function App(): ReactNode {
  const key = useSession((session) => session.key);
  return (
    <QueryClientProvider client={queries}>
      {key ? <Shell key={key} /> : <SignIn />}
      <Toasts />
    </QueryClientProvider>
  );
}

function Shell(): ReactNode {
  const [path] = useLocation();
  useKeyWatch();
  return (
    <div className="shell">
      <Rail />
      <main>
        <Boundary key={path.split('/', 3).join()}>
          <Suspense fallback={<Loading />}>
            <Views />
          </Suspense>
        </Boundary>
      </main>
      <MadeKeyDialog />
    </div>
  );
}

function Views(): ReactNode {
  const me = useMe();
  if (!me.data) return <NotLoaded query={me} />;
  if (me.data.role === 'start') {
    return (
      <Empty
        icon={KeyRound}
        tone="amber"
        title="This key can only start workflows"
        text="Sign out, and use an admin, operator or read key."
      />
    );
  }
  return (
    <Switch>
      <Route path="/" component={Home} />
      <Route path="/workflows/:id/:tab?">
        {({ id, tab }) => <EditorPage id={id} tab={tab === 'logs' || tab === 'unassigned' ? tab : 'active'} />}
      </Route>
      <Route path="/instances" component={AllInstances} />
      <Route path="/instances/:id">{({ id }) => <InstancePage id={id} />}</Route>
      <Route path="/apps/:id?">{({ id }) => <Apps id={id} />}</Route>
      <Route path="/jobs" component={Jobs} />
      <Route path="/credentials" component={Vault} />
      <Route path="/files" component={Files} />
      <Route path="/keystores" component={Keystores} />
      <Route path="/mocks" component={Mocks} />
      <Route path="/api-keys" component={ApiKeys} />
      <Route path="/audit" component={Audit} />
      <Route>
        <Empty icon={SearchX} tone="grey" title="There is no such page" text="Check the address.">
          <Link className="button" href="/">
            Go to workflows
          </Link>
        </Empty>
      </Route>
    </Switch>
  );
}
