import { type ReactNode, useState } from 'react';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Switcher } from '../ui/fields.tsx';
import { count } from '../ui/format.tsx';
import { Notice } from '../ui/states.tsx';
import { useEditor } from './context.ts';
import { Difference } from './difference.tsx';
import type { Choose, Clash } from './draft/merge.ts';
import { clashOf } from './draft/unfinished.ts';

const SIDES = [
  ['theirs', 'Take theirs'],
  ['mine', 'Keep mine'],
] as const;

/** Those of the draft with what others have saved come first, then those of text that was being typed. */
function useClashes(): Clash[] {
  const { clashes, unfinished, draft } = useEditor();
  return clashes.length > 0 ? clashes : unfinished.filter(({ fault }) => !fault).map((text) => clashOf(text, draft));
}

/** Says why the draft is not being saved, and settles a clash with another editor. */
export function Clashes(): ReactNode {
  const { error, session, draft, base, clashes: ofDraft } = useEditor();
  const clashes = useClashes();
  const [open, setOpen] = useState(false);
  if (clashes.length === 0 && !error) return null;
  const unsaved = draft === base ? '' : 'Your edits are kept in this browser, but are not saved yet. ';
  const places = count(clashes.length, 'place');
  const clashing =
    ofDraft.length > 0
      ? `Someone else changed the same ${places}.`
      : `Someone else, or another edit of yours, changed the same ${places} while you were typing.`;
  return (
    <div className="banner" role="alert">
      <Notice tone={clashes.length > 0 ? 'amber' : 'red'}>
        <div className="row">
          <span className="grow">
            {unsaved}
            {clashes.length > 0 ? clashing : error?.message}
          </span>
          <Button small onClick={() => (clashes.length > 0 ? setOpen(true) : session.sync())}>
            {clashes.length > 0 ? 'Compare and choose' : 'Try again'}
          </Button>
        </div>
      </Notice>
      {open && <ClashDialog onClose={() => setOpen(false)} />}
    </div>
  );
}

export function RefusedUndo(): ReactNode {
  const { refused, session } = useEditor();
  return (
    refused && (
      <div className="banner" role="alert">
        <Notice tone="amber">
          <div className="row">
            <span className="grow">
              That edit was not {refused === 'undo' ? 'undone' : 'redone'}, because someone else has since changed it or
              built on it, and their work would be lost. Nothing has changed.
            </span>
            <Button small onClick={() => session.dismissRefusal()}>
              Dismiss
            </Button>
          </div>
        </Notice>
      </div>
    )
  );
}

function ClashDialog({ onClose }: { onClose(): void }): ReactNode {
  const { session, clashes: ofDraft } = useEditor();
  const clashes = useClashes();
  const [choices, setChoices] = useState<Record<string, 'mine' | 'theirs'>>({});
  function run(): void {
    const choose: Choose = (clash) => clash[choices[clash.path] ?? 'mine'];
    if (ofDraft.length > 0) session.resolve(choose);
    else session.resolveTexts(choose);
    onClose();
  }
  return (
    <Dialog wide title="Choose what to keep" submit={{ label: 'Save choices', run }} onClose={onClose}>
      <p className="muted">All other edits, yours and theirs, are kept. Theirs is marked − and yours +.</p>
      {clashes.map(({ path, mine, theirs }) => (
        <section key={path} className="stack tight">
          <div className="row">
            <code className="grow break">{path}</code>
            <Switcher
              value={choices[path] ?? 'mine'}
              options={SIDES}
              onChange={(side) => setChoices({ ...choices, [path]: side })}
            />
          </div>
          <Difference before={theirs} after={mine} />
        </section>
      ))}
    </Dialog>
  );
}
