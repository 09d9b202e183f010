import { BellRing, Check, ChevronRight, CircleAlert, LoaderCircle, Play, Redo2, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { FiringAlert } from '../../api/shapes.ts';
import { alertId, describeAlert } from '../../language/definition/schema/alerts.ts';
import { useGet, useIsAdmin } from '../api/queries.ts';
import { alertLink } from '../home/alert-link.ts';
import { WorkflowStatus } from '../home/workflow-status.tsx';
import { textAt } from '../json/pointers.ts';
import { testToReopen } from '../testing/last-test.ts';
import { Badge } from '../ui/badge.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { useWindowEvent } from '../ui/events.ts';
import { useQueryParam } from '../ui/url.ts';
import { show, useEditor } from './context.ts';
import type { DraftSession } from './draft/session.ts';
import { Publish } from './publish.tsx';

export function Header(): ReactNode {
  const { draft, workflow } = useEditor();
  return (
    <header className="bar top-bar editor-bar">
      <Link href="/" className="muted crumb">
        Workflows
      </Link>
      <ChevronRight className="muted crumb" />
      <h1 className="clip">{textAt(draft.name) || workflow.name}</h1>
      <WorkflowStatus workflow={workflow} />
      <FiringAlerts workflow={workflow.id} />
      <div className="row editor-actions">{useIsAdmin() ? <Actions /> : <Badge>Read only</Badge>}</div>
    </header>
  );
}

function FiringAlerts({ workflow }: { workflow: string }): ReactNode {
  const { data } = useGet<{ items: FiringAlert[] }>('/alerts', {}, 10_000);
  const own = data?.items.filter((alert) => alert.workflow === workflow) ?? [];
  return own.map((alert) => (
    <Link key={alertId(alert)} className="row" href={alertLink(alert)} title={`Firing: ${describeAlert(alert)}`}>
      <Badge tone="red" icon={BellRing}>
        {describeAlert(alert)}
      </Badge>
    </Link>
  ));
}

/** Inside a field, the keys undo the typing. */
function useUndoKeys(session: DraftSession): void {
  useWindowEvent('keydown', (event) => {
    const target = event.composedPath()[0];
    const typing = target instanceof HTMLElement && target.matches(':read-write');
    if (typing || !(event.ctrlKey || event.metaKey) || !/^[yz]$/i.test(event.key)) return;
    event.preventDefault();
    if (event.shiftKey || event.key === 'y') session.redo();
    else session.undo();
  });
}

function Actions(): ReactNode {
  const { session, workflow, past, future } = useEditor();
  const testing = useQueryParam('test') !== '';
  useUndoKeys(session);
  return (
    <>
      <SaveState />
      <IconButton icon={Undo2} label="Undo" data-repeats disabled={past.length === 0} onClick={() => session.undo()} />
      <IconButton
        icon={Redo2}
        label="Redo"
        data-repeats
        disabled={future.length === 0}
        onClick={() => session.redo()}
      />
      <Button
        icon={Play}
        aria-pressed={testing}
        onClick={() => show({ test: testing ? null : testToReopen(workflow.id) })}
      >
        Test
      </Button>
      <Publish />
    </>
  );
}

function SaveState(): ReactNode {
  const { draft, base, error, clashes, unfinished } = useEditor();
  const stuck = error !== null || clashes.length > 0 || unfinished.length > 0;
  const saved = draft === base && unfinished.length === 0;
  const [Icon, text] = saved ? [Check, 'Saved'] : stuck ? [CircleAlert, 'Not saved'] : [LoaderCircle, 'Saving'];
  return (
    <span className="row muted small save-state" role="status">
      <Icon className={Icon === LoaderCircle ? 'spin' : undefined} />
      <span className={text === 'Not saved' ? undefined : 'roomy-label'}>{text}</span>
    </span>
  );
}
