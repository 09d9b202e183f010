import { useQuery } from '@tanstack/react-query';
import { ChevronRight, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { InstanceDefinition, InstanceView } from '../../api/shapes.ts';
import { activeSteps } from '../../language/definition/reads.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { call, url } from '../api/client.ts';
import { useMayOperate } from '../api/queries.ts';
import { workflowLink } from '../editor/context.ts';
import { useSelection } from '../editor/selection.ts';
import { Graph } from '../graph/graph.tsx';
import { textAt } from '../json/pointers.ts';
import { Log } from '../logs/log.tsx';
import { MocksNotice } from '../mocks/mocks-notice.tsx';
import { asDefinition } from '../parts/steps.ts';
import { CopyButton } from '../ui/copy.tsx';
import { shortId } from '../ui/format.tsx';
import { useTitle } from '../ui/page.tsx';
import { Splitter } from '../ui/splitter.tsx';
import { Empty, NotLoaded, OutOfDate } from '../ui/states.tsx';
import { setQuery } from '../ui/url.ts';
import { InstanceActions } from './actions.tsx';
import { InstanceFailure, StreamProgress } from './condition.tsx';
import { Details } from './details.tsx';
import { InstanceStatus } from './status.tsx';
import { useInstance } from './use-instance.ts';

const NO_DEFINITION: JsonObject = {};

export function InstancePage({ id }: { id: string }): ReactNode {
  const query = useInstance(id);
  useTitle(`Instance ${shortId(id)}`);
  return query.data ? <Instance key={id} instance={query.data} staleBy={query.error} /> : <NotLoaded query={query} />;
}

function Instance({ instance, staleBy }: { instance: InstanceView; staleBy: Error | null }): ReactNode {
  const { id, workflow, version, status } = instance;
  // A `move` or a migration changes the definition.
  const loaded = useQuery({
    queryKey: ['instance definition', id, workflow, version],
    queryFn: () => call<InstanceDefinition>('GET', url`/instances/${id}/definition`),
    staleTime: 'static',
  });
  const definition = loaded.data?.definition ?? NO_DEFINITION;
  const selected = useSelection(definition);
  const shown = activeSteps(asDefinition(definition));
  return (
    <div className="workspace instance-page">
      <header className="bar top-bar instance-bar">
        <Link href={`${workflowLink(workflow)}/logs`} className="muted crumb clip">
          {textAt(definition.name) || workflow}
        </Link>
        <ChevronRight className="muted" />
        <h1 className="instance-id">{shortId(id)}</h1>
        <CopyButton text={id} what="instance id" />
        <span role="status" className="row">
          <InstanceStatus status={status} />
        </span>
        <span className="grow" />
        {useMayOperate() && <InstanceActions instance={instance} />}
      </header>
      <div className="instance-condition stack tight">
        <OutOfDate error={staleBy} />
        <InstanceFailure instance={instance} definition={definition} />
        {instance.error && <MocksNotice definition={definition} />}
        <StreamProgress instance={instance} />
      </div>
      <div className="editor-body">
        <div className="pane canvas">
          {!loaded.data ? (
            <NotLoaded query={loaded} />
          ) : shown.size === 0 ? (
            <Empty icon={Workflow} tone="grey" title="No steps" text="This version has none." />
          ) : (
            <Graph
              definition={definition}
              shown={shown}
              selected={selected}
              run={instance}
              select={setQuery}
              framing={workflow}
            />
          )}
        </div>
        <Details instance={instance} definition={definition} selected={selected} />
      </div>
      <Splitter label="log" className="instance-log" share={34}>
        <Log instance={instance} definition={definition} onStep={(step) => setQuery({ step, part: '' })} />
      </Splitter>
    </div>
  );
}
