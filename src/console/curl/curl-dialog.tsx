// Nothing of a pasted command reaches the draft before its secrets have gone to the vault, or the person has declined.

import { type ReactNode, useMemo, useState } from 'react';
import { caught, Failure } from '../../language/failure.ts';
import type { Json } from '../../language/json/json.ts';
import { call } from '../api/client.ts';
import { useAllCredentials } from '../api/queries.ts';
import { useEditor } from '../editor/context.ts';
import { withSetListed } from '../editor/draft/edits.ts';
import { useLateEdit } from '../editor/forms/binding.ts';
import { objectAt, setAt } from '../json/pointers.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Checkbox, Field, TextField } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';
import { type CurlCommand, readCommand } from './command.ts';
import { fill, type PastedRequest, type PastedSecret, requestOf } from './request.ts';

type Reading = PastedRequest & Pick<CurlCommand, 'notes' | 'variables'>;

const PLACES = { url: 'The', login: 'The login', headers: 'The header', params: 'The query value', body: 'The field' };

function read(text: string): Reading | Failure | undefined {
  if (text.trim() === '') return undefined;
  try {
    const command = readCommand(text);
    return { ...requestOf(command), notes: command.notes, variables: command.variables };
  } catch (error) {
    return caught(error);
  }
}

function labelOf({ place, name }: PastedSecret): string {
  return `${PLACES[place]} ${name}`;
}

function freeName(host: string, taken: string[]): string {
  const base = host.replace(/^(?:api|www)\.|:\d+$/g, '').replace(/\W+/g, '-');
  let name = base;
  for (let count = 2; taken.includes(name); count++) name = `${base}-${count}`;
  return name;
}

interface Props {
  path: string;
  pasted: string;
  onFilled(): void;
  onClose(): void;
}

export function CurlDialog({ path, pasted, onFilled, onClose }: Props): ReactNode {
  const { draft } = useEditor();
  const edit = useLateEdit(path);
  const [text, setText] = useState(pasted);
  const [toVault, setToVault] = useState(true);
  const [typedName, setTypedName] = useState<string>();
  const [typed, setTyped] = useState<Record<string, string>>({});
  const result = useMemo(() => read(text), [text]);
  const reading = result instanceof Failure ? undefined : result;
  const taken = (useAllCredentials() ?? []).map(({ name }) => name);
  const name = typedName ?? freeName(reading?.host ?? '', taken);
  const isUnknown = ({ value }: PastedSecret): boolean =>
    reading?.variables.some((one) => value.includes(one)) ?? false;

  async function save({ secrets, ...rest }: Reading): Promise<void> {
    const moves = toVault && secrets.length > 0;
    if (moves && !/^[\w-]+$/.test(name)) throw new Error('Name the set with letters, digits, - and _.');
    const known = secrets.map((one) =>
      moves && isUnknown(one) ? { ...one, value: typed[labelOf(one)]?.trim() ?? '' } : one,
    );
    const empty = moves && known.find(({ value }) => value === '');
    if (empty) throw new Error(`Fill in "${labelOf(empty)}".`);
    const filled = (current: Json, at: string): ReturnType<typeof fill> =>
      fill(
        { ...rest, secrets: known },
        { request: objectAt(current, at), store: objectAt(current, '/store') },
        moves ? name : undefined,
      );
    const { set } = filled(draft, path);
    if (set) await call('POST', '/credentials', { body: set as unknown as Json });
    edit((current, at) => {
      const { request, store } = filled(current, at);
      const next = { ...setAt(current, at, request), ...(Object.keys(store).length > 0 && { store }) };
      return set ? withSetListed(next, { id: undefined, name }) : next;
    });
    onFilled();
  }

  return (
    <Dialog
      title="Paste a curl command"
      wide
      submit={{ label: 'Fill the request', disabled: !reading, run: () => reading && save(reading) }}
      onClose={onClose}
    >
      <Field label="Command" hint="It replaces this request's method, URL, headers, body and authentication.">
        {(id) => (
          <textarea
            id={id}
            className="input"
            rows={6}
            spellCheck={false}
            value={text}
            onChange={({ target }) => setText(target.value)}
          />
        )}
      </Field>
      {result instanceof Failure && <Notice tone="red">{result.message}</Notice>}
      {reading && <p className="break">{`${reading.request.verb} ${reading.request.url}`}</p>}
      {[...new Set(reading?.notes)].map((note) => (
        <Notice key={note} tone="amber">
          {note}
        </Notice>
      ))}
      {reading && reading.secrets.length > 0 && (
        <>
          <Checkbox label="Move its secrets to the vault" checked={toVault} onChange={setToVault} />
          <p className="hint break">
            {reading.secrets.map(labelOf).join('. ')}.{' '}
            {!toVault && 'Anyone who can read the workflow will be able to read these.'}
          </p>
          {toVault && <TextField label="Name in the vault" value={name} onChange={setTypedName} />}
          {toVault &&
            reading.secrets
              .filter(isUnknown)
              .map((secret) => (
                <TextField
                  key={labelOf(secret)}
                  type="password"
                  autoComplete="off"
                  label={labelOf(secret)}
                  hint={`What is to stand for ${secret.value}`}
                  value={typed[labelOf(secret)] ?? ''}
                  onChange={(value) => setTyped({ ...typed, [labelOf(secret)]: value })}
                />
              ))}
        </>
      )}
    </Dialog>
  );
}
