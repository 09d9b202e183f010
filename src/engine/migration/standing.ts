// Where a run stands in its step, as one version has that step.
import { actionPart, sourcesOf } from '../../language/definition/reads/fields.ts';
import { isPerRow } from '../../language/definition/reads.ts';
import type { Described } from '../../language/definition/schema/roles.ts';
import type { Action, Definition, Step } from '../../language/definition/schema.ts';
import type { Phase, Run } from '../state/state.ts';
import { Program } from '../steps/program.ts';
import type { VersionPart } from './likeness.ts';

export type PassName = 'rowPass' | 'lastPass';

/** One condition of a pass, with those of its actions that belong to the pass. */
export interface PassEntry {
  condition: NonNullable<Step['eval']>[number];
  title: string;
  actions: Action[];
}

/** For a run that has failed, the phase that a retry goes back to. */
export function phaseOf(run: Pick<Run, 'failure' | 'phase'>): Phase {
  return run.failure?.phase ?? run.phase;
}

export class Standing {
  readonly program: Program;
  readonly step: Step;

  /** The version must have the run's step. */
  constructor(
    readonly definition: Definition,
    private readonly run: Run,
  ) {
    this.program = Program.of(definition);
    this.step = this.program.source(run.step) as Step;
  }

  part(value: object | undefined): VersionPart {
    return { definition: this.definition, value };
  }

  /** The conditions and actions of one pass. `Run.entry` and `Run.action` are places in this list. */
  pass(name: PassName): PassEntry[] {
    const compiled = this.program.step(this.step.id);
    return compiled[name].map(({ index, part }) => {
      const condition = this.step.eval?.[index] ?? {};
      const belongs = (action: Action): boolean => !compiled.rows || isPerRow(action) === (name === 'rowPass');
      return { condition, title: part.title, actions: (condition.actions ?? []).filter(belongs) };
    });
  }

  /** The fetch, stream or action that the run is at, and then those that are sure to follow it. */
  get upcoming(): Described[] {
    const { run, step } = this;
    const phase = phaseOf(run);
    if (phase === 'fetch' || phase === 'open')
      return sourcesOf(step).filter(({ value }) => (value === step.fetch) === (phase === 'fetch'));
    if ((phase !== 'rowPass' && phase !== 'lastPass') || run.action < 0) return [];
    const actions = this.pass(phase)[run.entry]?.actions.slice(run.action) ?? [];
    return actions.map((value) => actionPart({ value, path: '' }));
  }

  get current(): VersionPart {
    return this.part(this.upcoming[0]?.value);
  }
}
