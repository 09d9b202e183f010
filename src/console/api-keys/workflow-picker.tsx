import { type ReactNode, useState } from 'react';
import { useWorkflows } from '../api/queries.ts';
import { Checkbox, SearchBox } from '../ui/fields.tsx';
import { search } from '../ui/search.ts';
import { Loaded } from '../ui/states.tsx';

/** A workflow stays chosen while a search hides it. */
export function WorkflowPicker({ chosen, onChange }: { chosen: string[]; onChange(ids: string[]): void }): ReactNode {
  const [text, setText] = useState('');
  return (
    <fieldset className="stack tight" aria-label="Workflows">
      <div className="row">
        <SearchBox
          label="Search workflows"
          value={text}
          onChange={setText}
          // The dialog would take Enter as a wish to make the key.
          onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
        />
        <span className="hint">{chosen.length}&nbsp;chosen</span>
      </div>
      <Loaded query={useWorkflows()}>
        {(all) => {
          const found = search(all, text, ({ id, name, tags }) => [name, [id, ...tags].join(' ')]);
          if (found.length === 0)
            return <p className="muted">{all.length > 0 ? 'No workflow matches.' : 'There are no workflows yet.'}</p>;
          const namesakes = Map.groupBy(all, ({ name }) => name);
          return found.map(({ id, name }) => (
            <Checkbox
              key={id}
              label={namesakes.get(name)?.length === 1 ? name : `${name} (${id})`}
              checked={chosen.includes(id)}
              onChange={(on) => onChange(on ? [...chosen, id] : chosen.filter((one) => one !== id))}
            />
          ));
        }}
      </Loaded>
    </fieldset>
  );
}
