// The inputs of an `app` action, which follow from the operation that it uses.
import { Pencil } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useAllCredentials, useApps } from '../../api/queries.ts';
import { InputFields } from '../../apps/input-fields.tsx';
import { type Offered, operationsOf, presetFor } from '../../apps/operations.ts';
import { parentOf, textAt } from '../../json/pointers.ts';
import { Button } from '../../ui/button.tsx';
import { type Option, Select } from '../../ui/fields.tsx';
import { Messages } from '../../ui/messages.tsx';
import { ConnectionDialog } from '../../vault/connection-dialog.tsx';
import { useBinding } from './binding.ts';
import { ConnectionChoice } from './connection-choice.tsx';
import type { ControlProps } from './controls.tsx';
import { JsonField, LineField } from './typing.tsx';

/** `path` is that of any property of the action. */
function useOperation(path: string): Offered | undefined {
  const use = textAt(useBinding(parentOf(path)).value, '/use');
  const apps = useApps().data ?? [];
  return operationsOf(apps.filter(({ id }) => use.startsWith(`${id}.`))).find((one) => one.use === use);
}

export function OperationChoice({ label, path, value, set }: ControlProps): ReactNode {
  const options = operationsOf(useApps().data ?? []).map(
    ({ use, app, title }): Option => [use, `${app.name}: ${title}`],
  );
  const description = useOperation(path)?.operation.description;
  return (
    <>
      <Select aria-label={label} value={textAt(value)} options={options} onChange={(next) => set(next)} />
      {description && <p className="hint break">{description}</p>}
    </>
  );
}

export function OperationInputs({ path, problems }: ControlProps): ReactNode {
  const offered = useOperation(path);
  if (offered) return <InputFields key={offered.use} offered={offered} path={path} problems={problems} />;
  return (
    <>
      <span className="label">Inputs</span>
      <JsonField label="Inputs" path={path} problems={problems} />
      <Messages problems={problems} />
    </>
  );
}

export function BaseUrl({ label, path }: ControlProps): ReactNode {
  const hint = useOperation(path)?.app.baseUrl;
  return <LineField key={hint} label={label} hint={hint} kind="text" path={path} />;
}

/** For any action with `auth`. That of an app suggests the settings of a new connection. */
export function ActionConnection(props: ControlProps): ReactNode {
  const { path, value } = props;
  const app = useOperation(path)?.app;
  const action = useBinding(parentOf(path));
  const sets = useAllCredentials() ?? [];
  const [editing, setEditing] = useState(false);
  const chosen = sets.find(({ id, name }) => value === name || value === id);
  const isElsewhere = action.problems.some(({ code }) => code === 'host_not_allowed');
  return (
    <>
      <ConnectionChoice {...props} preset={app && presetFor(app, textAt(action.value, '/baseUrl'), sets)} />
      {chosen && isElsewhere && (
        <div>
          <Button small icon={Pencil} onClick={() => setEditing(true)}>
            Edit its hosts
          </Button>
        </div>
      )}
      {chosen && editing && <ConnectionDialog set={chosen} onClose={() => setEditing(false)} />}
    </>
  );
}
