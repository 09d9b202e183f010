import { Archive, GitCompare, History, Pause, Play, RotateCcw, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Version, VersionItem } from '../../../api/shapes.ts';
import { useAction } from '../../api/action.ts';
import { call } from '../../api/client.ts';
import { useGet, useIsAdmin, useList } from '../../api/queries.ts';
import { useDeletion } from '../../home/deletion.tsx';
import { same } from '../../json/pointers.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { fullTime } from '../../ui/format.tsx';
import { type MenuItem, MoreMenu } from '../../ui/menu.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.tsx';
import { useEditor } from '../context.ts';
import { Difference } from '../difference.tsx';
import { PanelFrame } from './panel.tsx';

const TONES = { ready: 'blue', paused: 'amber', inactive: 'grey' } as const;

export function Versions(): ReactNode {
  const versions = useList<VersionItem>(`${useEditor().session.path}/versions`);
  return (
    <PanelFrame title="Versions" subtitle="New instances run the newest ready one" icon={History}>
      <div className="scroll padded stack">
        <Loaded query={versions}>
          {(items) =>
            items.length === 0 ? (
              <Empty icon={History} title="No versions yet" text="Publishing makes a version from the draft." />
            ) : (
              <ul className="list">
                {items.map((item) => (
                  <VersionRow key={item.version} item={item} />
                ))}
              </ul>
            )
          }
        </Loaded>
        {versions.hasNextPage && <Button onClick={() => versions.fetchNextPage()}>Show more</Button>}
      </div>
    </PanelFrame>
  );
}

function VersionRow({ item }: { item: VersionItem }): ReactNode {
  const { version, status, current, created, author, message } = item;
  const { session } = useEditor();
  const { run } = useAction();
  const [dialog, setDialog] = useState<'compare' | 'delete' | null>(null);
  const path = `${session.path}/versions/${version}`;
  const post = (verb: string) => (): void => run(() => call('POST', `${path}/${verb}`).then(() => session.sync()));

  // As an edit, so that it can be undone.
  async function restore(): Promise<void> {
    const { definition } = await call<Version>('GET', path);
    session.edit(() => definition);
    toast(`The draft is now version ${version}. Undo brings the old draft back.`);
  }

  const changes: MenuItem[] = [
    { label: 'Restore to draft', icon: RotateCcw, run: () => run(restore) },
    status === 'ready'
      ? { label: 'Pause', icon: Pause, run: post('pause') }
      : { label: 'Resume', icon: Play, run: post('resume') },
    status === 'inactive'
      ? { label: 'Delete', icon: Trash2, tone: 'red', run: () => setDialog('delete') }
      : { label: 'Deactivate', icon: Archive, run: post('deactivate') },
  ];
  const compare = { label: 'Compare with draft', icon: GitCompare, run: () => setDialog('compare') };
  return (
    <li className="row">
      <div className="grow">
        <h3>Version {version}</h3>
        {message && <p className="break">{message}</p>}
        <p className="hint break">
          {fullTime(created)}
          {author && ` · ${author.name}`}
        </p>
      </div>
      <Badge tone={current ? 'green' : TONES[status]}>{current ? 'live' : status}</Badge>
      <MoreMenu label={`Actions for version ${version}`} items={useIsAdmin() ? [compare, ...changes] : [compare]} />
      {dialog === 'compare' && <Comparison path={path} version={version} onClose={() => setDialog(null)} />}
      {dialog === 'delete' && <DeleteVersion path={path} version={version} onClose={() => setDialog(null)} />}
    </li>
  );
}

interface DialogProps {
  path: string;
  version: number;
  onClose(): void;
}

function DeleteVersion({ path, version, onClose }: DialogProps): ReactNode {
  const { session } = useEditor();
  const { remove, choices } = useDeletion('version', path);
  const submit = { label: 'Delete version', danger: true, run: () => remove().then(() => session.sync()) };
  return (
    <Dialog title={`Delete version ${version}?`} submit={submit} onClose={onClose}>
      <p>It can no longer be resumed or restored.</p>
      {choices}
    </Dialog>
  );
}

function Comparison({ path, version, onClose }: DialogProps): ReactNode {
  const { draft } = useEditor();
  return (
    <Dialog wide title={`From version ${version} to the draft`} onClose={onClose}>
      <Loaded query={useGet<Version>(path)}>
        {({ definition }) =>
          same(definition, draft) ? <p>They are the same.</p> : <Difference before={definition} after={draft} />
        }
      </Loaded>
    </Dialog>
  );
}
