import { CircleAlert, Info, LoaderCircle, type LucideIcon, RefreshCw, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Tile, type Tone } from './badge.tsx';
import { Button } from './button.tsx';

interface EmptyProps {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  text: string;
  children?: ReactNode;
}

export function Empty({ icon, tone = 'accent', title, text, children }: EmptyProps): ReactNode {
  return (
    <div className="state">
      <Tile icon={icon} tone={tone} />
      <h2>{title}</h2>
      <p className="muted break">{text}</p>
      <div className="row">{children}</div>
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="state muted" role="status">
      <LoaderCircle className="spin" />
      Loading…
    </div>
  );
}

export function Failed({ error, onRetry }: { error: Error; onRetry(): void }): ReactNode {
  return (
    <div role="alert">
      <Empty icon={CircleAlert} tone="red" title="This could not be loaded" text={error.message}>
        <Button icon={RefreshCw} onClick={onRetry}>
          Try again
        </Button>
      </Empty>
    </div>
  );
}

export interface Loadable<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

export function NotLoaded({ query: { error, refetch } }: { query: Loadable<unknown> }): ReactNode {
  return error ? <Failed error={error} onRetry={() => refetch()} /> : <Loading />;
}

/** What was loaded stays on show when a later refresh fails, and must not pass for the present. */
export function OutOfDate({ error }: { error: Error | null }): ReactNode {
  return <ErrorNotice error={error && new Error(`This may be out of date. ${error.message}`)} />;
}

export function Loaded<Data>({
  query,
  children,
}: {
  query: Loadable<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  if (query.data === undefined) return <NotLoaded query={query} />;
  return (
    <>
      <OutOfDate error={query.error} />
      {children(query.data)}
    </>
  );
}

const NOTICE_ICONS = { red: CircleAlert, amber: TriangleAlert, blue: Info };

export function Notice({ tone, children }: { tone: keyof typeof NOTICE_ICONS; children: ReactNode }): ReactNode {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className="notice" data-tone={tone}>
      <Icon />
      <div className="grow break">{children}</div>
    </div>
  );
}

export function ErrorNotice({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <div role="alert">
        <Notice tone="red">{error.message}</Notice>
      </div>
    )
  );
}
