// The inputs that take text. Each stores all of its text or none of it, and says why when it is none.
import { createContext, type ReactNode, use, useId, useState } from 'react';
import { useStore } from 'zustand';
import { type Json, type JsonObject, stringifyJson } from '../../../language/json/json.ts';
import type { Problem } from '../../../language/validate/validate.ts';
import { JsonBox } from '../../json/json-box.tsx';
import { LineInput } from '../../json/line-input.tsx';
import { NumberHint } from '../../json/number-hint.tsx';
import { same, textAt } from '../../json/pointers.ts';
import { type Fault, parseTyped, readLine, showValue, TypingError } from '../../json/typed.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/states.tsx';
import type { Editing } from '../draft/editing.ts';
import { shownAt } from '../draft/edits.ts';
import { reasonFor, type Typed } from '../draft/unfinished.ts';

/** What the inputs write to: a workflow's draft, or the inputs of an operation that is being tried. */
export const EditingContext = createContext<Editing | null>(null);

export function useEditing(): Editing {
  const editing = use(EditingContext);
  if (!editing) throw new Error('This input has nothing to write to.');
  return editing;
}

interface Format {
  /** Throws a TypingError for text that can't be stored. */
  read(text: string): Json | undefined;
  show(value: Json | undefined): string;
}

interface Typing {
  input: { text: string; onChange(text: string): void; onBlur(): void };
  value: Json | undefined;
  fault: Fault | undefined;
  /** Goes under the input. */
  notice: ReactNode;
}

function readAs({ read }: Format, label: string, text: string): Typed {
  try {
    return { label, text, value: read(text) };
  } catch (error) {
    if (!(error instanceof TypingError)) throw error;
    return { label, text, fault: { message: error.message, line: error.line, column: error.column } };
  }
}

export function useTyping(path: string, label: string, format: Format): Typing {
  const editing = useEditing();
  const { draft, unfinished } = useStore(editing.store);
  // Finished text stays as it was typed for as long as it stands for the value.
  const [typed, setTyped] = useState<Typed>();
  const id = useId();
  const value = shownAt(draft, path);
  const held = unfinished.find((one) => one.path === path);
  const shown = held ?? (typed && !typed.fault && same(typed.value, value) ? typed : undefined);

  function onChange(text: string): void {
    const next = readAs(format, label, text);
    setTyped(next);
    editing.type(path, next, id);
  }

  // Going to another window, as to copy something, does not end the edit.
  const onBlur = (): void => void (document.hasFocus() && editing.endTyping());
  const notice = held && (
    <Notice tone="red">
      <div className="row small">
        <span className="grow">Not applied yet. {reasonFor(held)}</span>
        {/* Pressing it leaves the focus where it is, since leaving an input may apply its text. */}
        <Button small onMouseDown={(event) => event.preventDefault()} onClick={() => editing.discard(held)}>
          Discard
        </Button>
      </div>
    </Notice>
  );
  return { input: { text: shown?.text ?? format.show(value), onChange, onBlur }, value, fault: held?.fault, notice };
}

interface JsonFieldProps {
  label: string;
  path: string;
  /** Says why a value can't be taken. Empty text is undefined. */
  refuse?(next: Json | undefined): string | undefined;
  fill?: boolean;
  schema?: JsonObject;
  problems: Problem[];
}

export function JsonField({ path, refuse, ...box }: JsonFieldProps): ReactNode {
  const { input, fault, notice } = useTyping(path, box.label, {
    read(text) {
      const value = text.trim() === '' ? undefined : parseTyped(text);
      const reason = refuse?.(value);
      if (reason) throw new TypingError(reason);
      return value;
    },
    show: (value) => (value === undefined ? '' : stringifyJson(value, 2)),
  });
  return (
    <>
      <JsonBox {...box} {...input} error={fault} />
      {notice}
    </>
  );
}

interface LineFieldProps {
  label: string;
  path: string;
  hint?: string;
  /** `text` is always a string. `value` may also be a number, a boolean or other JSON, and `number` is meant to be one. */
  kind: 'text' | 'value' | 'number';
  multiline?: boolean;
  /** What an empty input stands for, where the value can't be left out. */
  empty?: '';
}

export function LineField({ path, kind, empty, ...line }: LineFieldProps): ReactNode {
  const { input, value, notice } = useTyping(path, line.label, {
    read: (text) => (text === '' ? empty : kind === 'text' ? text : readLine(text)),
    show: (stored) =>
      stored === undefined || stored === empty ? '' : kind === 'text' ? textAt(stored) : showValue(stored),
  });
  return (
    <>
      <LineInput {...line} {...input} />
      {notice ?? (kind === 'value' && <NumberHint json={stringifyJson(value)} />)}
    </>
  );
}
