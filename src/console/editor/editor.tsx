import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useEffect, useMemo, useState } from 'react';
import { useStore } from 'zustand';
import type { Problem, Workflow } from '../../api/shapes.ts';
import { activeSteps } from '../../language/definition/reads.ts';
import { validate } from '../../language/validate/validate.ts';
import { call, url } from '../api/client.ts';
import { useAllCredentials, useAllWorkflows, useApps } from '../api/queries.ts';
import { InstanceList } from '../instances/instance-list.tsx';
import { textAt } from '../json/pointers.ts';
import { asDefinition, stepsById } from '../parts/steps.ts';
import { TestDock } from '../testing/test-dock.tsx';
import { useWindowEvent } from '../ui/events.ts';
import { useTitle } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { useQueryParam } from '../ui/url.ts';
import { AddActionDialog } from './add-action.tsx';
import { AddKeyDialog } from './add-dialogs.tsx';
import { Canvas } from './canvas.tsx';
import { Clashes, RefusedUndo } from './clashes.tsx';
import { EditorContext } from './context.ts';
import { DraftSession, type DraftState } from './draft/session.ts';
import { problemOf } from './draft/unfinished.ts';
import { takeTexts } from './draft/unsaved.ts';
import { EditingContext } from './forms/typing.tsx';
import { Header } from './header.tsx';
import { Gone } from './inspector/gone.tsx';
import { Inspector, Properties } from './inspector/inspector.tsx';
import { FindStep } from './panels/find-step.tsx';
import { Problems } from './panels/problems.tsx';
import { Triggers } from './panels/triggers.tsx';
import { Versions } from './panels/versions.tsx';
import { useFollowedPlace, useFollowedSelection, useSelection } from './selection.ts';
import { StrandedTexts } from './texts.tsx';
import { type Tab, Toolbar } from './toolbar.tsx';

const SYNC_EVERY_MS = 4000;
const CHECK_AFTER_MS = 250;

const PANELS = new Map([
  ['properties', Properties],
  ['triggers', Triggers],
  ['versions', Versions],
  ['problems', Problems],
  ['steps', FindStep],
]);

export function EditorPage({ id, tab }: { id: string; tab: Tab }): ReactNode {
  const session = useQuery({
    queryKey: ['draft', id],
    queryFn: async () => new DraftSession(await call<Workflow>('GET', url`/workflows/${id}`), await takeTexts(id)),
    staleTime: 'static',
    gcTime: Number.POSITIVE_INFINITY,
  });
  return <Loaded query={session}>{(loaded) => <Editor key={id} session={loaded} tab={tab} />}</Loaded>;
}

function useProblems({ draft, unfinished }: DraftState): Problem[] {
  const [credentialSets, workflows] = [useAllCredentials(), useAllWorkflows()];
  const apps = useApps().data;
  const [settled, setSettled] = useState(draft);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(draft), CHECK_AFTER_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  const found = useMemo(
    () => validate(settled, { apps, credentialSets, workflowIds: workflows?.map(({ id }) => id) }),
    [settled, apps, credentialSets, workflows],
  );
  return useMemo(() => [...unfinished.map(problemOf), ...found], [unfinished, found]);
}

function useSync(session: DraftSession): void {
  const sync = useCallback(() => document.hidden || session.sync(), [session]);
  useWindowEvent('focus', sync);
  useEffect(() => {
    const timer = setInterval(sync, SYNC_EVERY_MS);
    sync();
    return () => clearInterval(timer);
  }, [sync]);
}

function Editor({ session, tab: asked }: { session: DraftSession; tab: Tab }): ReactNode {
  const state = useStore(session.store);
  const { draft, workflow } = state;
  const problems = useProblems(state);
  const [keyMaker, addKey] = useFollowedPlace(session);
  const [entry, addAction] = useFollowedPlace(session);
  const selected = useSelection(draft);
  const testing = useQueryParam('test');
  const gone = useFollowedSelection(session);
  const panel = useQueryParam('panel');
  const Panel = PANELS.get(panel);
  useSync(session);
  useTitle(textAt(draft.name));

  const active = activeSteps(asDefinition(draft));
  const unassigned = new Set([...stepsById(draft).keys()].filter((id) => !active.has(id)));
  // The tab follows the selected step, which changes sides when a key is added or removed.
  const tab = selected ? (active.has(selected.step) ? 'active' : 'unassigned') : asked;

  return (
    <EditorContext value={{ ...state, session, problems, addKey, addAction }}>
      <EditingContext value={session}>
        <div className="workspace">
          <Header />
          <Toolbar tab={tab} active={active.size} unassigned={unassigned.size} />
          <Clashes />
          <RefusedUndo />
          <StrandedTexts />
          {tab === 'logs' ? (
            <div className="scroll">
              <InstanceList workflow={workflow} />
            </div>
          ) : (
            <div className="editor-body">
              <Canvas tab={tab} shown={tab === 'active' ? active : unassigned} selected={selected} />
              {selected ? <Inspector place={selected} /> : Panel && <Panel />}
              {panel === 'gone' && gone && <Gone part={gone} />}
              {testing && <TestDock />}
            </div>
          )}
        </div>
        {entry && <AddActionDialog entry={entry} onClose={() => addAction(null)} />}
        {keyMaker && <AddKeyDialog maker={keyMaker} onClose={() => addKey(null)} />}
      </EditingContext>
    </EditorContext>
  );
}
