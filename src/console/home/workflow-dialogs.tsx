import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { Workflow, WorkflowItem } from '../../api/shapes.ts';
import { call, url } from '../api/client.ts';
import { queries } from '../api/queries.ts';
import { workflowLink } from '../editor/context.ts';
import { forgetEdits } from '../editor/draft/unsaved.ts';
import { Dialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/fields.tsx';
import { useDeletion } from './deletion.tsx';

interface Props {
  workflow: WorkflowItem;
  onClose(): void;
}

export function CopyDialog({ workflow, onClose }: Props): ReactNode {
  const [name, setName] = useState(`${workflow.name} copy`);
  async function run(): Promise<void> {
    const copy = await call<Workflow>('POST', url`/workflows/${workflow.id}/copy`, { body: { name } });
    navigate(workflowLink(copy.id));
  }
  return (
    <Dialog title="Copy workflow" submit={{ label: 'Copy workflow', disabled: !name.trim(), run }} onClose={onClose}>
      <TextField
        label="Name of the copy"
        hint="It gets the draft, and no versions or instances."
        value={name}
        onChange={setName}
      />
    </Dialog>
  );
}

/** A page draws any run of spaces as one, and an accent looks the same however it is encoded. */
function asSeen(name: string): string {
  return name.normalize().replace(/\s+/g, ' ').trim();
}

export function DeleteDialog({ workflow: { id, name }, onClose }: Props): ReactNode {
  const [typed, setTyped] = useState('');
  const { remove, choices } = useDeletion('workflow', url`/workflows/${id}`);
  async function run(): Promise<void> {
    await remove({ confirm: name });
    // Its id may be used again.
    queries.removeQueries({ queryKey: ['draft', id] });
    forgetEdits(id);
  }
  const submit = { label: 'Delete workflow', danger: true, disabled: asSeen(typed) !== asSeen(name), run };
  return (
    <Dialog title="Delete this workflow?" submit={submit} onClose={onClose}>
      <p className="break">
        <strong>{name}</strong> and its versions are deleted for good, and its URLs stop working.
      </p>
      <TextField label="Type its name to confirm" value={typed} onChange={setTyped} />
      {choices}
    </Dialog>
  );
}
