import { ArrowRightLeft, Ban, Pause, Play, RotateCcw, StepForward, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { InstanceView } from '../../api/shapes.ts';
import { useAction } from '../api/action.ts';
import { call, failureOf, send, url } from '../api/client.ts';
import { queries, useIsAdmin } from '../api/queries.ts';
import { workflowLink } from '../editor/context.ts';
import { Button, type ButtonProps, IconButton } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { MigrateDialog } from './migrate-dialog.tsx';
import { instanceLink } from './status.tsx';
import { SAME_MS, useOnce } from './use-once.ts';

/**
 * Run again opens the new instance, whose own Run again is then under the pointer. Two quick clicks that the system
 * does not count as a double click would start two instances, so the second is ignored for a moment.
 */
let justStarted = { id: '', until: 0 };

export function InstanceActions({ instance }: { instance: InstanceView }): ReactNode {
  const { id, workflow, version, status, error, finished } = instance;
  const isAdmin = useIsAdmin();
  const { run, busy } = useAction();
  const [retryOnce, rerunOnce] = [useOnce(), useOnce()];
  const [asking, setAsking] = useState<'cancel' | 'erase' | 'migrate' | null>(null);
  const path = url`/instances/${id}`;

  const acting = (work: () => Promise<unknown>): ButtonProps => ({ disabled: busy, onClick: () => run(work) });

  function retry(): Promise<void> {
    return retryOnce((headers) => call('POST', `${path}/retry`, { headers }));
  }

  async function rerun(): Promise<void> {
    if (justStarted.id === id && Date.now() < justStarted.until) return;
    await rerunOnce(async (headers) => {
      const response = await send('POST', `${path}/rerun`, { headers: { ...headers, prefer: 'respond-async' } });
      // A run that failed at once has an instance all the same.
      const started = response.headers.get('workflow-instance');
      if (!started) throw await failureOf(response);
      justStarted = { id: started, until: Date.now() + SAME_MS };
      navigate(instanceLink(started));
    });
  }

  async function erase(): Promise<void> {
    await call('DELETE', path);
    navigate(`${workflowLink(workflow)}/logs`, { replace: true });
    for (const name of ['instance', 'log']) queries.removeQueries({ queryKey: [name, id] });
  }

  return (
    <>
      {(status === 'failed' || (status === 'paused' && error)) && (
        <Button look="primary" icon={RotateCcw} title="Go on from the action that failed" {...acting(retry)}>
          Retry
        </Button>
      )}
      {status === 'paused' && (
        <Button look={error ? 'plain' : 'primary'} icon={StepForward} {...acting(() => call('POST', `${path}/resume`))}>
          Resume
        </Button>
      )}
      {!finished && status !== 'paused' && (
        <Button
          icon={Pause}
          title="Start nothing new, and keep what arrives"
          {...acting(() => call('POST', `${path}/pause`))}
        >
          Pause
        </Button>
      )}
      {isAdmin && !finished && version !== null && (
        <Button icon={ArrowRightLeft} title="Move it to another version" onClick={() => setAsking('migrate')}>
          Migrate
        </Button>
      )}
      {isAdmin && (
        <Button icon={Play} title="Start a new instance with the same payload" {...acting(rerun)}>
          Run again
        </Button>
      )}
      {!finished && (
        <Button icon={Ban} onClick={() => setAsking('cancel')}>
          Cancel
        </Button>
      )}
      {isAdmin && <IconButton icon={Trash2} label="Erase" onClick={() => setAsking('erase')} />}
      {asking === 'migrate' && <MigrateDialog instance={instance} onClose={() => setAsking(null)} />}
      {asking === 'cancel' && (
        <Confirm
          title="Cancel this instance?"
          label="Cancel instance"
          run={() => call('POST', `${path}/cancel`)}
          onClose={() => setAsking(null)}
        >
          Its keys, timers and children are cancelled, and it can't be resumed. Its data and log stay.
        </Confirm>
      )}
      {asking === 'erase' && (
        <Confirm title="Erase this instance?" label="Erase instance" run={erase} onClose={() => setAsking(null)}>
          Its data, log, keys and files are deleted for good.
        </Confirm>
      )}
    </>
  );
}
