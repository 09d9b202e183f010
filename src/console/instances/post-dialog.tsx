import { Fragment, type ReactNode, useState } from 'react';
import type { KeyView } from '../../api/shapes.ts';
import { type Json, stringifyJson } from '../../language/json/json.ts';
import { isTicked } from '../../language/pages/answer.ts';
import { ACTION, type PageChoice, type PageField } from '../../language/pages/page.ts';
import { failureOf, send, url } from '../api/client.ts';
import { JsonBox } from '../json/json-box.tsx';
import { parseTyped, readValue } from '../json/typed.ts';
import { Dialog } from '../ui/dialog.tsx';
import type { Reply } from './reply.tsx';

interface Asked {
  name: string;
  /** What the payload begins with. */
  value: Json;
  about: string;
}

const TYPES: Record<PageField['type'], string> = {
  text: 'text',
  longText: 'text',
  number: 'a number',
  email: 'an email address',
  date: 'a date, as "2030-12-31"',
  checkbox: 'true or false',
  choice: 'one of its options',
  file: "a file, which can only be sent from the key's page",
};

function oneOf(choices: PageChoice[]): string {
  return choices.map(({ value }) => stringifyJson(value)).join(' or ');
}

function askedByField({ name, type, required, options, value }: PageField): Asked {
  const blank = type === 'number' || type === 'file' ? null : '';
  return {
    name,
    value: type === 'checkbox' ? isTicked(value) : (value ?? blank),
    about: `${options?.length ? oneOf(options) : TYPES[type]}${required ? ', required' : ''}`,
  };
}

/** Of several buttons none is chosen, so that a hasty post approves nothing. */
function askedBy({ fields = [], buttons = [] }: KeyView): Asked[] {
  const [first] = buttons;
  const action = first && { name: ACTION, value: buttons.length === 1 ? first.value : '', about: oneOf(buttons) };
  return [...fields.map(askedByField), ...(action ? [action] : [])];
}

export function PostDialog(props: { target: KeyView; onReply(reply: Reply): void; onClose(): void }): ReactNode {
  const { target, onReply, onClose } = props;
  const asked = askedBy(target);
  const [payload, setPayload] = useState(() =>
    stringifyJson(Object.fromEntries(asked.map(({ name, value }) => [name, value])), 2),
  );
  async function run(): Promise<void> {
    const body = parseTyped(payload.trim() || '{}');
    const response = await send('POST', url`/execute/${target.key}`, { body, headers: { prefer: 'wait=8' } });
    // The workflow's reply may have any status, and names its instance. A redirect has the status 0 and hides its headers.
    if (response.status >= 400 && !response.headers.has('workflow-instance')) throw await failureOf(response);
    onReply({ title: `Reply to ${target.name}`, status: response.status, body: readValue(await response.text()) });
  }
  return (
    <Dialog title={`Post the key ${target.name}`} submit={{ label: 'Post key', run }} onClose={onClose}>
      <div className="field tall">
        <span className="label">Payload</span>
        <JsonBox label="Key payload" text={payload} onChange={setPayload} />
        <p className="hint">The instance goes on with this as its payload. A key works once.</p>
      </div>
      {asked.length > 0 && (
        <dl className="facts small break">
          {asked.map(({ name, about }) => (
            <Fragment key={name}>
              <dt className="mono">{name}</dt>
              <dd>{about}</dd>
            </Fragment>
          ))}
        </dl>
      )}
    </Dialog>
  );
}
