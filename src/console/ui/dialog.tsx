import { X } from 'lucide-react';
import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { useAction } from '../api/action.ts';
import { Button, IconButton } from './button.tsx';
import { bringIntoView, useWindowEvent } from './events.ts';
import { ErrorNotice } from './states.tsx';

interface Submit {
  label: string;
  danger?: boolean;
  disabled?: boolean;
  /** The dialog closes when this is done, and stays to show what it throws. */
  run(): unknown;
}

interface DialogProps {
  title: string;
  wide?: boolean;
  submit?: Submit;
  /** For a dialog that runs an action of its own, in place of `submit`. */
  busy?: boolean;
  onClose(): void;
  children: ReactNode;
}

/**
 * Open for as long as it is mounted. The browser traps the focus, and gives it back on `close()`. A call that has been
 * sent can't be taken back, so a busy dialog can't be closed: it stays to show what came of the call.
 */
export function Dialog({ title, wide, submit, busy: isAtWork, onClose, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const action = useAction({ showsError: true });
  const busy = action.busy || isAtWork;
  useWindowEvent('keydown', (event) => busy && event.key === 'Escape' && event.preventDefault());
  useWindowEvent('beforeunload', (event) => busy && event.preventDefault());

  async function finish(): Promise<void> {
    await submit?.run();
    onClose();
  }

  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // The browser takes a body that is long enough to scroll for the first control.
    dialog?.querySelector<HTMLElement>('.scroll:focus :is(input, select, textarea)')?.focus();
    // The browser chooses the first control, and Enter must not press a button that was never chosen.
    if (document.activeElement instanceof HTMLButtonElement) dialog?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className="dialog"
      data-wide={wide || undefined}
      aria-labelledby={titleId}
      // A phone's back button closes a dialog whatever the page says.
      onClose={() => (busy ? ref.current?.showModal() : onClose())}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!isAtWork) action.run(finish);
        }}
      >
        <header>
          <h2 id={titleId} className="break">
            {title}
          </h2>
        </header>
        <div className="scroll stack">
          {children}
          {action.error && (
            <div ref={bringIntoView}>
              <ErrorNotice error={action.error} />
            </div>
          )}
        </div>
        {submit && (
          <footer className="row">
            <span className="hint grow" aria-live="polite">
              {busy && "Under way. It can't be stopped."}
            </span>
            <Button disabled={busy} onClick={onClose}>
              {/* Beside "Cancel instance", a second "Cancel" could mean either. */}
              {submit.label.startsWith('Cancel') ? 'Go back' : 'Cancel'}
            </Button>
            <Button type="submit" look={submit.danger ? 'danger' : 'primary'} busy={busy} disabled={submit.disabled}>
              {submit.label}
            </Button>
          </footer>
        )}
        <IconButton icon={X} label="Close" disabled={busy} onClick={onClose} />
      </form>
    </dialog>
  );
}

interface ConfirmProps {
  title: string;
  label: string;
  run(): unknown;
  onClose(): void;
  children: ReactNode;
}

export function Confirm({ title, label, run, onClose, children }: ConfirmProps): ReactNode {
  return (
    <Dialog title={title} submit={{ label, danger: true, run }} onClose={onClose}>
      <p className="break">{children}</p>
    </Dialog>
  );
}
