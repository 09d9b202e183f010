// Steps from a file. One that only adds steps is taken at once. One that replaces any, or settles the start, asks first.
import { Upload } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { normaliseSteps } from '../../language/definition/normalise.ts';
import { requireSteps } from '../../language/definition/upload.ts';
import { isObject, type Json, type JsonObject, stringifyJson } from '../../language/json/json.ts';
import { useAction } from '../api/action.ts';
import { same, textAt } from '../json/pointers.ts';
import { parseTyped } from '../json/typed.ts';
import { idOf, stepsById, stepTitle, titleOf } from '../parts/steps.ts';
import { IconButton } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { SelectField } from '../ui/fields.tsx';
import { pickFiles } from '../ui/files.ts';
import { count } from '../ui/format.tsx';
import { Notice } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';
import { useEditor } from './context.ts';
import { Difference } from './difference.tsx';
import { firstStepId } from './first-step.tsx';

interface StepsFile {
  name: string;
  steps: JsonObject[];
  /** Set if the file is a whole workflow, of which only the steps are taken. */
  workflow?: JsonObject;
}

interface Plan {
  file: StepsFile;
  replaced: { id: string; before?: Json; after?: Json }[];
  added: number;
  /** Set if the draft has no steps and names no start, so that one of several in the file is to be its first. */
  settlesStart: boolean;
}

/** The file may hold a list of steps, one step, or a whole workflow. */
async function readStepsFile(file: File): Promise<StepsFile> {
  try {
    const given = parseTyped(await file.text());
    const workflow = isObject(given) && Array.isArray(given.steps) ? given : undefined;
    const steps = requireSteps(workflow?.steps ?? (Array.isArray(given) ? given : [given]));
    if (steps.length === 0) throw new Error('It holds no steps.');
    return { name: file.name, steps, workflow };
  } catch (error) {
    throw new Error(`${file.name} was not uploaded. ${(error as Error).message}`);
  }
}

function planUpload(draft: JsonObject, file: StepsFile): Plan {
  const present = stepsById(draft);
  const known = file.steps.filter((step) => idOf(step) !== '' && present.has(idOf(step)));
  // As the server will read them, so that an export's blanks don't show as changes.
  const { steps } = normaliseSteps(known, () => '', draft.onUndefined);
  const replaced = steps
    .map((after) => ({ id: idOf(after), before: present.get(idOf(after)), after }))
    .filter(({ before, after }) => !same(before, after));
  const added = file.steps.length - known.length;
  return { file, replaced, added, settlesStart: present.size === 0 && !draft.initialStep && added > 1 };
}

export function UploadSteps(): ReactNode {
  const { session } = useEditor();
  const { run, busy } = useAction();
  const [plan, setPlan] = useState<Plan | null>(null);
  const [notes, setNotes] = useState<string[]>([]);

  async function planNow(file: StepsFile): Promise<Plan> {
    await session.sync();
    return planUpload(session.state.draft, file);
  }

  /** `first` is the place in the file of the step that is to come first. An export's steps have no ids yet. */
  async function send({ file, replaced, added }: Plan, first = 0): Promise<void> {
    setNotes(await session.upload([...file.steps.slice(first, first + 1), ...file.steps.toSpliced(first, 1)]));
    const amount = added + replaced.length;
    toast(
      amount > 0 ? `Uploaded ${count(amount, 'step')}. Undo takes that back.` : 'The draft has these steps already.',
    );
  }

  async function begin(file: File): Promise<void> {
    const next = await planNow(await readStepsFile(file));
    if (next.replaced.length > 0 || next.settlesStart || next.file.workflow) setPlan(next);
    else await send(next);
  }

  async function confirm(shown: Plan, first: number): Promise<void> {
    const now = await planNow(shown.file);
    if (stringifyJson(now) === stringifyJson(shown)) return send(shown, first);
    setPlan(now);
    throw new Error('Nothing was uploaded, because someone else has just changed the draft. Look this over again.');
  }

  return (
    <>
      <IconButton
        icon={Upload}
        label="Upload steps"
        busy={busy}
        onClick={() => pickFiles({ accept: '.json' }).then(([file]) => file && run(() => begin(file)))}
      />
      {plan && <UploadDialog plan={plan} run={(first) => confirm(plan, first)} onClose={() => setPlan(null)} />}
      {!plan && notes.length > 0 && (
        <Dialog title="What the upload changed" onClose={() => setNotes([])}>
          <ul className="list">
            {[...new Set(notes)].map((note) => (
              <li key={note} className="break">
                {note}
              </li>
            ))}
          </ul>
        </Dialog>
      )}
    </>
  );
}

interface DialogProps {
  plan: Plan;
  run(first: number): Promise<void>;
  onClose(): void;
}

function UploadDialog({ plan: { file, replaced, added, settlesStart }, run, onClose }: DialogProps): ReactNode {
  const { draft } = useEditor();
  const named = textAt(file.workflow?.initialStep);
  const [first, setFirst] = useState(named ? Math.max(0, file.steps.map(idOf).indexOf(named)) : 0);
  const label = replaced.length > 0 ? `Replace ${count(replaced.length, 'step')}` : 'Upload';
  const start = stepsById(draft).size > 0 && firstStepId(draft);
  return (
    <Dialog
      wide={replaced.length > 0}
      title={`Upload ${file.name}?`}
      submit={{ label, danger: replaced.length > 0, run: () => run(settlesStart ? first : 0) }}
      onClose={onClose}
    >
      <p className="break">
        It adds {added > 0 ? count(added, 'step') : 'no steps'}
        {replaced.length > 0 && `, and replaces ${replaced.length} that the draft has under the same id`}.
        {start && ` The workflow will still start at "${stepTitle(draft, start)}".`}
      </p>
      {file.workflow && (
        <Notice tone="blue">
          The file is a whole workflow. Only its steps are uploaded, and not its name or other properties.
        </Notice>
      )}
      {settlesStart && (
        <SelectField
          label="Start the workflow at"
          value={`${first}`}
          options={file.steps.map((step, index) => [`${index}`, titleOf(step) || `Step ${index + 1} of the file`])}
          onChange={(index) => setFirst(Number(index))}
        />
      )}
      {replaced.map(({ id, before, after }) => (
        <section key={id} className="stack tight" aria-label={`Replaces ${titleOf(before)}`}>
          <h3 className="clip">Replaces {titleOf(before)}</h3>
          <Difference before={before} after={after} />
        </section>
      ))}
    </Dialog>
  );
}
