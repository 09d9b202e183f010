// What the dialogs of a plain set and of a connection share: the name, the description, and saving.
import { type ReactNode, useState } from 'react';
import type { CredentialSet } from '../../api/shapes.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { call, hasCode, url } from '../api/client.ts';
import { Dialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/fields.tsx';

const EXAMPLE_NAME = 'shop';
const WORDS = {
  set: { noun: 'credential set', name: 'Set name', save: 'Save set' },
  connection: { noun: 'connection', name: 'Connection name', save: 'Save connection' },
};

/** `set` is as it was when the dialog opened, so that nobody's later change is undone. */
async function saveSet(set: CredentialSet | undefined, body: JsonObject): Promise<CredentialSet> {
  if (!set) return call('POST', '/credentials', { body });
  try {
    return await call('PUT', url`/credentials/${set.id}`, { body, headers: { 'if-match': set.etag } });
  } catch (error) {
    if (!hasCode(error, 'precondition_failed')) throw error;
    throw new Error(
      'Someone has changed this set since you opened it, so nothing was saved. Close it and edit it again.',
    );
  }
}

interface SetFrameProps {
  kind: keyof typeof WORDS;
  /** The set to edit. Without it, a new one is made. */
  set: CredentialSet | undefined;
  suggestedName?: string | undefined;
  /** Says how a workflow uses a set of this name. */
  usage(name: string): string;
  /** Gives the rest of what is saved, or throws what is wrong with it. */
  contents(): JsonObject;
  onSaved?: ((name: string) => void) | undefined;
  onClose(): void;
  children: ReactNode;
}

export function SetFrame(props: SetFrameProps): ReactNode {
  const { kind, set, suggestedName, usage, contents, onSaved, onClose, children } = props;
  const words = WORDS[kind];
  const [name, setName] = useState(set?.name ?? suggestedName ?? '');
  const [description, setDescription] = useState(set?.description ?? '');
  async function run(): Promise<void> {
    const saved = await saveSet(set, { name, description, ...contents() });
    onSaved?.(saved.name);
  }
  return (
    <Dialog
      wide
      title={`${set ? 'Edit' : 'New'} ${words.noun}`}
      submit={{ label: words.save, disabled: !name.trim(), run }}
      onClose={onClose}
    >
      <TextField
        label={words.name}
        placeholder={EXAMPLE_NAME}
        hint={usage(name.trim() || EXAMPLE_NAME)}
        value={name}
        onChange={setName}
      />
      <TextField label="Description" value={description} onChange={setDescription} />
      {children}
    </Dialog>
  );
}
