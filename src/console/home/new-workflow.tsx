import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { Workflow } from '../../api/shapes.ts';
import { call } from '../api/client.ts';
import { workflowLink } from '../editor/context.ts';
import { useHasMocks } from '../mocks/use-mocks.ts';
import { Dialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';
import { EXAMPLES, type Example } from './examples.ts';

const BLANK: Example = {
  title: 'Blank',
  text: 'Start with no steps.',
  callsMocks: false,
  create: async (name) => (await call<Workflow>('POST', '/workflows', { body: { name } })).id,
};

const NEEDS_SERVICES = 'Its mock services run only in stepwell dev, so here you must connect real ones.';

export function NewWorkflow({ onClose }: { onClose(): void }): ReactNode {
  const [start, setStart] = useState(BLANK);
  const [name, setName] = useState('');
  const lacksMocks = useHasMocks() === false;
  const suggested = start === BLANK ? 'Untitled workflow' : start.title;
  async function run(): Promise<void> {
    navigate(workflowLink(await start.create(name.trim() || suggested)), { replace: true });
  }
  return (
    <Dialog wide title="New workflow" submit={{ label: 'Create workflow', run }} onClose={onClose}>
      <TextField label="Name" placeholder={suggested} value={name} onChange={setName} />
      <fieldset>
        <legend className="label">Start from</legend>
        <div className="starts">
          {[BLANK, ...EXAMPLES].map((one) => (
            <label key={one.title} className="row">
              <input type="radio" name="start" checked={one === start} onChange={() => setStart(one)} />
              <span className="field grow">
                <strong>{one.title}</strong>
                <span className="hint">{one.text}</span>
                {lacksMocks && one.callsMocks && one === start && <Notice tone="amber">{NEEDS_SERVICES}</Notice>}
              </span>
            </label>
          ))}
        </div>
      </fieldset>
    </Dialog>
  );
}
