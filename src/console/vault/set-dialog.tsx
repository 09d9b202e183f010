import { type ReactNode, useState } from 'react';
import type { CredentialSet } from '../../api/shapes.ts';
import { pathTo } from '../../language/template/paths.ts';
import { type CredentialRow, CredentialRows, credentialsOf, rowsOf } from './credential-rows.tsx';
import { SetFrame } from './set-frame.tsx';

const BLANK: CredentialRow = { place: 0, name: '', value: '', sensitive: true };

export function SetDialog({ set, onClose }: { set: CredentialSet | undefined; onClose(): void }): ReactNode {
  const [rows, setRows] = useState(() => (set ? rowsOf(set.credentials) : [BLANK]));
  const first = rows[0]?.name.trim() || 'token';
  return (
    <SetFrame
      kind="set"
      set={set}
      usage={(name) => `Workflows read it as {{${pathTo('CREDENTIAL', name, first)}}}.`}
      contents={() => ({ credentials: credentialsOf(rows) })}
      onClose={onClose}
    >
      <CredentialRows label="Credentials" rows={rows} onChange={setRows} />
    </SetFrame>
  );
}
