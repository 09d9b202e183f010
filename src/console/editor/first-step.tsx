// A workflow with no `initialStep` starts at whichever step comes first, so an edit could move its start unnoticed.
import { type ReactNode, useState } from 'react';
import { initialStepId } from '../../language/definition/reads.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { textAt } from '../json/pointers.ts';
import { asDefinition, stepOptions, stepsById, stepTitle } from '../parts/steps.ts';
import { Dialog } from '../ui/dialog.tsx';
import { SelectField } from '../ui/fields.tsx';
import { toast } from '../ui/toast.tsx';
import { select, useEditor } from './context.ts';
import { removePart } from './draft/edits.ts';

/** Empty if there are no steps. */
export function firstStepId(draft: JsonObject): string {
  return textAt(initialStepId(asDefinition(draft)));
}

/** Whether removing this step would leave the workflow to start at another. */
export function needsSuccessor(draft: JsonObject, id: string): boolean {
  return firstStepId(draft) === id && stepsById(draft).size > 1;
}

export function RemoveFirstStepDialog({ onClose }: { onClose(): void }): ReactNode {
  const { session, draft } = useEditor();
  const [id] = useState(firstStepId(draft));
  const others = stepOptions(draft).filter(([other]) => other !== id);
  const [chosen, setChosen] = useState('');
  const next = others.find(([other]) => other === chosen);

  function run(): void {
    if (!next) return;
    if (!stepsById(session.state.draft).has(id)) throw new Error('Someone else has removed this step already.');
    select(null);
    session.edit((current) => ({ ...removePart(current, { step: id, part: '' }), initialStep: next[0] }));
    toast(`The step is removed, and the workflow starts at "${next[1]}". Undo brings it back.`);
  }

  return (
    <Dialog
      title="Remove the first step?"
      submit={{ label: 'Remove step', danger: true, disabled: !next, run }}
      onClose={onClose}
    >
      <p className="break">The workflow starts at "{stepTitle(draft, id)}". Without it, it needs another first step.</p>
      <SelectField
        label="Start the workflow at"
        hint="Steps that nothing leads to from there become unassigned."
        value={next?.[0] ?? ''}
        options={[['', 'Choose a step'], ...others]}
        onChange={setChosen}
      />
    </Dialog>
  );
}
