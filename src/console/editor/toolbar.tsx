import {
  CircleAlert,
  CircleCheck,
  Download,
  History,
  Lock,
  LockOpen,
  type LucideIcon,
  Plus,
  Search,
  Settings2,
  TriangleAlert,
  Zap,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { stringifyJson } from '../../language/json/json.ts';
import { useIsAdmin } from '../api/queries.ts';
import { listAt } from '../json/pointers.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { saveFile } from '../ui/files.ts';
import { count } from '../ui/format.tsx';
import { toast } from '../ui/toast.tsx';
import { setQuery, useQueryParam } from '../ui/url.ts';
import { AddStepDialog } from './add-dialogs.tsx';
import { openPanel, type Panel, show, useEditor, workflowLink } from './context.ts';
import { RemoveFirstStepDialog } from './first-step.tsx';
import { UploadSteps } from './upload-steps.tsx';

export type Tab = 'active' | 'unassigned' | 'logs';

export function Toolbar({ tab, active, unassigned }: { tab: Tab; active: number; unassigned: number }): ReactNode {
  const { workflow, draft } = useEditor();
  const isAdmin = useIsAdmin();
  const dialog = useQueryParam('dialog');
  const home = workflowLink(workflow.id);
  const current = (name: Tab): 'page' | undefined => (name === tab ? 'page' : undefined);
  return (
    <div className="bar toolbar">
      <nav className="tabs" aria-label="Workflow">
        <Link href={home} aria-current={current('active')}>
          Active <small>{active}</small>
        </Link>
        <Link href={`${home}/unassigned`} aria-current={current('unassigned')}>
          Unassigned <small>{unassigned}</small>
        </Link>
        <Link href={`${home}/logs`} aria-current={current('logs')}>
          Logs
        </Link>
      </nav>
      {isAdmin && (
        <Button look="quiet" icon={Plus} aria-label="Add step" onClick={() => show({ dialog: 'step' })}>
          <span className="roomy-label">Add step</span>
        </Button>
      )}
      <PanelButton panel="steps" icon={Search} label="Find step" />
      <span className="grow" />
      <ProblemsButton />
      <PanelButton panel="triggers" icon={Zap} label="Started from" />
      <PanelButton panel="versions" icon={History} label="Versions" />
      <PanelButton panel="properties" icon={Settings2} label="Properties" />
      <span className="divider" />
      <LockButton disabled={!isAdmin} />
      {isAdmin && <UploadSteps />}
      <IconButton
        icon={Download}
        label="Download steps"
        onClick={() => saveFile(`${workflow.id}.steps.json`, `${stringifyJson(listAt(draft.steps), 2)}\n`)}
      />
      {dialog === 'remove-first' && isAdmin && <RemoveFirstStepDialog onClose={() => setQuery({ dialog: null })} />}
      {dialog === 'step' && isAdmin && <AddStepDialog onClose={() => setQuery({ dialog: null })} />}
    </div>
  );
}

function PanelButton({ panel, icon, label }: { panel: Panel; icon: LucideIcon; label: string }): ReactNode {
  const open = useQueryParam('panel') === panel;
  return (
    <Button
      look="quiet"
      icon={icon}
      aria-label={label}
      title={label}
      aria-pressed={open}
      onClick={() => openPanel(open ? null : panel)}
    >
      <span className="wide-label">{label}</span>
    </Button>
  );
}

function ProblemsButton(): ReactNode {
  const { problems } = useEditor();
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const [icon, tone, label] = errors
    ? [CircleAlert, 'red', count(errors, 'error')]
    : problems.length
      ? [TriangleAlert, 'amber', count(problems.length, 'warning')]
      : [CircleCheck, 'green', 'No problems'];
  return (
    <span className="problems-button" data-tone={tone}>
      <PanelButton panel="problems" icon={icon} label={label} />
    </span>
  );
}

function LockButton({ disabled }: { disabled: boolean }): ReactNode {
  const { session, draft } = useEditor();
  const locked = draft.locked !== false;
  function toggle(): void {
    session.edit((current) => ({ ...current, locked: !locked }));
    toast(
      locked
        ? 'Unlocked. Once published, anyone with its URL can start it.'
        : 'Locked. Once published, a start needs an API key.',
    );
  }
  const label = locked ? 'Locked: a start needs an API key' : 'Unlocked: anyone can start it';
  return <IconButton icon={locked ? Lock : LockOpen} label={label} disabled={disabled} onClick={toggle} />;
}
