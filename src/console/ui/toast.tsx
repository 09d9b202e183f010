import { CircleAlert, CircleCheck, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import { forgetAtSignOut } from '../api/session.ts';
import { IconButton } from './button.tsx';

interface Toast {
  message: string;
  failed: boolean;
}

const useToast = create<{ shown: Toast | null }>(() => ({ shown: null }));
forgetAtSignOut(useToast);

function show(next: Toast, ms: number): void {
  useToast.setState({ shown: next });
  setTimeout(() => useToast.setState(({ shown }) => ({ shown: shown === next ? null : shown })), ms);
}

export function toast(message: string): void {
  show({ message, failed: false }, 4000);
}

export function toastError(error: Error): void {
  show({ message: error.message, failed: true }, 12_000);
}

export function Toasts(): ReactNode {
  const shown = useToast((state) => state.shown);
  return (
    <div className="toasts" role="status">
      {shown && (
        <div className="card row" data-tone={shown.failed ? 'red' : 'green'}>
          {shown.failed ? <CircleAlert className="toned" /> : <CircleCheck className="toned" />}
          <span className="grow break">{shown.message}</span>
          <IconButton small icon={X} label="Dismiss" onClick={() => useToast.setState({ shown: null })} />
        </div>
      )}
    </div>
  );
}
