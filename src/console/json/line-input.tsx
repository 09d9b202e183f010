import { autocompletion } from '@codemirror/autocomplete';
import { EditorView, keymap, placeholder } from '@codemirror/view';
import { type ReactNode, use } from 'react';
import { CodeBox } from './code-box.tsx';
import { completePlaceholders, Suggestions } from './placeholder-completion.ts';

interface LineInputProps {
  label: string;
  hint?: string;
  multiline?: boolean;
  text: string;
  onChange(text: string): void;
  onBlur(): void;
}

const ONE_LINE = [
  keymap.of([{ key: 'Enter', run: () => true }]),
  // A cell that is copied from a spreadsheet, or a line from a terminal, ends in a line break that is no part of it.
  EditorView.clipboardInputFilter.of((text) => text.replace(/^[\r\n]+|(?<![\r\n])[\r\n]+$/g, '')),
];

/** A form's input that marks and completes placeholders. */
export function LineInput({ hint = '', multiline, ...box }: LineInputProps): ReactNode {
  const suggest = use(Suggestions);
  return (
    <CodeBox
      {...box}
      className="code-input"
      extensions={() => [
        autocompletion({ override: [completePlaceholders(suggest)], icons: false }),
        placeholder(hint),
        multiline ? [] : ONE_LINE,
      ]}
    />
  );
}
