import { type ReactNode, useState } from 'react';
import type { CredentialSet } from '../../api/shapes.ts';
import {
  AUTH_CREDENTIALS,
  type Auth,
  credentialNamesOf,
  isAlwaysSecret,
} from '../../language/definition/schema/connection.ts';
import { readKeyFile } from '../../language/formats/key-file.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { usePublicApi } from '../api/queries.ts';
import { CopyLine } from '../ui/copy.tsx';
import { Field, type Option, SelectField, TextField } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';
import { authOf, labelOf, settingsOf, TYPE_NAMES, textsOf } from './connection-form.ts';
import { type CredentialRow, CredentialRows, credentialsOf, rowsOf, ValueInput } from './credential-rows.tsx';
import { SetFrame } from './set-frame.tsx';

const CLIENT_AUTHS: Option[] = [
  ['', 'Whichever way works'],
  ['basic', 'As basic auth'],
  ['body', 'In the body'],
];

interface ConnectionDialogProps {
  /** The connection to edit. Without it, a new one is made. */
  set?: CredentialSet;
  /** What a new connection begins with, such as the settings that an app suggests. */
  preset?: { name?: string; auth?: Partial<Auth> };
  /** Called before `onClose`. */
  onSaved?(name: string): void;
  onClose(): void;
}

export function ConnectionDialog({ set, preset, onSaved, onClose }: ConnectionDialogProps): ReactNode {
  const publicApi = usePublicApi();
  const first = set?.auth ?? preset?.auth;
  const [type, setType] = useState(first?.type ?? 'bearer');
  const [texts, setTexts] = useState(() => textsOf(first));
  const [typed, setTyped] = useState<Record<string, string>>({});
  const saved = rowsOf(set?.credentials ?? []);
  const [others, setOthers] = useState(() => saved.filter((row) => !credentialNamesOf(type).includes(row.name)));

  const own = credentialNamesOf(type).map((credential, place): CredentialRow => {
    // Some services take their key as the username.
    const sensitive = isAlwaysSecret(type, credential) || credential === 'username';
    const row = saved.find((one) => one.name === credential) ?? { place, name: credential, value: '', sensitive };
    return { ...row, value: typed[credential] ?? row.value };
  });

  function enter(credential: string, value: string): void {
    const file = type === 'jwt' ? readKeyFile(value) : null;
    if (file) setTexts({ ...texts, tokenUrl: file.tokenUrl });
    const values = file ? { issuer: file.issuer, privateKey: file.privateKey, keyId: file.keyId ?? '' } : undefined;
    setTyped({ ...typed, ...(values ?? { [credential]: value }) });
  }

  function contents(): JsonObject {
    const auth = authOf(type, texts);
    const given = own.filter((row) => row.value || row.stored);
    const missing = AUTH_CREDENTIALS[type].needed.find((needed) => !given.some((row) => row.name === needed));
    if (missing) throw new Error(`Fill in "${labelOf(type, missing)}".`);
    return { auth, credentials: credentialsOf([...given, ...others]) };
  }

  return (
    <SetFrame
      kind="connection"
      set={set}
      suggestedName={preset?.name}
      usage={(name) => `A request uses it with "auth": ${JSON.stringify(name)}.`}
      contents={contents}
      onSaved={onSaved}
      onClose={onClose}
    >
      <SelectField
        label="Type"
        value={type}
        options={Object.entries(TYPE_NAMES)}
        onChange={(next) => setType(next as Auth['type'])}
      />
      {own.map((row) => (
        <Field
          key={row.name}
          label={labelOf(type, row.name)}
          hint={row.name === 'privateKey' ? "In PEM, or paste a Google service account's whole key file." : undefined}
        >
          {(id) => (
            <ValueInput
              id={id}
              row={row}
              placeholder={AUTH_CREDENTIALS[type].needed.includes(row.name) ? undefined : 'Optional'}
              onChange={(value) => enter(row.name, value)}
            />
          )}
        </Field>
      ))}
      {settingsOf(type).map(({ name: setting, hint, optional }) => {
        const onChange = (text: string): void => setTexts({ ...texts, [setting]: text });
        const shared = { label: labelOf(type, setting), value: texts[setting] ?? '', onChange };
        return setting === 'clientAuth' ? (
          <SelectField key={setting} {...shared} options={CLIENT_AUTHS} />
        ) : (
          <TextField key={setting} {...shared} hint={hint} placeholder={optional ? 'Optional' : undefined} />
        );
      })}
      {type === 'oauth2_code' && publicApi && (
        <div className="field">
          <span className="label">Redirect URI</span>
          <CopyLine text={`${publicApi}/connections/callback`} what="the redirect URI" />
          <p className="hint">Register it with the service. After saving, press Connect.</p>
        </div>
      )}
      {set?.auth?.type === 'oauth2_code' && set.connection?.state === 'connected' && (
        <Notice tone="blue">
          If you change its client ID, hosts, URLs, scope or fields, you must connect it again.
        </Notice>
      )}
      <CredentialRows label="Other credentials, which workflows can read" rows={others} onChange={setOthers} />
    </SetFrame>
  );
}
