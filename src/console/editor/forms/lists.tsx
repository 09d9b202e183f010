// Inputs for the lists inside a part: keys, comparisons and saved values.

import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Json, JsonObject } from '../../../language/json/json.ts';
import { useApps } from '../../api/queries.ts';
import { appendAt, listAt, objectAt, parentOf, pointersIn, setAt, textAt } from '../../json/pointers.ts';
import { edgeNoun, OPERATORS } from '../../parts/parts.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { type Option, Select, Switcher } from '../../ui/fields.tsx';
import { useEditor } from '../context.ts';
import { useBinding } from './binding.ts';
import type { ControlProps, NestingProps } from './controls.tsx';
import { AddKeyButton } from './references.tsx';
import { JsonField, LineField } from './typing.tsx';

interface ListFieldProps {
  path: string;
  noun: string;
  children(path: string): ReactNode;
}

export function ListField({ path, noun, children }: ListFieldProps): ReactNode {
  const { session, draft } = useEditor();
  return pointersIn(draft, path).map((item, index) => (
    <fieldset key={session.keyOf(item)} className="item" aria-label={`${noun} ${index + 1}`}>
      <div className="stack tight grow">{children(item)}</div>
      <IconButton
        small
        icon={X}
        label={`Remove ${noun} ${index + 1}`}
        onClick={() => session.edit((current) => setAt(current, item, undefined))}
      />
    </fieldset>
  ));
}

function AddItem({ path, item, children }: { path: string; item: Json; children: string }): ReactNode {
  const { session } = useEditor();
  return (
    <Button small icon={Plus} onClick={() => session.edit((draft) => appendAt(draft, path, item))}>
      {children}
    </Button>
  );
}

export function Keys({ path, schema, Form }: NestingProps): ReactNode {
  const noun = edgeNoun(objectAt(useEditor().draft, parentOf(path)));
  return (
    <>
      <ListField path={path} noun={noun}>
        {(item) => <Form path={item} schema={objectAt(schema.items)} main={['name', 'id']} />}
      </ListField>
      <AddKeyButton path={path} noun={noun} />
    </>
  );
}

const COMBINERS = [
  ['&&', 'All hold'],
  ['||', 'Any holds'],
] as const;

/** The workflow's own shared conditions, then those of apps. */
function useSharedNames(): string[] {
  const ofApps = (useApps().data ?? []).flatMap(({ id, conditions = {} }) =>
    Object.keys(conditions).map((name) => `${id}.${name}`),
  );
  return [...new Set([...Object.keys(objectAt(useEditor().draft.conditions)), ...ofApps])];
}

export function Comparisons({ path }: ControlProps): ReactNode {
  const { draft } = useEditor();
  const combiner = useBinding(`${parentOf(path)}/conditionCombiner`);
  const [shared] = useSharedNames();
  return (
    <>
      <ListField path={path} noun="comparison">
        {(item) => <Comparison path={item} />}
      </ListField>
      <div className="row wrap">
        <AddItem path={path} item={{ value1: '', operator: '==', value2: '' }}>
          Add comparison
        </AddItem>
        {shared && (
          <AddItem path={path} item={{ use: shared }}>
            Use shared
          </AddItem>
        )}
        <span className="grow" />
        {path.endsWith('/conditions') && listAt(draft, path).length > 1 && (
          <Switcher value={combiner.value === '||' ? '||' : '&&'} options={COMBINERS} onChange={combiner.set} />
        )}
      </div>
    </>
  );
}

/** These values can't be left out, so an empty input is empty text. */
function Operand(props: { label: string; hint: string; path: string }): ReactNode {
  return <LineField {...props} kind="value" empty="" />;
}

function Comparison({ path }: { path: string }): ReactNode {
  const shared = useSharedNames();
  const { value, set } = useBinding(path);
  const comparison = objectAt(value);
  const change =
    (name: string) =>
    (next: Json): void =>
      set({ ...comparison, [name]: next });
  if (comparison.use !== undefined) {
    const options = shared.map((name): Option => [name, name]);
    return (
      <Select aria-label="Shared condition" value={textAt(comparison.use)} options={options} onChange={change('use')} />
    );
  }
  const operator = textAt(comparison.operator);
  return (
    <>
      <Operand label="Left value" hint="Type {{ for data" path={`${path}/value1`} />
      <div className="pair">
        <Select
          aria-label="Operator"
          value={operator}
          options={Object.entries(OPERATORS)}
          onChange={change('operator')}
        />
        {!operator.endsWith('tr') && <Operand label="Right value" hint="Value" path={`${path}/value2`} />}
      </div>
    </>
  );
}

const MODES: Option[] = [
  ['', 'Set to'],
  ['push', 'Append'],
  ['spread', 'Append each of'],
  ['increment', 'Increase by'],
  ['remove', 'Remove'],
];

export function SaveEntries({ path }: ControlProps): ReactNode {
  return (
    <>
      <ListField path={path} noun="value">
        {(item) => <SaveEntry path={item} />}
      </ListField>
      <div>
        <AddItem path={path} item={['instance.value', '']}>
          Add value
        </AddItem>
      </div>
    </>
  );
}

function SaveEntry({ path }: { path: string }): ReactNode {
  const { value: entry, set } = useBinding(path);
  const [location = '', value = null] = listAt(entry);
  const flags = objectAt(entry, '/2');
  const mode = MODES.find(([name]) => name && (flags[name] ?? false) !== false)?.[0] ?? '';
  const { push, spread, increment, remove, ...others } = flags;
  const setFlags = (next: JsonObject): void => set([location, value, ...(Object.keys(next).length > 0 ? [next] : [])]);
  // The inputs write to their places in the list, so it must have them.
  if (listAt(entry).length === 0) return <JsonField label="Value" path={path} problems={[]} />;
  return (
    <>
      <LineField label="Location" hint="instance.name" kind="text" empty="" path={`${path}/0`} />
      <div className="pair">
        <Select
          aria-label="How"
          value={mode}
          options={MODES}
          onChange={(next) => setFlags(next ? { ...others, [next]: next === 'increment' ? 1 : true } : others)}
        />

        {mode === 'increment' && <Operand label="Amount" hint="1" path={`${path}/2/increment`} />}
        {mode !== 'increment' && mode !== 'remove' && (
          <Operand label="Value" hint="Type {{ for data" path={`${path}/1`} />
        )}
      </div>
      {Object.keys(others).length > 0 && <p className="hint">With {Object.keys(others).join(', ')}</p>}
    </>
  );
}
