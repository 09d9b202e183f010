import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, CopyPlus, Flag, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { initialStepId } from '../../../language/definition/reads.ts';
import { listAt, objectAt, parentOf } from '../../json/pointers.ts';
import { partName, partNoun } from '../../parts/parts.ts';
import { asDefinition, type Place, titleOf } from '../../parts/steps.ts';
import { IconButton } from '../../ui/button.tsx';
import { toast } from '../../ui/toast.tsx';
import { select, show, useEditor } from '../context.ts';
import { freeStepId, indexOf, insertAfter, moveItem, pathOf, removePart } from '../draft/edits.ts';
import { needsSuccessor } from '../first-step.tsx';

export function PartTools({ place }: { place: Place }): ReactNode {
  const { session, draft } = useEditor();
  const path = pathOf(draft, place);
  const part = objectAt(draft, path);
  const name = partName(place.part);
  const noun = partNoun(place.part, part);
  const [index, siblings] = [indexOf(path), listAt(draft, parentOf(path)).length];
  const move = (by: number): void => session.rearrange((current) => moveItem(current, path, by));

  function duplicate(): void {
    const id = freeStepId(draft, place.step);
    session.edit((current) =>
      insertAfter(current, path, name === 'step' ? { ...part, id, name: `${titleOf(part)} copy` } : part),
    );
    select(name === 'step' ? { step: id, part: '' } : { ...place, part: `${parentOf(place.part)}/${index + 1}` });
  }

  function remove(): void {
    if (name === 'step' && needsSuccessor(draft, place.step)) return void show({ dialog: 'remove-first' });
    select(null);
    session.edit((current) => removePart(current, place));
    toast(`The ${noun} is removed. Undo brings it back.`);
  }

  return (
    <>
      {name === 'step' && (
        <IconButton
          small
          icon={Flag}
          label="Start the workflow here"
          disabled={initialStepId(asDefinition(draft)) === place.step}
          onClick={() => session.edit((current) => ({ ...current, initialStep: place.step }))}
        />
      )}
      {siblings > 0 && (
        <>
          <IconButton
            small
            icon={name === 'entry' ? ArrowLeft : ArrowUp}
            label="Move earlier"
            data-repeats
            disabled={index === 0}
            onClick={() => move(-1)}
          />
          <IconButton
            small
            icon={name === 'entry' ? ArrowRight : ArrowDown}
            label="Move later"
            data-repeats
            disabled={index === siblings - 1}
            onClick={() => move(1)}
          />
          <IconButton small icon={CopyPlus} label={`Duplicate ${noun}`} onClick={duplicate} />
        </>
      )}
      <IconButton small icon={Trash2} label={`Remove ${noun}`} onClick={remove} />
    </>
  );
}
