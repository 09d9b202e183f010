import { Plus, Send } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useStore } from 'zustand';
import type { Tried } from '../../api/shapes.ts';
import type { Json } from '../../language/json/json.ts';
import { useAction } from '../api/action.ts';
import { call, url } from '../api/client.ts';
import { useAllCredentials } from '../api/queries.ts';
import { Editing } from '../editor/draft/editing.ts';
import { EditingContext } from '../editor/forms/typing.tsx';
import { JsonTree } from '../json/json-tree.tsx';
import { Button } from '../ui/button.tsx';
import { type Option, SelectField, TextField } from '../ui/fields.tsx';
import { ErrorNotice, Notice } from '../ui/states.tsx';
import { ConnectionDialog } from '../vault/connection-dialog.tsx';
import { InputFields } from './input-fields.tsx';
import { type Offered, presetFor, soleConnection } from './operations.ts';

function Outcome({ tried: { ok, message, code: _code, ...shown } }: { tried: Tried }): ReactNode {
  return (
    <section className="stack tight" aria-label="Outcome" role="status">
      <Notice tone={ok ? 'blue' : 'red'}>{message}</Notice>
      {shown.request && <JsonTree value={shown as Json} open={2} />}
    </section>
  );
}

export function TryOperation({ offered }: { offered: Offered }): ReactNode {
  const { app, name } = offered;
  const loaded = useAllCredentials();
  const sets = loaded ?? [];
  const [editing] = useState(() => new Editing({ with: {} }, {}));
  const { draft, unfinished } = useStore(editing.store);
  const [chosen, choose] = useState<string>();
  const [baseUrl, setBaseUrl] = useState('');
  const [making, setMaking] = useState(false);
  const auth = chosen ?? soleConnection(app, sets)?.name ?? '';
  const body = { with: draft.with ?? {}, ...(auth && { auth }), ...(baseUrl.trim() && { baseUrl: baseUrl.trim() }) };
  const trial = useAction<Tried>({ showsError: true });
  const send = (): void => trial.run(() => call('POST', url`/apps/${app.id}/operations/${name}/try`, { body }));
  const options = sets.filter((set) => set.auth).map((set): Option => [set.name, set.name]);
  return (
    <div className="stack app-trial">
      <EditingContext value={editing}>
        <InputFields offered={offered} path="/with" problems={[]} />
      </EditingContext>
      <TextField
        label="Base URL"
        placeholder={app.baseUrl}
        hint="Only for a sandbox or a mock."
        value={baseUrl}
        onChange={setBaseUrl}
      />
      <SelectField label="Connection" value={auth} options={[['', 'None'], ...options]} onChange={choose} />
      <div className="row wrap">
        <Button small icon={Plus} onClick={() => setMaking(true)}>
          New connection
        </Button>
        <span className="grow" />
        <Button look="primary" icon={Send} disabled={!loaded || unfinished.length > 0} busy={trial.busy} onClick={send}>
          Send
        </Button>
      </div>
      <p className="hint">Send makes a real request, once.</p>
      <ErrorNotice error={trial.error} />
      {trial.result && <Outcome tried={trial.result} />}
      {making && (
        <ConnectionDialog preset={presetFor(app, baseUrl, sets)} onSaved={choose} onClose={() => setMaking(false)} />
      )}
    </div>
  );
}
