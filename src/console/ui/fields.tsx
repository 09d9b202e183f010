import { Search } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId } from 'react';

type InputProps = Omit<ComponentProps<'input'>, 'onChange'> & { onChange(value: string): void };

export function Input({ onChange, ...rest }: InputProps): ReactNode {
  return (
    <input
      className="input"
      autoComplete="off"
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

export type Option = readonly [value: string, label: string];

interface SelectProps extends Omit<ComponentProps<'select'>, 'onChange'> {
  value: string;
  options: readonly Option[];
  onChange(value: string): void;
}

/** A value that is none of the options is shown as it is, never as another. */
export function Select({ value, options, onChange, ...rest }: SelectProps): ReactNode {
  const all: readonly Option[] = options.some(([known]) => known === value) ? options : [[value, value], ...options];
  return (
    <select className="input" value={value} onChange={(event) => onChange(event.target.value)} {...rest}>
      {all.map(([option, label]) => (
        <option key={option} value={option}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Field(props: { label: string; hint?: string; children(id: string): ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label className="label" htmlFor={id}>
        {props.label}
      </label>
      {props.children(id)}
      {props.hint && <p className="hint break">{props.hint}</p>}
    </div>
  );
}

export function TextField({ label, hint, ...rest }: InputProps & { label: string; hint?: string }): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(id) => <Input id={id} {...rest} />}
    </Field>
  );
}

export function SelectField({ label, hint, ...rest }: SelectProps & { label: string; hint?: string }): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(id) => <Select id={id} {...rest} />}
    </Field>
  );
}

export function Checkbox(props: { label: string; checked: boolean; onChange(checked: boolean): void }): ReactNode {
  return (
    <label className="row">
      <input type="checkbox" checked={props.checked} onChange={(event) => props.onChange(event.target.checked)} />
      <span className="break">{props.label}</span>
    </label>
  );
}

export function SearchBox({ label, ...rest }: InputProps & { label: string }): ReactNode {
  return (
    <div className="search">
      <Search />
      <Input type="search" aria-label={label} placeholder={label} {...rest} />
    </div>
  );
}

interface SwitcherProps<Value extends string> {
  value: Value;
  options: readonly (readonly [Value, string, number?])[];
  onChange(value: Value): void;
}

export function Switcher<Value extends string>({ value, options, onChange }: SwitcherProps<Value>): ReactNode {
  return (
    <div className="tabs">
      {options.map(([option, label, count]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {label}
          {count ? <small>{count}</small> : null}
        </button>
      ))}
    </div>
  );
}
