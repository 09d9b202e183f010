// The one place where an action is chosen: one of the language's own, or an operation of an app.
import { Blocks } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useRef, useState } from 'react';
import { useAllCredentials, useApps } from '../api/queries.ts';
import { type Offered, operationsOf, searchOperations, soleConnection } from '../apps/operations.ts';
import type { Place } from '../parts/steps.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { SearchBox } from '../ui/fields.tsx';
import { MenuEntry, type MenuItem } from '../ui/menu.tsx';
import { search } from '../ui/search.ts';
import { ErrorNotice } from '../ui/states.tsx';
import { useEditor } from './context.ts';
import { withSetListed } from './draft/edits.ts';
import { actionChoices, appendPart } from './graph-editing.ts';

const MOST_FOUND = 30;

export function AddActionDialog({ entry, onClose }: { entry: Place; onClose(): void }): ReactNode {
  const { session, addKey } = useEditor();
  const [{ data: apps = [], error }, sets = []] = [useApps(), useAllCredentials()];
  const [query, setText] = useState('');
  const box = useRef<HTMLInputElement>(null);
  const isSearching = query.trim() !== '';

  function offer({ use, app, title, operation }: Offered): MenuItem {
    function run(): void {
      const set = soleConnection(app, sets);
      if (set) session.edit((draft) => withSetListed(draft, set));
      appendPart(
        session,
        { ...entry, part: `${entry.part}/actions` },
        { type: 'app', use, ...(set && { auth: set.name }), with: {} },
      );
    }
    return { label: `${app.name}: ${title}`, hint: operation.description || use, icon: Blocks, tone: 'blue', run };
  }

  const own = search(actionChoices(session, entry, addKey), query, ({ label, hint = '' }) => [label, hint]);
  const operations = isSearching ? searchOperations(operationsOf(apps), query) : [];
  const items = [...own, ...operations.slice(0, MOST_FOUND).map(offer)];

  function choose(item: MenuItem): void {
    onClose();
    // Once the focus is back on the button, so that a panel or dialog opened by the item returns it there.
    setTimeout(item.run);
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [
      box.current,
      ...(event.currentTarget.closest('dialog')?.querySelectorAll<HTMLElement>('[role=menuitem]') ?? []),
    ];
    const isEntered = event.key === 'Enter' && event.target === box.current;
    if (step || isEntered) event.preventDefault();
    if (step) stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
    if (isEntered && isSearching && items[0]) choose(items[0]);
  }

  return (
    <Dialog wide title="Add an action" onClose={onClose}>
      <div className="action-search">
        <SearchBox ref={box} label="Search actions and apps" value={query} onChange={setText} onKeyDown={onKeyDown} />
      </div>
      <ErrorNotice error={error} />
      {!isSearching && (
        <div className="row wrap">
          {apps
            .filter((app) => Object.keys(app.operations).length > 0)
            .map(({ id, name }) => (
              <Button
                key={id}
                small
                icon={Blocks}
                onClick={() => {
                  setText(name);
                  box.current?.focus();
                }}
              >
                {name}
              </Button>
            ))}
        </div>
      )}
      {items.length > 0 && (
        <div
          role="menu"
          aria-label="Actions"
          className="action-choices"
          data-searching={isSearching || undefined}
          onKeyDown={onKeyDown}
        >
          {items.map((item, at) => (
            <button
              key={`${item.label} ${at}`}
              type="button"
              role="menuitem"
              className="row"
              onClick={() => choose(item)}
            >
              <MenuEntry item={item} />
            </button>
          ))}
        </div>
      )}
      {items.length === 0 && (
        <p className="muted">Nothing matches. A Request can call any service, and the Apps page is where to add one.</p>
      )}
      {operations.length > MOST_FOUND && (
        <p className="hint">{operations.length - MOST_FOUND} more match. Add a word to narrow them down.</p>
      )}
    </Dialog>
  );
}
