import { type ReactNode, useState } from 'react';
import { stringifyJson } from '../../language/json/json.ts';
import { onKeyChange } from '../api/session.ts';
import { useEditor } from '../editor/context.ts';
import { JsonBox } from '../json/json-box.tsx';
import { objectAt } from '../json/pointers.ts';
import { Switcher } from '../ui/fields.tsx';
import { keepLastTest, lastTestOf } from './last-test.ts';
import { samplePayload } from './sample-payload.ts';
import { linesOf, parametersOf, type TestInput } from './test-call.ts';

/** By workflow. Headers and a query often hold a sender's token, so unlike the payload they are not stored in the browser. */
const untilReload = new Map<string, Omit<TestInput, 'payload'>>();
onKeyChange(() => untilReload.clear());

const TEXTS = {
  headers: {
    label: 'Headers',
    placeholder: 'X-Shop: north',
    hint: 'One on each line. The workflow reads them as {{request.headers.x-shop}}. With a Content-Type other than JSON, the payload is sent as it is typed.',
  },
  query: {
    label: 'Query',
    placeholder: 'order=1042&lang=en',
    hint: 'As in a URL, so a plus is written %2B. The workflow reads it as {{request.query.order}}.',
  },
};

export function useTestInput(): [TestInput, (changes: Partial<TestInput>) => void] {
  const { workflow, draft } = useEditor();
  const [input, setInput] = useState<TestInput>(() => ({
    payload: lastTestOf(workflow.id).payload ?? stringifyJson(samplePayload(draft), 2),
    ...(untilReload.get(workflow.id) ?? { headers: '', query: '' }),
  }));
  function change(changes: Partial<TestInput>): void {
    setInput((current) => ({ ...current, ...changes }));
    if (changes.payload !== undefined) keepLastTest(workflow.id, { payload: changes.payload });
    else untilReload.set(workflow.id, { headers: input.headers, query: input.query, ...changes });
  }
  return [input, change];
}

interface PaneProps {
  input: TestInput;
  onChange(changes: Partial<TestInput>): void;
  /** The button that runs the test. */
  children: ReactNode;
}

export function TestInputPane({ input, onChange, children }: PaneProps): ReactNode {
  const { draft } = useEditor();
  const [shown, setShown] = useState<keyof TestInput>('payload');
  const tabs = [
    ['payload', 'Payload'],
    ['headers', TEXTS.headers.label, linesOf(input.headers).length],
    ['query', TEXTS.query.label, parametersOf(input.query).length],
  ] as const;
  return (
    <div className="pane test-input">
      <header className="bar">
        <Switcher<keyof TestInput> value={shown} options={tabs} onChange={setShown} />
        {children}
      </header>
      {shown === 'payload' ? (
        <JsonBox
          fill
          label="Payload"
          schema={objectAt(draft.payloadSchema)}
          text={input.payload}
          onChange={(payload) => onChange({ payload })}
        />
      ) : (
        <div key={shown} className="scroll padded stack tight">
          <textarea
            className="input mono"
            aria-label={TEXTS[shown].label}
            placeholder={TEXTS[shown].placeholder}
            autoCapitalize="off"
            autoComplete="off"
            spellCheck={false}
            value={input[shown]}
            onChange={({ target }) => onChange({ [shown]: target.value })}
          />
          <p className="hint break">{TEXTS[shown].hint}</p>
        </div>
      )}
    </div>
  );
}
