import { type ReactNode, useState } from 'react';
import { flushSync } from 'react-dom';
import type { NewApiKey } from '../../api/shapes.ts';
import { call } from '../api/client.ts';
import { Dialog } from '../ui/dialog.tsx';
import { type Option, SelectField, TextField } from '../ui/fields.tsx';
import { showMadeKey } from './made-keys.tsx';
import { WorkflowPicker } from './workflow-picker.tsx';

const ROLES: Option[] = [
  ['listed', 'Start chosen workflows'],
  ['start', 'Start any workflow'],
  ['read', 'Read workflows, instances and files'],
  ['operator', 'Operator: read, retry, cancel and pause'],
  ['admin', 'Admin: do everything'],
];

export function NewKeyDialog({ onClose }: { onClose(): void }): ReactNode {
  const [name, setName] = useState('');
  const [role, setRole] = useState('listed');
  const [workflows, setWorkflows] = useState<string[]>([]);
  const listed = role === 'listed';
  async function run(): Promise<void> {
    const body = { name, role: listed ? 'start' : role, workflows: listed ? workflows : null };
    const made = await call<NewApiKey>('POST', '/api-keys', { body });
    // This dialog goes first, so that the next one gives the focus back to the page and not to this one.
    flushSync(onClose);
    showMadeKey(made);
  }
  const disabled = !name.trim() || (listed && workflows.length === 0);
  return (
    <Dialog title="New API key" submit={{ label: 'Create key', disabled, run }} onClose={onClose}>
      <TextField label="Name" placeholder="Shop website" value={name} onChange={setName} />
      <SelectField label="It may" value={role} options={ROLES} onChange={setRole} />
      {listed && <WorkflowPicker chosen={workflows} onChange={setWorkflows} />}
    </Dialog>
  );
}
