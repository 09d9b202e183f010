// Shows the server's own list of changes, and sends its fingerprint back, so that what goes live is what was shown.
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Change, Changes, Problem, Published } from '../../api/shapes.ts';
import { diffDefinitions, revertChange } from '../../language/definition/changes.ts';
import { call, hasCode } from '../api/client.ts';
import { stepTitle, titleOf } from '../parts/steps.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { bringIntoView } from '../ui/events.ts';
import { TextField } from '../ui/fields.tsx';
import { count } from '../ui/format.tsx';
import { Notice, NotLoaded } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';
import { useEditor } from './context.ts';
import { Difference } from './difference.tsx';
import { firstStepId } from './first-step.tsx';
import { ProblemList } from './panels/problems.tsx';
import { useVersion } from './use-version.ts';

const TONES = { added: 'green', removed: 'red', changed: 'blue' } as const;

/** The server knows more than the editor does, such as earlier versions. The editor knows of text that it can't save. */
function errorsOf(fromServer: Problem[], own: Problem[]): Problem[] {
  const isNew = ({ code, path }: Problem): boolean => !fromServer.some((one) => one.code === code && one.path === path);
  return [...fromServer, ...own.filter(isNew)].filter(({ severity }) => severity === 'error');
}

export function PublishDialog({ onClose }: { onClose(): void }): ReactNode {
  const { session, workflow, problems, draft, base, unfinished } = useEditor();
  const [message, setMessage] = useState('');
  const query = useQuery({
    queryKey: [
      'changes',
      session.path,
      workflow.etag,
      workflow.version,
      workflow.unpublishedChanges,
      unfinished.length,
    ],
    queryFn: () => session.whenSaved(() => call<Changes>('GET', `${session.path}/changes`)),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const review = query.error ? undefined : query.data;
  const isSettled = review !== undefined && !query.isPlaceholderData && draft === base;
  // The fingerprint of the list that the person has seen. While it is null, as on opening or after their own Revert, the
  // next list to arrive counts as seen.
  const [seen, setSeen] = useState<string | null>(null);
  if (seen === null && isSettled) setSeen(review.fingerprint);
  const isUnseen = isSettled && seen !== null && seen !== review.fingerprint;

  function revert(change: Change): void {
    session.edit((current) => revertChange(current, change));
    setSeen(null);
    session.sync();
  }

  async function run(): Promise<void> {
    try {
      const body = { message, fingerprint: seen };
      const { version } = await session.whenSaved(() => call<Published>('POST', `${session.path}/publish`, { body }));
      toast(`Version ${version} is live.`);
    } catch (error) {
      if (!hasCode(error, 'precondition_failed')) throw error;
      throw new Error('Nothing was published, because someone else made a change first.');
    } finally {
      // Not awaited, or this dialog would take its own version for someone else's before it closed.
      session.sync();
    }
  }

  const errors = errorsOf(review?.problems ?? [], problems);
  const warnings = review?.problems.filter(({ severity }) => severity === 'warning') ?? [];
  const disabled = !isSettled || isUnseen || errors.length > 0 || review.items.length === 0;
  return (
    <Dialog
      wide
      title={review ? `Publish ${count(review.items.length, 'change')}` : 'Publish'}
      submit={{ label: 'Publish', disabled, run }}
      onClose={onClose}
    >
      {isUnseen && (
        <div role="alert" ref={bringIntoView}>
          <Notice tone="amber">
            <p>
              Someone has changed the draft, an app or the live version since you opened this. The list is up to date.
            </p>
            <Button small onClick={() => setSeen(review.fingerprint)}>
              I have looked it over again
            </Button>
          </Notice>
        </div>
      )}
      <TextField
        label="Message"
        hint="What changed, and why. It is optional."
        maxLength={1000}
        value={message}
        onChange={setMessage}
      />
      {errors.length > 0 && (
        <section className="stack tight" aria-label="Errors">
          <Notice tone="red">Mend {count(errors.length, 'error')} first.</Notice>
          <ProblemList problems={errors} />
        </section>
      )}
      {warnings.length > 0 && (
        <section className="stack tight" aria-label="Warnings">
          <Notice tone="amber">
            The draft has {count(warnings.length, 'warning')}. A warning doesn't stop a publish, but the workflow may
            fail or do the wrong thing when it runs.
          </Notice>
          <ProblemList problems={warnings} />
        </section>
      )}
      {review ? (
        <ChangeList review={review} onRevert={isSettled && !isUnseen ? revert : undefined} />
      ) : (
        unfinished.length === 0 && <NotLoaded query={query} />
      )}
    </Dialog>
  );
}

function ChangeList({ review, onRevert }: { review: Changes; onRevert?(change: Change): void }): ReactNode {
  const { workflow, draft } = useEditor();
  const { version, items } = review;
  const live = useVersion(version);
  const passedOver = useVersion(version && (workflow.latestVersion ?? 0) > version ? workflow.latestVersion : null);
  const rolledBack = live && passedOver ? diffDefinitions(live.definition, passedOver.definition) : [];
  const isRolledBack = ({ target, name }: Change): boolean =>
    rolledBack.some((one) => one.target === target && one.name === name);
  const [oldFirst, newFirst] = [live && firstStepId(live.definition), firstStepId(draft)];
  return (
    <>
      <p className="muted">
        {version !== null
          ? `Compared with version ${version}, which is live. Instances under way stay on the version that they began with.`
          : workflow.status === 'paused'
            ? 'No version is live, so the whole draft is listed. Publishing lets callers start the workflow again.'
            : 'No version is live yet. Publishing makes one, which callers can then start.'}
      </p>
      {passedOver && items.some(isRolledBack) && (
        <Notice tone="amber">
          Version {passedOver.version} is {passedOver.status}, and its changes may still be in the draft. The parts that
          it changed are marked. Revert any that should not go live again.
        </Notice>
      )}
      {live && oldFirst && newFirst && oldFirst !== newFirst && (
        <Notice tone="amber">
          The workflow will start at "{stepTitle(draft, newFirst)}". The live version starts at "
          {stepTitle(live.definition, oldFirst)}".
        </Notice>
      )}
      {items.length === 0 && <p>The draft is the same as the live version, so there is nothing to publish.</p>}
      {items.map((change) => (
        <ChangeRow key={`${change.target} ${change.name}`} change={change}>
          {isRolledBack(change) && <Badge tone="amber">changed in v{passedOver?.version} too</Badge>}
          {/* An app is changed on its own page, and with no live version there is nothing to go back to. */}
          {version !== null && change.target !== 'app' && (
            <Button small look="quiet" icon={Undo2} disabled={!onRevert} onClick={() => onRevert?.(change)}>
              Revert
            </Button>
          )}
        </ChangeRow>
      ))}
    </>
  );
}

function ChangeRow({ change, children }: { change: Change; children: ReactNode }): ReactNode {
  const { kind, target, name, before, after } = change;
  const titles = {
    order: 'Order of steps',
    step: `Step ${titleOf(after ?? before)}`,
    property: `Property ${name}`,
    app: `App ${name}`,
  };
  return (
    <section className="stack tight" aria-label={titles[target]}>
      <div className="row wrap change-title">
        <Badge tone={TONES[kind]}>{kind}</Badge>
        <h3 className="grow clip">{titles[target]}</h3>
        {children}
      </div>
      <Difference before={before} after={after} />
    </section>
  );
}
