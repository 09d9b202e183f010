// The server gives a new key's text once. It is kept here, outside any page, so that neither leaving the page while the
// key is made nor closing its dialog by mistake loses it. It is never stored, and goes when the tab is reloaded.
import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { NewApiKey } from '../../api/shapes.ts';
import { forgetAtSignOut } from '../api/session.ts';
import { Button } from '../ui/button.tsx';
import { CopyLine } from '../ui/copy.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/states.tsx';

const useMadeKeys = create<{ made: NewApiKey[]; shown: NewApiKey | null }>(() => ({ made: [], shown: null }));
forgetAtSignOut(useMadeKeys);

export function showMadeKey(key: NewApiKey): void {
  useMadeKeys.setState(({ made }) => ({ made: [...made, key], shown: key }));
}

/** Nothing, for a key that was not made in this tab. */
export function ShowKeyButton({ id }: { id: string }): ReactNode {
  const key = useMadeKeys(({ made }) => made.find((one) => one.id === id));
  return (
    key && (
      <Button small aria-label={`Show key ${key.name}`} onClick={() => useMadeKeys.setState({ shown: key })}>
        Show key
      </Button>
    )
  );
}

export function MadeKeyDialog(): ReactNode {
  const shown = useMadeKeys((state) => state.shown);
  return (
    shown && (
      <Dialog title={`The key for ${shown.name}`} onClose={() => useMadeKeys.setState({ shown: null })}>
        <CopyLine text={shown.key} what="key" />
        <Notice tone="amber">Copy it now. Once you reload or close this tab, it can't be shown again.</Notice>
      </Dialog>
    )
  );
}
