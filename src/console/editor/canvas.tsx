import { CircleCheck, Plus, Workflow } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { useIsAdmin } from '../api/queries.ts';
import { Graph } from '../graph/graph.tsx';
import { useInstance } from '../instances/use-instance.ts';
import type { Place } from '../parts/steps.ts';
import { useTestInstanceId } from '../testing/last-test.ts';
import { Button } from '../ui/button.tsx';
import { Empty, Notice } from '../ui/states.tsx';
import { useQueryParam } from '../ui/url.ts';
import { select, show, useEditor } from './context.ts';
import { graphEditing } from './graph-editing.ts';

interface CanvasProps {
  tab: 'active' | 'unassigned';
  shown: Set<string>;
  selected: Place | null;
}

export function Canvas({ tab, shown, selected }: CanvasProps): ReactNode {
  const { session, workflow, draft, problems, addKey, addAction } = useEditor();
  const isAdmin = useIsAdmin();
  const editing = useMemo(
    () => (isAdmin ? graphEditing(session, { addKey, addAction }) : undefined),
    [isAdmin, session, addKey, addAction],
  );
  const testing = useQueryParam('test') !== '';
  const tested = useInstance(useTestInstanceId()).data;
  // After a `move`, its path is through the steps of another workflow.
  const run = tested?.workflow === workflow.id ? tested : undefined;

  if (shown.size === 0 && tab === 'unassigned') {
    return (
      <Empty
        icon={CircleCheck}
        title="No unassigned steps"
        text="A step waits here until a key leads to it from an active step."
      />
    );
  }
  if (shown.size === 0) {
    return (
      <Empty
        icon={Workflow}
        title="Add the first step"
        text="A step collects data, checks its conditions and runs their actions. Keys lead from it to other steps."
      >
        {isAdmin && (
          <Button look="primary" icon={Plus} onClick={() => show({ dialog: 'step' })}>
            Add first step
          </Button>
        )}
      </Empty>
    );
  }
  return (
    <div className="pane canvas">
      {tab === 'unassigned' && (
        <Notice tone="blue">
          Nothing leads to these steps yet. Add a key to an active step and choose one of them.
        </Notice>
      )}
      <Graph
        definition={draft}
        shown={shown}
        selected={selected}
        problems={problems}
        run={tab === 'active' ? run : undefined}
        select={select}
        editing={editing}
        framing={`${tab} ${testing}`}
      />
    </div>
  );
}
