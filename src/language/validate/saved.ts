// Names under `instance` and `memory` that are read, although nothing saves them.
import { writesOf } from '../definition/reads/fields.ts';
import { fileNamedBy, filesUnder } from '../definition/reads/files-under.ts';
import { objectOf, stepsOf } from '../definition/reads/parts.ts';
import type { Definition, Step, StreamDefinition } from '../definition/schema.ts';
import { nearest, quoted, suggest } from '../names.ts';
import { oncePerObject } from '../remember.ts';
import type { Placeholder } from '../template/template.ts';
import { isBatched } from './batches.ts';
import { movesTo } from './moves.ts';
import { type CheckedWorkflow, hasRows, isConstant } from './workflow.ts';

type Path = Placeholder['path'];

/** The share of a name's letters that may differ from a saved name's, for it to count as a slip of the hand. */
const SLIP = 0.25;
/** Looking for a slip compares many names and may report nothing, so the limit on warnings doesn't bound it. */
const SLIP_SEARCHES = 500;

/** The locations that are written, as a tree. */
class Saved {
  readonly #inner = new Map<string, Saved>();
  /** A whole value is saved here, or something under a name that comes from data, so it may hold anything. */
  #open = false;

  constructor(locations: readonly Path[] = []) {
    for (const location of locations) this.#add(location);
  }

  /** The first name of a path that is not saved, with the path before it and the names that are saved there. */
  gapIn(path: Path): { before: string[]; name: string; names(): string[] } | undefined {
    let node: Saved = this;
    for (const [depth, name] of path.entries()) {
      if (node.#open || name === null) return undefined;
      const holder = node;
      const inner = holder.#inner.get(name);
      if (!inner) return { before: path.slice(0, depth) as string[], name, names: () => [...holder.#inner.keys()] };
      node = inner;
    }
    return undefined;
  }

  #add(location: Path): void {
    let node: Saved = this;
    for (const name of location) {
      if (name === null) break;
      const inner = node.#inner.get(name) ?? new Saved();
      node.#inner.set(name, inner);
      node = inner;
    }
    node.#open = true;
  }
}

function savedUnder(store: string, steps: readonly Step[]): Path[] {
  return steps.flatMap(writesOf).flatMap(({ location: [first, ...rest] }) => (first === store ? [rest] : []));
}

function stepsIn(definition: Definition): Step[] {
  return stepsOf(definition).map(({ value }) => value);
}

/** A table has `memory.row` only with a header. JSON always has it. */
function givesRow({ headerIndex, fileType, url }: StreamDefinition = {}): boolean {
  if (headerIndex !== undefined) return true;
  if (fileType === undefined) return /json/i.test(String(url));
  return !isConstant(fileType) || fileType.startsWith('json');
}

const memoryOf = oncePerObject((step: Step): Saved => {
  const given = [
    ['index'],
    ...(hasRows(step) ? [['record']] : []),
    ...(isBatched(step) ? [['batch']] : []),
    ...(givesRow(objectOf(step.stream)) ? [['row']] : []),
  ];
  return new Saved([...given, ...savedUnder('memory', [step])]);
});

/** What any step saves, worked out once. An instance that is moved here brings what it saved elsewhere. */
const savedIn = oncePerObject(({ definition, context }: CheckedWorkflow) => {
  const steps = stepsIn(definition);
  const earlier = movesTo(definition.id, context.movers ?? []).flatMap(stepsIn);
  return {
    instance: new Saved([['instanceCreated'], ...savedUnder('instance', [...steps, ...earlier])]),
    // Only names that are written out, since these serve as hints.
    memory: new Set(savedUnder('memory', steps).map(([name]) => name)),
    instanceNames: new Set(savedUnder('instance', steps).map(([name]) => name)),
    slipSearches: 0,
    filesUnder: oncePerObject((step: Step) => filesUnder(definition, step)),
  };
});

/** Whether `memory.<key>` is about a file that the steps of this one's rows or branches write. */
export function namesFileUnder(workflow: CheckedWorkflow, step: Step, key: string | null | undefined): boolean {
  const name = fileNamedBy(key);
  const { memory, filesUnder } = savedIn(workflow);
  return name !== undefined && memory.has(key) && filesUnder(step).has(name);
}

function otherStoreHint(workflow: CheckedWorkflow, store: string, name: string): string | undefined {
  const { memory, instanceNames } = savedIn(workflow);
  if (store === 'memory' && instanceNames.has(name)) return `Did you mean {{instance.${name}}}?`;
  if (!memory.has(name)) return undefined;
  return `There is a "memory.${name}", but memory ends with its step. Save it as "instance.${name}" for later steps to read.`;
}

/** Why a placeholder that reads `instance` or `memory` can find nothing. */
export function whyUnsaved(
  workflow: CheckedWorkflow,
  step: Step,
  { store, path, optional }: Placeholder,
): string | undefined {
  if (store !== 'instance' && store !== 'memory') return undefined;
  const saved = savedIn(workflow);
  const gap = (store === 'memory' ? memoryOf(step) : saved.instance).gapIn(path);
  if (!gap) return undefined;
  const { before, name, names } = gap;
  if (store === 'memory' && namesFileUnder(workflow, step, path[0])) return undefined;
  const holder = [store, ...before].join('.');
  const cause =
    store === 'memory'
      ? `${quoted(holder)} holds no ${quoted(name)} here.`
      : `Nothing saves ${quoted(`${holder}.${name}`)}.`;
  const elsewhere = before.length === 0 ? otherStoreHint(workflow, store, name) : undefined;
  // A default may be all that was wanted, and an unseen workflow may move an instance here. Then only a slip is reported.
  if (optional || (store === 'instance' && !workflow.context.movers)) {
    if (elsewhere && !optional) return `${cause} ${elsewhere}`;
    const meant = saved.slipSearches++ < SLIP_SEARCHES && nearest(name, names(), SLIP);
    return meant ? `${cause} Did you mean ${quoted(meant)}?` : undefined;
  }
  const remedy = 'Or save it first, or give it a default with ??.';
  return `${cause} ${elsewhere ?? suggest(name, names(), remedy)}`;
}
