// What the dialogs that delete a workflow and a version share: the offer to erase, and the refusals that `force` lifts.
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { ApiFailure, call, hasCode, type Query } from '../api/client.ts';
import { workflowLink } from '../editor/context.ts';
import { Checkbox } from '../ui/fields.tsx';
import { toast } from '../ui/toast.tsx';

type User = { workflow: string; name: string; version: number };

interface Deletion {
  remove(query?: Query): Promise<void>;
  /** The ticks, and the workflows that use it once the server has named them. */
  choices: ReactNode;
}

/** Forcing a workflow's deletion also cancels its unfinished instances. A version that has any is never deleted. */
export function useDeletion(kind: 'workflow' | 'version', path: string): Deletion {
  const [usedBy, setUsedBy] = useState<User[]>([]);
  const [isLive, setIsLive] = useState(false);
  const [force, setForce] = useState(false);
  const [erase, setErase] = useState(false);

  async function remove(query?: Query): Promise<void> {
    try {
      await call('DELETE', path, { query: { ...query, force: `${force}`, erase: `${erase}` } });
    } catch (error) {
      if (error instanceof ApiFailure && error.code === 'workflow_in_use') {
        setUsedBy(error.details.usedBy as User[]);
        throw new Error('Live workflows use it, and would fail without it.');
      }
      if (kind === 'version' || !hasCode(error, 'has_live_instances')) throw error;
      setIsLive(true);
      throw new Error('It has instances that are still running, waiting, paused or failed.');
    }
    if (erase) toast('Its instances are being erased. The Jobs page shows how far that has got.');
  }

  const anyway = `Delete it although it is used${kind === 'workflow' ? ', and cancel any unfinished instances of its own' : ''}`;
  const choices = (
    <>
      <Checkbox label="Erase its instances too, with their data, logs and files" checked={erase} onChange={setErase} />
      {usedBy.length > 0 && (
        <div className="stack tight">
          <span className="label">Used by</span>
          {usedBy.map(({ workflow, name, version }) => (
            <Link key={workflow} className="link clip" href={workflowLink(workflow)}>
              {name} · v{version}
            </Link>
          ))}
        </div>
      )}
      {(usedBy.length > 0 || isLive) && (
        <Checkbox
          label={usedBy.length > 0 ? anyway : 'Cancel its unfinished instances'}
          checked={force}
          onChange={setForce}
        />
      )}
    </>
  );
  return { remove, choices };
}
