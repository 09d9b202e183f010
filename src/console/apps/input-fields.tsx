// The form of an operation, made from its `input`.
import { ChevronDown, ChevronRight, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useStore } from 'zustand';
import type { Problem } from '../../api/shapes.ts';
import { inputNames } from '../../language/apps/check-use.ts';
import { propertiesOf, requiredBy, resolved, typesOf } from '../../language/apps/input.ts';
import { isObject, type Json, type JsonObject, toText, walk } from '../../language/json/json.ts';
import { pointer } from '../../language/json/pointer.ts';
import { namesInUse } from '../editor/draft/unfinished.ts';
import { problemsUnder } from '../editor/forms/binding.ts';
import { JsonField, LineField, useEditing } from '../editor/forms/typing.tsx';
import { listAt, objectAt, same, setAt, textAt, valueAt } from '../json/pointers.ts';
import { IconButton } from '../ui/button.tsx';
import { type Option, Select } from '../ui/fields.tsx';
import { Messages } from '../ui/messages.tsx';
import { type Offered, spoken } from './operations.ts';

/** Past this many fields, the optional ones that are not set fold away. */
const SHOWN_AT_FIRST = 4;
const PARAGRAPHS = /text|html|body|content|message|prompt|system|description/i;
const OTHER = 'other';

interface InputProps {
  /** Where the value is, in what is being edited. */
  path: string;
  /** Their paths start at the value. */
  problems: Problem[];
}

interface OneInputProps extends InputProps {
  name: string;
  label: string;
  schema: JsonObject;
  value: Json | undefined;
  onChange(next: Json | undefined): void;
}

/** A few values to choose from. Anything else, such as a placeholder, can be typed instead. */
function Choice({ label, path, schema, value, onChange, values }: OneInputProps & { values: Json[] }): ReactNode {
  const { state } = useEditing();
  const [wantsOther, setWantsOther] = useState(false);
  const chosen = values.findIndex((one) => same(one, value));
  const isOther =
    wantsOther || state.unfinished.some((one) => one.path === path) || (value !== undefined && chosen < 0);
  const say = (one: Json): string => (typeof one === 'boolean' ? (one ? 'Yes' : 'No') : toText(one));
  const options: Option[] = [
    ['', schema.default === undefined ? 'Not set' : `Default (${say(schema.default)})`],
    ...values.map((one, at): Option => [String(at), say(one)]),
    [OTHER, 'From a placeholder…'],
  ];
  function choose(next: string): void {
    setWantsOther(next === OTHER);
    onChange(next === '' || next === OTHER ? undefined : values[Number(next)]);
  }
  return (
    <>
      <Select
        aria-label={label}
        value={isOther ? OTHER : chosen < 0 ? '' : String(chosen)}
        options={options}
        onChange={choose}
      />
      {isOther && <LineField label={`Placeholder for ${label}`} kind="value" hint="Type {{ for data" path={path} />}
    </>
  );
}

function Control(props: OneInputProps): ReactNode {
  const { name, label, path, schema, problems } = props;
  const types = typesOf(schema).filter((type) => type !== 'null');
  const isAll = (...allowed: string[]): boolean =>
    types.length > 0 && types.every((type) => allowed.includes(textAt(type)));
  if (Array.isArray(schema.enum)) return <Choice {...props} values={schema.enum} />;
  if (isAll('boolean')) return <Choice {...props} values={[true, false]} />;
  if (isAll('object', 'array')) return <JsonField label={label} path={path} problems={problems} />;
  const example = schema.default ?? listAt(schema.examples)[0];
  return (
    <LineField
      label={label}
      hint={example === undefined ? '' : toText(example)}
      kind={isAll('string') ? 'text' : isAll('number', 'integer') ? 'number' : 'value'}
      multiline={PARAGRAPHS.test(name)}
      path={path}
    />
  );
}

export function InputFields({ offered, path, problems }: InputProps & { offered: Offered }): ReactNode {
  const editing = useEditing();
  const state = useStore(editing.store);
  const value = valueAt(state.draft, path);
  const root = offered.operation.input ?? {};
  const schema = resolved(root, root);
  const [properties, required, given] = [propertiesOf(schema), requiredBy(schema), objectAt(value)];
  const closed = inputNames(offered);
  const names = closed ?? Object.keys(properties);
  const [more, setMore] = useState(false);
  // Fixed as the form opens, so that a field doesn't fold away when it is emptied.
  const [wereSet] = useState(() => namesInUse(state, path));
  if ((value !== undefined && !isObject(value)) || (!closed && names.length === 0)) {
    return (
      <div className="field">
        <span className="label">Inputs</span>
        <JsonField label="Inputs" path={path} problems={problems} />
        <Messages problems={problems} />
      </div>
    );
  }
  const ordered = [
    ...names.filter((name) => required.includes(name)),
    ...names.filter((name) => !required.includes(name)),
  ];
  const first = ordered.filter((name, at) => at < SHOWN_AT_FIRST || required.includes(name) || wereSet.includes(name));
  const rest = ordered.filter((name) => !first.includes(name));
  const strangers = [...new Set([...(closed ? [] : wereSet), ...Object.keys(given)])].filter(
    (name) => !names.includes(name),
  );

  function field(name: string): ReactNode {
    const at = pointer('', name);
    const about = resolved(walk(properties, [name]), root);
    const label = textAt(about.title) || spoken(name);
    const set = (next: Json | undefined): void =>
      editing.edit((draft) => setAt(draft, path, setAt(given, at, next)), path + at);
    const own = problemsUnder(problems, at);
    return (
      <div key={name} className="field">
        <div className="row">
          <span className="label grow break">{label}</span>
          {required.includes(name) && about.default === undefined && <span className="hint">Required</span>}
          {closed && !closed.includes(name) && (
            <IconButton small icon={X} label={`Remove ${label}`} onClick={() => set(undefined)} />
          )}
        </div>
        <Control
          name={name}
          label={label}
          schema={about}
          value={walk(given, [name])}
          onChange={set}
          problems={own}
          path={path + at}
        />
        <Messages problems={own} />
        {about.description && <p className="hint break">{textAt(about.description).replaceAll('`', '')}</p>}
      </div>
    );
  }

  return (
    <div className="stack">
      <Messages problems={problems.filter(({ path }) => path === '')} />
      {[...first, ...strangers].map(field)}
      {rest.length > 0 && (
        <button type="button" className="row more" aria-expanded={more} onClick={() => setMore(!more)}>
          {more ? <ChevronDown /> : <ChevronRight />} More inputs
        </button>
      )}
      {more && rest.map(field)}
    </div>
  );
}
