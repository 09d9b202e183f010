import { autocompletion, closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { bracketMatching, indentOnInput } from '@codemirror/language';
import { type Diagnostic, setDiagnostics } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import type { EditorState, Extension } from '@codemirror/state';
import { type EditorView, keymap, lineNumbers } from '@codemirror/view';
import { json5 } from 'codemirror-json5';
import { type ReactNode, use, useEffect, useRef } from 'react';
import type { JsonObject } from '../../language/json/json.ts';
import type { Problem } from '../../language/validate/validate.ts';
import { CodeBox } from './code-box.tsx';
import { NumberHint } from './number-hint.tsx';
import { completePlaceholders, type Suggestion, Suggestions } from './placeholder-completion.ts';
import { locate, schemaHelp } from './schema-help.ts';
import type { Fault } from './typed.ts';

interface JsonBoxProps {
  label: string;
  text: string;
  onChange(text: string): void;
  onBlur?(): void;
  /** Takes all the room there is, with line numbers. Otherwise it is one input of a form. */
  fill?: boolean;
  schema?: JsonObject;
  error?: Fault | null;
  /** Their paths start at this text's value. */
  problems?: Problem[];
}

function jsonExtensions(suggest: () => Suggestion[], schema: JsonObject | undefined): Extension {
  const help = schema && schemaHelp(schema);
  return [
    json5(),
    lineNumbers(),
    indentOnInput(),
    bracketMatching(),
    closeBrackets(),
    autocompletion({ override: [completePlaceholders(suggest, help?.complete)], icons: false }),
    keymap.of([...closeBracketsKeymap, ...searchKeymap]),
    help?.hover ?? [],
  ];
}

function diagnose(state: EditorState, error: Fault | null | undefined, problems: Problem[]): Diagnostic[] {
  if (error) {
    const line = state.doc.line(Math.min(error.line, state.doc.lines));
    const from = Math.min(line.from + Math.max(error.column - 1, 0), line.to);
    return [{ from, to: Math.min(from + 1, line.to), severity: 'error', message: error.message }];
  }
  if (problems.length === 0) return [];
  const places = locate(
    state,
    problems.map(({ path }) => path),
  );
  return problems.map(({ severity, message }, index) => ({ from: 0, to: 0, ...places[index], severity, message }));
}

export function JsonBox({ label, text, onChange, onBlur, fill, schema, error, problems }: JsonBoxProps): ReactNode {
  const suggest = use(Suggestions);
  const viewRef = useRef<EditorView>(null);
  useEffect(() => {
    const view = viewRef.current;
    view?.dispatch(setDiagnostics(view.state, diagnose(view.state, error, problems ?? [])));
  }, [error, problems]);
  return (
    <>
      <CodeBox
        onBlur={onBlur}
        className={fill ? 'code-fill' : 'code-input'}
        label={label}
        text={text}
        onChange={onChange}
        viewRef={viewRef}
        extensions={() => jsonExtensions(suggest, schema)}
      />
      {!error && <NumberHint json={text} />}
    </>
  );
}
