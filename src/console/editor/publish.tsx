import { type ReactNode, useEffect, useMemo } from 'react';
import { changesSince } from '../../language/apps/freeze.ts';
import { useApps } from '../api/queries.ts';
import { Button } from '../ui/button.tsx';
import { count } from '../ui/format.tsx';
import { setQuery, useQueryParam } from '../ui/url.ts';
import { useEditor } from './context.ts';
import { PublishDialog } from './publish-dialog.tsx';
import { useVersion } from './use-version.ts';

/** Against the live version. It is worked out here, so that it follows an edit before that is saved. */
function useChangeCount(): number {
  const { workflow, draft } = useEditor();
  const live = useVersion(workflow.version);
  const { data: apps, refetch } = useApps();
  // The server's count is polled, so it is the first sign that someone has edited an app.
  const counted = live?.apps ? workflow.unpublishedChanges : undefined;
  useEffect(() => void (counted !== undefined && refetch()), [counted, refetch]);
  const own = useMemo(() => {
    if (live === undefined || (live?.apps && !apps)) return undefined;
    return changesSince(live && { ...live.definition, apps: live.apps }, draft, apps ?? []).length;
  }, [live, draft, apps]);
  return own ?? workflow.unpublishedChanges;
}

export function Publish(): ReactNode {
  const amount = useChangeCount();
  const open = useQueryParam('dialog') === 'publish';
  return (
    <>
      <Button
        look={amount > 0 ? 'primary' : 'plain'}
        disabled={amount === 0}
        onClick={() => setQuery({ dialog: 'publish' })}
      >
        {amount > 0 ? `Publish ${count(amount, 'change')}` : 'Published'}
      </Button>
      {open && <PublishDialog onClose={() => setQuery({ dialog: null })} />}
    </>
  );
}
