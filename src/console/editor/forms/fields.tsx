// A form made from a JSON Schema, so that a new property or action gets its inputs and help without work here.

import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { JsonObject } from '../../../language/json/json.ts';
import { isWithin, pointer } from '../../../language/json/pointer.ts';
import { objectAt, textAt } from '../../json/pointers.ts';
import { Messages } from '../../ui/messages.tsx';
import { useEditor } from '../context.ts';
import { holderOf, namesInUse } from '../draft/unfinished.ts';
import { useBinding } from './binding.ts';
import { controlFor } from './controls.tsx';
import { useEditing } from './typing.tsx';

/** Set on the graph or with another field, or kept only for a Yabbr export. */
const NOT_FIELDS = new Set([
  ...['type', 'steps', 'eval', 'actions', 'fetch', 'forEach', 'conditionCombiner'],
  ...['$schema', 'created', 'lastUpdated', 'workflowId', 'authHeaders'],
]);

const LABELS = new Map(
  Object.entries({
    verb: 'Method',
    url: 'URL',
    nextStep: 'Keys',
    op: 'Operation',
    smtp: 'Mail server',
    html: 'HTML',
    stream: 'Run for each row',
    timezone: 'Time zone',
    initialStep: 'First step',
    onUndefined: 'If a placeholder is undefined',
    permitUndefinedExecution: 'Run with undefined placeholders',
  }),
);

function labelOf(name: string): string {
  return (
    LABELS.get(name) ??
    name.charAt(0).toUpperCase() + name.slice(1).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
  );
}

export interface FieldsProps {
  path: string;
  schema: JsonObject;
  /** Shown first, set or not. The others that are not set fold away. */
  main: string[];
  omit?: string[];
}

export function Fields({ path, schema, main, omit = [] }: FieldsProps): ReactNode {
  const { problems } = useBinding(path);
  const editing = useEditing();
  const [more, setMore] = useState(false);
  // Fixed as the form opens, so that a field doesn't jump when it is filled in or emptied.
  const [wereSet] = useState(() => namesInUse(editing.state, path));
  const properties = objectAt(schema.properties);
  const names = Object.keys(properties).filter((name) => !NOT_FIELDS.has(name) && !omit.includes(name));
  const first = [...new Set([...main, ...wereSet])].filter((name) => names.includes(name));
  const rest = names.filter((name) => !first.includes(name));
  const shown = more ? [...first, ...rest] : first;
  const unplaced = problems.filter(
    (one) =>
      !/^\/(steps|eval|actions|fetch|stream|forEach)\//.test(one.path) &&
      !shown.some((name) => isWithin(one.path, pointer('', name))),
  );
  const field = (name: string): ReactNode => (
    <Field key={name} name={name} path={pointer(path, name)} schema={objectAt(properties[name])} />
  );
  return (
    <>
      <Messages problems={unplaced} />
      {first.map(field)}
      {rest.length > 0 && (
        <button type="button" className="row more" aria-expanded={more} onClick={() => setMore(!more)}>
          {more ? <ChevronDown /> : <ChevronRight />} More settings
        </button>
      )}
      {more && rest.map(field)}
    </>
  );
}

function Field({ name, path, schema }: { name: string; path: string; schema: JsonObject }): ReactNode {
  const { draft } = useEditor();
  const binding = useBinding(path);
  const {
    Control,
    label = labelOf(name),
    hint = textAt(schema.description),
    labelsItself,
    showsProblems,
  } = controlFor(name, path, schema, objectAt(draft, holderOf(path)));
  return (
    <div className="field">
      {!labelsItself && <span className="label">{label}</span>}
      <Control {...binding} label={label} path={path} schema={schema} Form={Fields} />
      {!showsProblems && <Messages problems={binding.problems} />}
      {hint && <p className="hint">{hint.replaceAll('`', '')}</p>}
    </div>
  );
}
