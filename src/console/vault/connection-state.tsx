// A connection's state, and the buttons that connect and test it.
import { FlaskConical, Plug } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ConnectionTest, CredentialSet } from '../../api/shapes.ts';
import { useAction } from '../api/action.ts';
import { call, url } from '../api/client.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/fields.tsx';
import { ErrorNotice, Notice } from '../ui/states.tsx';

type Status = NonNullable<CredentialSet['connection']>;

const STATES: Record<Status['state'], [string, Tone]> = {
  ready: ['Ready', 'blue'],
  not_connected: ['Not connected', 'amber'],
  connected: ['Connected', 'green'],
  needs_attention: ['Needs attention', 'red'],
  unknown: ['State unknown', 'grey'],
};

export function StateBadge({ status }: { status: Status }): ReactNode {
  const [label, tone] = STATES[status.state];
  return <Badge tone={tone}>{label}</Badge>;
}

/** Leaves for the consent page, from which the browser comes back to the vault. Only `oauth2_code` has one. */
export function ConnectButton({ set }: { set: CredentialSet }): ReactNode {
  const { run, busy } = useAction();
  if (set.auth?.type !== 'oauth2_code') return null;
  const label = set.connection?.state === 'not_connected' ? 'Connect' : 'Reconnect';
  async function connect(): Promise<void> {
    const answer = await call<{ url: string }>('POST', url`/credentials/${set.id}/connect`);
    location.assign(answer.url);
  }
  return (
    <Button small icon={Plug} busy={busy} aria-label={`${label} ${set.name}`} onClick={() => run(connect)}>
      {label}
    </Button>
  );
}

export function TestDialog({ set, onClose }: { set: CredentialSet; onClose(): void }): ReactNode {
  const [address, setAddress] = useState('');
  const test = useAction<ConnectionTest>({ showsError: true });
  function start(): void {
    const text = address.trim();
    const body = text ? { url: text.includes('://') ? text : `https://${text}` } : undefined;
    test.run(() => call('POST', url`/credentials/${set.id}/test`, { body }));
  }
  return (
    <Dialog title={`Test ${set.name}`} busy={test.busy} onClose={onClose}>
      <TextField
        label="URL to try"
        placeholder={`https://${set.auth?.hosts[0]?.replace('*', 'api')}/…`}
        hint="It gets a GET with the connection. With none, only the credentials and the token endpoint are checked."
        value={address}
        onChange={setAddress}
        onKeyDown={(event) => {
          if (event.key !== 'Enter') return;
          // The dialog would take it as a wish to close.
          event.preventDefault();
          start();
        }}
      />
      <div>
        <Button look="primary" icon={FlaskConical} busy={test.busy} onClick={start}>
          Run test
        </Button>
      </div>
      <div role="status">
        {test.result && (
          <Notice tone={test.result.ok ? 'blue' : 'red'}>
            <strong>{test.result.ok ? 'Passed.' : 'Failed.'}</strong> {test.result.message}
          </Notice>
        )}
      </div>
      <ErrorNotice error={test.error} />
    </Dialog>
  );
}
