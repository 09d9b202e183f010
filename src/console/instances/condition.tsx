// What an instance's page shows above its graph: why it failed, and how far its stream has got.

import type { ReactNode } from 'react';
import type { InstanceView } from '../../api/shapes.ts';
import { textAt } from '../json/pointers.ts';
import { stepTitle } from '../parts/steps.ts';
import { bytes, count } from '../ui/format.tsx';
import { Notice } from '../ui/states.tsx';
import type { InstanceProps } from './use-instance.ts';

export function InstanceFailure({ instance: { error }, definition }: InstanceProps): ReactNode {
  if (!error) return null;
  return (
    <Notice tone="red">
      <strong>{error.step ? `Failed in ${stepTitle(definition, textAt(error.step))}` : 'Failed'}</strong> ·{' '}
      {error.branch !== undefined && `branch ${textAt(error.branch)} · `}
      {error.row !== undefined && `${error.lastRow ? `rows ${error.row} to ${error.lastRow}` : `row ${error.row}`} · `}
      <code>{textAt(error.code)}</code>
      <p>{textAt(error.message)}</p>
    </Notice>
  );
}

export function StreamProgress({ instance: { progress } }: { instance: InstanceView }): ReactNode {
  if (!progress) return null;
  const { rows, totalRows, bytes: read, totalBytes } = progress;
  const share = totalRows ? rows / totalRows : totalBytes ? (read ?? 0) / totalBytes : undefined;
  return (
    <div className="field">
      <div className="row small">
        <strong className="grow">
          {totalRows ? `${rows.toLocaleString('en')} of ${count(totalRows, 'row')}` : count(rows, 'row')}
        </strong>
        {read !== null && (
          <span className="muted">{totalBytes ? `${bytes(read)} of ${bytes(totalBytes)}` : bytes(read)}</span>
        )}
      </div>
      <progress aria-label="Stream progress" value={share} />
    </div>
  );
}
