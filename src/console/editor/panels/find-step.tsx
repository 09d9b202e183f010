import { Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { stringifyJson } from '../../../language/json/json.ts';
import { stepsById, titleOf } from '../../parts/steps.ts';
import { SearchBox } from '../../ui/fields.tsx';
import { search } from '../../ui/search.ts';
import { select, useEditor } from '../context.ts';
import { PanelFrame } from './panel.tsx';

export function FindStep(): ReactNode {
  const { draft } = useEditor();
  const [text, setText] = useState('');
  const found = search([...stepsById(draft)], text, ([, step]) => [titleOf(step), stringifyJson(step)]);
  return (
    <PanelFrame title="Find step" subtitle="By its name, or anything in it" icon={Search}>
      <div className="bar">
        <SearchBox label="Search steps" autoFocus value={text} onChange={setText} />
      </div>
      <ul className="scroll choices">
        {found.map(([id, step]) => (
          <li key={id}>
            <button type="button" className="row" onClick={() => select({ step: id, part: '' })}>
              <span className="grow clip">{titleOf(step)}</span>
              <code className="muted clip">{id}</code>
            </button>
          </li>
        ))}
        {found.length === 0 && <li className="padded muted">No step matches.</li>}
      </ul>
    </PanelFrame>
  );
}
