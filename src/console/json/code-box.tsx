import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { Annotation, type ChangeSpec, EditorState, type Extension, Transaction } from '@codemirror/state';
import { EditorView, keymap } from '@codemirror/view';
import { type ReactNode, type RefObject, useEffectEvent, useLayoutEffect, useRef } from 'react';
import { codeTheme, markPlaceholders } from './code-theme.ts';

interface CodeBoxProps {
  label: string;
  text: string;
  onChange(text: string): void;
  onBlur?(): void;
  /** Called once. */
  extensions(): Extension;
  className: string;
  /** The text is no template, so nothing in it is marked as a placeholder. */
  verbatim?: boolean;
  viewRef?: RefObject<EditorView | null>;
}

const fromOutside = Annotation.define<true>();

/** Left to Chrome, typing over coloured text writes a style attribute, which the page's policy reports. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== 'insertText' || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
    return true;
  },
});

/** Leaves alone what is the same at both ends, so that the cursor keeps its place when another editor's change comes. */
function changeBetween(before: string, after: string): ChangeSpec {
  const shortest = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}

/** CodeMirror in a shadow root, where its styles are adopted sheets and not the style element that the page forbids. */
export function CodeBox(props: CodeBoxProps): ReactNode {
  const { label, text, onChange, onBlur, extensions, className, verbatim, viewRef } = props;
  const host = useRef<HTMLDivElement>(null);
  const ownRef = useRef<EditorView>(null);
  const view = viewRef ?? ownRef;
  const changed = useEffectEvent(onChange);
  const left = useEffectEvent(() => onBlur?.());
  const createState = useEffectEvent(() =>
    EditorState.create({
      doc: text,
      extensions: [
        extensions(),
        codeTheme,
        verbatim ? [] : markPlaceholders,
        history(),
        // The page uses Mod-Enter to run a test.
        keymap.of([{ key: 'Mod-Enter', run: () => true }, ...defaultKeymap, ...historyKeymap]),
        typeOverSelection,
        EditorView.domEventObservers({ blur: () => left() }),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((one) => one.annotation(fromOutside))) changed(state.doc.toString());
        }),
      ],
    }),
  );

  useLayoutEffect(() => {
    if (!host.current) return;
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' });
    const created = new EditorView({ state: createState(), parent: root, root });
    view.current = created;
    return () => created.destroy();
  }, [view]);

  useLayoutEffect(() => {
    const current = view.current;
    if (!current || current.state.doc.toString() === text) return;
    current.dispatch({
      changes: changeBetween(current.state.doc.toString(), text),
      annotations: [fromOutside.of(true), Transaction.addToHistory.of(false)],
    });
  }, [view, text]);

  return <div ref={host} className={className} />;
}
