import { autocompletion } from '@codemirror/autocomplete';
import { keymap, placeholder } from '@codemirror/view';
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
        multiline ? [] : keymap.of([{ key: 'Enter', run: () => true }]),
      ]}
    />
  );
}
