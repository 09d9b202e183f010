import { autocompletion, closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { javascript } from '@codemirror/lang-javascript';
import { bracketMatching, indentOnInput } from '@codemirror/language';
import { type Diagnostic, linter } from '@codemirror/lint';
import type { Extension } from '@codemirror/state';
import { type EditorView, keymap, lineNumbers } from '@codemirror/view';
import type { ReactNode } from 'react';
import { syntaxFault } from '../../language/javascript.ts';
import { CodeBox } from './code-box.tsx';

interface JavaScriptBoxProps {
  label: string;
  text: string;
  onChange(text: string): void;
  onBlur(): void;
}

function diagnose({ state: { doc } }: EditorView): Diagnostic[] {
  const fault = syntaxFault(doc.toString());
  if (!fault) return [];
  return [{ from: fault.at, to: Math.min(fault.at + 1, doc.length), severity: 'error', message: fault.message }];
}

function extensions(): Extension {
  return [
    javascript(),
    lineNumbers(),
    indentOnInput(),
    bracketMatching(),
    closeBrackets(),
    autocompletion({ icons: false }),
    keymap.of(closeBracketsKeymap),
    linter(diagnose, { delay: 300 }),
  ];
}

export function JavaScriptBox(props: JavaScriptBoxProps): ReactNode {
  return <CodeBox {...props} className="code-input code-source" extensions={extensions} verbatim />;
}
