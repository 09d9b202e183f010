// Which input a property gets: one made for it, or else the one that suits its type.

import { lazy, type ReactNode, Suspense } from 'react';
import { sourceText } from '../../../language/actions/code.ts';
import { syntaxFault } from '../../../language/javascript.ts';
import type { Json, JsonObject } from '../../../language/json/json.ts';
import { listAt, textAt } from '../../json/pointers.ts';
import { TypingError } from '../../json/typed.ts';
import { edgeNoun } from '../../parts/parts.ts';
import { Checkbox, Input, type Option, Select } from '../../ui/fields.tsx';
import { Alerts } from './alerts.tsx';
import { ActionConnection, BaseUrl, OperationChoice, OperationInputs } from './app-controls.tsx';
import type { Binding } from './binding.ts';
import type { FieldsProps } from './fields.tsx';
import { Comparisons, Keys, SaveEntries } from './lists.tsx';
import { PagePreview } from './page-preview.tsx';
import { CredentialSets, MailServer, OneOf, Ports, StepChoice, StepId, Tags, WorkflowChoice } from './references.tsx';
import { JsonField, LineField, useTyping } from './typing.tsx';

export interface ControlProps extends Binding {
  label: string;
  path: string;
  schema: JsonObject;
}

/** A control whose items are forms themselves is handed the form that it is in. */
export type NestingProps = ControlProps & { Form(props: FieldsProps): ReactNode };

interface Choice {
  Control(props: NestingProps): ReactNode;
  label?: string;
  hint?: string;
  labelsItself?: boolean;
  showsProblems?: boolean;
}

const BY_PATH: [RegExp, Choice][] = [
  [/\/nextStep$/, { Control: Keys, showsProblems: true }],
  [/^(.*\/nextStep\/\d+)?\/page$/, { Control: Page }],
  [/\/nextStep\/\d+\/name$/, { Control: Plain, label: 'Key name', hint: '' }],
  [/\/nextStep\/\d+\/id$/, { Control: StepChoice, label: 'Leads to', hint: '' }],
  [
    /\/eval\/\d+\/conditions$/,
    { Control: Comparisons, label: 'Comparisons', hint: 'With none, the condition always holds.' },
  ],
  [/\/failWhen$/, { Control: Comparisons }],
  [/^\/steps\/\d+\/id$/, { Control: StepId }],
  [/\/(onError|ifPast|initialStep)$/, { Control: StepChoice }],
  [/\/(workflow|errorHandler)$/, { Control: WorkflowChoice }],
  [/^\/alerts$/, { Control: Alerts, showsProblems: true }],
  [/^\/alerts\/\d+\/run$/, { Control: WorkflowChoice, label: 'Workflow to start', hint: '' }],
  [/\/ports$/, { Control: Ports }],
  [/\/(actions\/\d+|fetch|stream)\/auth$/, { Control: ActionConnection, label: 'Connection', hint: '' }],
  [/\/actions\/\d+\/use$/, { Control: OperationChoice, label: 'Operation', hint: '' }],
  [/\/actions\/\d+\/with$/, { Control: OperationInputs, hint: '', labelsItself: true, showsProblems: true }],
  [/\/actions\/\d+\/baseUrl$/, { Control: BaseUrl, label: 'Base URL', hint: 'Only for a sandbox or a mock.' }],
  [/\/smtp$/, { Control: MailServer }],
  [
    /\/actions\/\d+\/source$/,
    { Control: Source, hint: 'JavaScript that reads input and returns JSON. Placeholders go in the input.' },
  ],
  [/\/verb$/, { Control: Listed, hint: '' }],
  [/\/stream$/, { Control: PerRow }],
  [/^\/credentials$/, { Control: CredentialSets }],
  [/^\/tags$/, { Control: Tags, hint: 'Separated by commas.' }],
  [/^\/webhook\/encoding$/, { Control: Plain }],
  [/^\/name$/, { Control: WorkflowName }],
  [/\/(name|label|group|code)$/, { Control: Plain }],
  [/\/(text|html)$/, { Control: Paragraph }],
  [/\/description$/, { Control: Note, hint: '' }],
];

/** A `parallel` keeps its branches in the property where other actions keep their keys. */
const FOR_BRANCHES: [RegExp, Choice][] = [
  [/\/nextStep$/, { Control: Keys, label: 'Branches', showsProblems: true }],
  [/\/nextStep\/\d+\/name$/, { Control: Plain, label: 'Branch name', hint: '' }],
];

/** Free values that are more often a structure than a line. */
const STRUCTURES = new Set(['body', 'input', 'with', 'payload']);

/** `part` is the part of the workflow that holds the property. */
export function controlFor(name: string, path: string, schema: JsonObject, part: JsonObject): Choice {
  const choices = edgeNoun(part) === 'branch' ? [...FOR_BRANCHES, ...BY_PATH] : BY_PATH;
  const made = choices.find(([pattern]) => pattern.test(path))?.[1];
  if (made) return made;
  if (name === 'store' && schema.type === 'array')
    return {
      Control: SaveEntries,
      label: 'Values',
      hint: 'They apply in order, all or none. Flags such as split and replace are set in the JSON.',
    };
  if (schema.enum) return { Control: Listed };
  if (schema.type === 'boolean') return { Control: Switch, labelsItself: true };
  if (schema.type === 'string') return { Control: Text };
  return { Control: STRUCTURES.has(name) || hasType(schema, /object|array/) ? Structure : Value };
}

function hasType(schema: JsonObject, type: RegExp): boolean {
  return [schema, listAt(schema.anyOf)[0]].some((one) => type.test(textAt(one, '/type')));
}

function Text({ label, path }: ControlProps): ReactNode {
  return <LineField label={label} path={path} kind="text" />;
}

function Paragraph({ label, path }: ControlProps): ReactNode {
  return <LineField label={label} path={path} kind="text" multiline />;
}

function Value({ label, path, schema }: ControlProps): ReactNode {
  return <LineField label={label} path={path} kind={hasType(schema, /number|integer/) ? 'number' : 'value'} />;
}

/** The server takes no draft without one, so with none it would keep the last letter that was deleted. */
function WorkflowName({ label, path }: ControlProps): ReactNode {
  const { input, notice } = useTyping(path, label, {
    read(text) {
      if (text.trim() === '') throw new TypingError('A workflow needs a name.');
      return text;
    },
    show: textAt,
  });
  return (
    <>
      <Input aria-label={label} value={input.text} onChange={input.onChange} onBlur={input.onBlur} />
      {notice}
    </>
  );
}

function Plain({ label, value, set }: ControlProps): ReactNode {
  return <Input aria-label={label} value={textAt(value)} onChange={(next) => set(next || undefined)} />;
}

function Note({ label, value, set }: ControlProps): ReactNode {
  return (
    <textarea
      className="input"
      rows={2}
      aria-label={label}
      value={textAt(value)}
      onChange={({ target }) => set(target.value || undefined)}
    />
  );
}

function Structure({ label, path, schema, problems }: ControlProps): ReactNode {
  return <JsonField label={label} path={path} schema={schema} problems={problems} />;
}

function Page(props: ControlProps): ReactNode {
  return (
    <>
      <Structure {...props} />
      <PagePreview path={props.path} value={props.value} />
    </>
  );
}

const JavaScriptBox = lazy(async () => ({ default: (await import('../../json/javascript-box.tsx')).JavaScriptBox }));

/** Several lines are saved as a list, which reads well in a file and in a comparison of versions. */
function readSource(text: string): Json {
  const fault = syntaxFault(text);
  if (fault) throw new TypingError(`The code has a syntax error on line ${fault.line}: ${fault.message}`);
  return text.includes('\n') ? text.split('\n') : text;
}

function Source({ label, path }: ControlProps): ReactNode {
  const { input, notice } = useTyping(path, label, { read: readSource, show: sourceText });
  return (
    <>
      <Suspense fallback={<div className="code-input code-source" />}>
        <JavaScriptBox label={label} {...input} />
      </Suspense>
      {notice}
    </>
  );
}

function Listed({ label, path, schema }: ControlProps): ReactNode {
  const options = listAt(schema.enum ?? schema.examples).map((one): Option => [textAt(one), textAt(one)]);
  return <OneOf label={label} path={path} options={options} unset="Default" />;
}

function Switch({ label, path, value, set }: ControlProps): ReactNode {
  const byDefault = path === '/locked';
  return (
    <Checkbox
      label={label}
      checked={Boolean(value ?? byDefault)}
      onChange={(next) => set(next === byDefault ? undefined : next)}
    />
  );
}

const PASSES: Option[] = [
  ['', 'Default for this action'],
  ['true', 'For each row'],
  ['false', 'Once, after the last row'],
];

function PerRow({ label, value, set }: ControlProps): ReactNode {
  const choose = (next: string): void => set(next ? next === 'true' : undefined);
  return <Select aria-label={label} value={textAt(value)} options={PASSES} onChange={choose} />;
}
