import { type ReactNode, useState } from 'react';
import { type Json, stringifyJson } from '../../language/json/json.ts';
import { call, hasCode, url } from '../api/client.ts';
import { JsonBox } from '../json/json-box.tsx';
import { JsonTree } from '../json/json-tree.tsx';
import { parseTyped } from '../json/typed.ts';
import { Dialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/fields.tsx';
import { Section } from '../ui/page.tsx';
import { setQuery } from '../ui/url.ts';

export interface Entry {
  key: string;
  value: Json;
  masked?: boolean;
  updated: string;
  expires: string | null;
  etag: string;
}

export function entryPath(store: string, key: string): string {
  return url`/keystores/${store}/${key}`;
}

function secondsLeft(entry: Entry | undefined): string {
  return entry?.expires ? `${Math.max(1, Math.round((Date.parse(entry.expires) - Date.now()) / 1000))}` : '';
}

async function readIfThere(path: string): Promise<Entry | undefined> {
  try {
    return await call<Entry>('GET', path);
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error;
    return undefined;
  }
}

/**
 * A save is refused if the entry has changed since it was read. The dialog then reads it again: what the person has
 * typed stays, and what they have not touched follows the entry.
 */
export function EntryDialog(props: { store: string; entry?: Entry; onClose(): void }): ReactNode {
  const isEdit = props.entry !== undefined;
  const [seen, setSeen] = useState(props.entry);
  const [store, setStore] = useState(props.store);
  const [key, setKey] = useState(props.entry?.key ?? '');
  const [typedValue, setValue] = useState<string>();
  const [typedExpiry, setExpiry] = useState<string>();
  const known = seen ?? props.entry;
  const value = typedValue ?? (known ? stringifyJson(known.value, 2) : '');

  async function run(): Promise<void> {
    const path = entryPath(store, key);
    // Counted now, so that the time for which the dialog was open is not added to the entry's life.
    const expiresIn = typedExpiry ?? secondsLeft(known);
    try {
      await call('PUT', path, {
        body: {
          value: parseTyped(value),
          masked: known?.masked ?? false,
          expiresIn: expiresIn ? Number(expiresIn) : null,
        },
        headers: seen ? { 'if-match': seen.etag } : { 'if-none-match': '*' },
      });
    } catch (error) {
      if (!isEdit || !hasCode(error, 'precondition_failed')) throw error;
      const current = await readIfThere(path);
      setSeen(current);
      throw new Error(
        current
          ? 'This entry has changed since you opened it, so nothing was saved. Look at its new value, and save again.'
          : 'This entry has been deleted or has expired, so nothing was saved. Save again to bring it back.',
      );
    }
    setQuery({ store });
  }

  return (
    <Dialog
      title={isEdit ? 'Edit entry' : 'New entry'}
      submit={{ label: 'Save entry', disabled: !store || !key || !value.trim(), run }}
      onClose={props.onClose}
    >
      <TextField label="Keystore" readOnly={isEdit} value={store} onChange={setStore} />
      {isEdit ? (
        <div className="field">
          <span className="label">Key</span>
          <code className="break spaced">{key}</code>
        </div>
      ) : (
        <TextField label="Key" value={key} onChange={setKey} />
      )}
      <div className="field tall">
        <span className="label">Value</span>
        <JsonBox label="Value" text={value} onChange={setValue} />
        <p className="hint">
          Any JSON. Text goes in quotes.{known?.masked && ' A ******* that you leave as it is keeps its secret.'}
        </p>
      </div>
      {seen && seen !== props.entry && typedValue !== undefined && (
        <Section title="The value that yours would replace">
          <JsonTree value={seen.value} />
        </Section>
      )}
      <TextField
        label="Expires in"
        type="number"
        min={1}
        hint="Seconds. Leave it empty to keep the entry."
        value={typedExpiry ?? secondsLeft(known)}
        onChange={setExpiry}
      />
    </Dialog>
  );
}
