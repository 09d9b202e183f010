// Inputs that name something else: a step, a workflow, a credential set.
import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pointer } from '../../../language/json/pointer.ts';
import { useAllCredentials, useAllWorkflows } from '../../api/queries.ts';
import { listAt, objectAt, setAt, textAt } from '../../json/pointers.ts';
import { TypingError } from '../../json/typed.ts';
import { placeOf, stepOptions, stepsById } from '../../parts/steps.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { Checkbox, Input, type Option, Select } from '../../ui/fields.tsx';
import { useEditor } from '../context.ts';
import { withSetListed } from '../draft/edits.ts';
import { useBinding, useLateEdit } from './binding.ts';
import type { ControlProps } from './controls.tsx';
import { useTyping } from './typing.tsx';

/** `unset` is what to call the choice of none. */
export function OneOf(props: { label: string; path: string; options: Option[]; unset?: string }): ReactNode {
  const { label, path, options, unset = 'Not set' } = props;
  const { value, set } = useBinding(path);
  return (
    <Select
      aria-label={label}
      value={textAt(value)}
      options={[['', unset], ...options]}
      onChange={(next) => set(next || undefined)}
    />
  );
}

export function StepChoice({ label, path }: Pick<ControlProps, 'label' | 'path'>): ReactNode {
  return <OneOf label={label} path={path} options={stepOptions(useEditor().draft)} />;
}

export function WorkflowChoice({ label, path }: ControlProps): ReactNode {
  return <OneOf label={label} path={path} options={(useAllWorkflows() ?? []).map(({ id, name }) => [id, name])} />;
}

/** Applied on Enter or on leaving the field, since all that leads to the step changes with it. */
export function StepId({ label, path }: ControlProps): ReactNode {
  const { session, draft } = useEditor();
  const id = textAt(draft, path);
  const faultIn = (next: string): string | undefined =>
    next === '' ? 'A step needs an id.' : stepsById(draft).has(next) ? 'Another step has this id.' : undefined;
  const { input, fault, notice } = useTyping(path, label, {
    read(text) {
      if (text.trim() === id) return id;
      throw new TypingError(faultIn(text.trim()) ?? 'Press Enter in the field to apply it.');
    },
    show: textAt,
  });
  function apply(): void {
    const value = input.text.trim();
    if (!fault || faultIn(value)) return;
    session.type(path, { label, text: value, value });
    session.endTyping();
  }
  return (
    <>
      <Input
        aria-label={label}
        value={input.text}
        onChange={input.onChange}
        onBlur={() => document.hasFocus() && apply()}
        onKeyDown={(event) => event.key === 'Enter' && apply()}
      />
      {notice}
    </>
  );
}

export function Tags({ label, path }: ControlProps): ReactNode {
  const { input } = useTyping(path, label, {
    read(text) {
      const tags = [...new Set(text.split(',').map((tag) => tag.trim()))].filter(Boolean);
      return tags.length > 0 ? tags : undefined;
    },
    show: (tags) => listAt(tags).join(', '),
  });
  return <Input aria-label={label} value={input.text} onChange={input.onChange} onBlur={input.onBlur} />;
}

export function CredentialSets({ value, set }: ControlProps): ReactNode {
  const sets = useAllCredentials() ?? [];
  const listed = listAt(value).map((one) => textAt(one));
  const unknown = listed.filter((one) => !sets.some(({ id, name }) => one === id || one === name));
  return (
    <>
      {[...sets, ...unknown.map((name) => ({ id: name, name }))].map(({ id, name }) => {
        const others = listed.filter((one) => one !== id && one !== name);
        return (
          <Checkbox
            key={id}
            label={name}
            checked={others.length < listed.length}
            onChange={(on) => set(on ? [...others, name] : others)}
          />
        );
      })}
      {sets.length === 0 && (
        <Link className="link" href="/credentials">
          Add a set to the vault
        </Link>
      )}
    </>
  );
}

/** Gives the function that puts a set's name at `path`. Choosing a set also lets the workflow read it. */
export function useSetChooser(path: string): (name: string) => void {
  const edit = useLateEdit(path);
  const sets = useAllCredentials() ?? [];
  return (name) => {
    const id = sets.find((one) => one.name === name)?.id;
    edit((current, at) => withSetListed(setAt(current, at, name), { id, name }));
  };
}

export function MailServer({ label, path, value }: ControlProps): ReactNode {
  const options = (useAllCredentials() ?? []).map(({ name }): Option => [name, name]);
  return <Select aria-label={label} value={textAt(value)} options={options} onChange={useSetChooser(path)} />;
}

export function AddKeyButton({ path, noun }: { path: string; noun: string }): ReactNode {
  const { draft, addKey } = useEditor();
  const maker = placeOf(draft, path);
  return (
    <div>
      <Button small icon={Plus} onClick={() => maker && addKey(maker)}>
        Add {noun}
      </Button>
    </div>
  );
}

export function Ports({ path, value, set }: ControlProps): ReactNode {
  return (
    <>
      {Object.keys(objectAt(value)).map((name) => (
        <div key={name} className="row">
          <code className="clip port-name">{name}</code>
          <StepChoice label={`Step for ${name}`} path={pointer(path, name)} />
          <IconButton
            icon={X}
            label={`Remove port ${name}`}
            onClick={() => set(setAt(value, pointer('', name), undefined))}
          />
        </div>
      ))}
      <AddKeyButton path={path} noun="port" />
    </>
  );
}
