import { Play, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { InstanceView, TestResult } from '../../api/shapes.ts';
import { useAction } from '../api/action.ts';
import { call, hasCode } from '../api/client.ts';
import { openPanel, select, useEditor } from '../editor/context.ts';
import { InstanceFailure, StreamProgress } from '../instances/condition.tsx';
import { Keys } from '../instances/keys.tsx';
import { ReplyView } from '../instances/reply.tsx';
import { InstanceStatus, instanceLink } from '../instances/status.tsx';
import { useInstance } from '../instances/use-instance.ts';
import { JsonTree } from '../json/json-tree.tsx';
import { objectAt } from '../json/pointers.ts';
import { Log } from '../logs/log.tsx';
import { MocksNotice } from '../mocks/mocks-notice.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { useWindowEvent } from '../ui/events.ts';
import { Section } from '../ui/page.tsx';
import { Splitter } from '../ui/splitter.tsx';
import { ErrorNotice } from '../ui/states.tsx';
import { setQuery } from '../ui/url.ts';
import { keepLastTest, useTestInstanceId } from './last-test.ts';
import { testCallOf } from './test-call.ts';
import { TestInputPane, useTestInput } from './test-input.tsx';

/** After this the dock follows the instance, so that a long run shows its progress. */
const WAIT_SECONDS = 8;

export function TestDock(): ReactNode {
  const { session, workflow, draft } = useEditor();
  const [input, changeInput] = useTestInput();
  const instance = useInstance(useTestInstanceId()).data;
  const test = useAction<TestResult>({ showsError: true });

  async function runTest(): Promise<TestResult> {
    // From here on, the last test's badge, path and log must not pass for this one's.
    keepLastTest(workflow.id, { superseded: true });
    setQuery({ test: 'new' });
    const { search, body, headers } = testCallOf(input);
    headers.prefer = `wait=${WAIT_SECONDS}`;
    // A level that the author has chosen stands: it may be there to keep values out of logs.
    if (!draft.logLevel) headers['workflow-log-level'] = 'debug';
    try {
      const path = `${session.path}/test${search}`;
      const result = await session.whenSaved(() => call<TestResult>('POST', path, { body, headers }));
      keepLastTest(workflow.id, { instance: result.instance, superseded: false });
      if (new URLSearchParams(location.search).has('test')) setQuery({ test: result.instance });
      return result;
    } catch (error) {
      if (hasCode(error, 'invalid_workflow')) openPanel('problems');
      throw error;
    }
  }

  useWindowEvent('keydown', ({ key, ctrlKey, metaKey }) => {
    if (key === 'Enter' && (ctrlKey || metaKey) && !document.querySelector(':modal')) test.run(runTest);
  });

  const close = <IconButton icon={X} label="Close test" onClick={() => setQuery({ test: null })} />;
  return (
    <Splitter label="Test" className="dock" share={innerWidth < 1000 ? 50 : 38}>
      <TestInputPane input={input} onChange={changeInput}>
        <Button small look="primary" icon={Play} title="Ctrl+Enter" busy={test.busy} onClick={() => test.run(runTest)}>
          Run test
        </Button>
      </TestInputPane>
      <section className="pane" aria-label="Response">
        <header className="bar">
          <h2>Response</h2>
          {instance && <InstanceStatus status={instance.status} />}
          <span className="grow" />
          {instance && (
            <Link className="link small clip" href={instanceLink(instance.id)}>
              Open instance
            </Link>
          )}
        </header>
        <div className="scroll padded stack">
          <MocksNotice definition={draft} />
          <ErrorNotice error={test.error} />
          {instance && !test.error && <Outcome key={instance.id} instance={instance} result={test.result} />}
          {!instance && !test.error && (
            <p className="muted">A test runs the draft for real: its requests and emails are sent.</p>
          )}
        </div>
      </section>
      <Log
        key={instance?.id}
        instance={instance}
        definition={draft}
        onStep={(step) => select({ step, part: '' })}
        actions={close}
      />
    </Splitter>
  );
}

function Outcome({ instance, result }: { instance: InstanceView; result: TestResult | undefined }): ReactNode {
  const { draft } = useEditor();
  const replied = result?.instance === instance.id && result.replyStatus !== null && !result.error;
  return (
    <>
      <InstanceFailure instance={instance} definition={draft} />
      <StreamProgress instance={instance} />
      <Keys instance={instance} definition={draft} />
      {replied && <ReplyView title="Reply" status={result.replyStatus ?? 0} body={result.return} />}
      {!replied && !instance.error && <p className="muted">Its reply, if it has made one, is in the log.</p>}
      {Object.keys(objectAt(instance.data)).length > 0 && (
        <Section title="Saved data">
          <JsonTree value={instance.data} />
        </Section>
      )}
    </>
  );
}
