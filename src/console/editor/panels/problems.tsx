import { CircleCheck, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Problem } from '../../../api/shapes.ts';
import { placeOf, stepTitle } from '../../parts/steps.ts';
import { SEVERITIES, Sign } from '../../ui/badge.tsx';
import { Empty } from '../../ui/states.tsx';
import { queryFor, show, useEditor } from '../context.ts';
import { UNFINISHED } from '../draft/unfinished.ts';
import { KeptText, showText } from '../texts.tsx';
import { PanelFrame } from './panel.tsx';

export function Problems(): ReactNode {
  const { problems } = useEditor();
  return (
    <PanelFrame title="Problems" subtitle="Errors stop a test or a publish. Warnings don't." icon={TriangleAlert}>
      <div className="scroll">
        {problems.length === 0 ? (
          <Empty icon={CircleCheck} tone="green" title="No problems" text="The draft can be tested and published." />
        ) : (
          <ProblemList problems={problems} />
        )}
      </div>
    </PanelFrame>
  );
}

/** Each leads to its place. */
export function ProblemList({ problems }: { problems: Problem[] }): ReactNode {
  const { draft, unfinished } = useEditor();
  return (
    <ul className="choices">
      {problems.map(({ severity, code, path, message }) => {
        const text = code === UNFINISHED && unfinished.find((one) => one.path === path);
        const place = placeOf(draft, path);
        return (
          <li key={path + message}>
            <button
              type="button"
              className="row problem"
              onClick={() => (text ? showText(draft, text) : show(queryFor(draft, path, 'properties')))}
            >
              <Sign {...SEVERITIES[severity]} label={severity} />
              <span className="field grow break">
                {message}
                <span className="hint">
                  {place ? stepTitle(draft, place.step) : 'Properties'} <code>{path.replace(/^\/steps\/\d+/, '')}</code>
                </span>
              </span>
            </button>
            {text && <KeptText text={text} />}
          </li>
        );
      })}
    </ul>
  );
}
