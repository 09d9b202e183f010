// A definition compiled into closures, once for each isolate and a step at a time, so that nothing is parsed per row.

import { descriptorOf } from '../../language/actions/index.ts';
import { sharedConditions } from '../../language/apps/uses.ts';
import { compileCondition } from '../../language/conditions/conditions.ts';
import { concurrencyOf } from '../../language/definition/reads/overlap.ts';
import {
  fetchStatusIsRead,
  initialStepId,
  isPerRow,
  statusReaders,
  stepEdges,
  stepPlaceholders,
} from '../../language/definition/reads.ts';
import type { Action, Definition, Step } from '../../language/definition/schema.ts';
import { Failure } from '../../language/failure.ts';
import { asKey, type Json } from '../../language/json/json.ts';
import { compileRequest } from '../../language/messages/request.ts';
import type { Placeholder, Scope } from '../../language/template/template.ts';
import { compileAction } from '../actions/index.ts';
import { compileExchange } from '../exchange/exchange.ts';
import { compileRequestOperation } from '../exchange/request.ts';
import { compileNamedFiles, type NamedFiles } from '../files/files-under.ts';
import { compileKeys } from '../keys/next-step.ts';
import { inBatches } from '../rows/batches.ts';
import { compileForEach, type RowSource } from '../rows/loop.ts';
import { compileWidth } from '../rows/open-rows.ts';
import { compileStream } from '../rows/stream.ts';
import { conditionPartOf, type Part, partOf } from './fill.ts';
import type { Operation, Site, Slot } from './operation.ts';

export interface CompiledEntry {
  /** Its place in `eval`. */
  index: number;
  part: Part;
  group: string | undefined;
  /** Undefined when there is nothing to compare. */
  holds: ((scope: Scope, trace?: Json[]) => boolean) | undefined;
  actions: Operation[];
}

export interface CompiledStep {
  id: string;
  name: string;
  onError: string | undefined;
  fetch: Operation | undefined;
  rows: RowSource | undefined;
  /** The files that it reads the names of, and that only the steps of its rows or branches write. */
  namedFiles: NamedFiles;
  rowPass: CompiledEntry[];
  /** Set if the rows' passes overlap: how many may be under way. */
  width: ReturnType<typeof compileWidth>;
  /** Whether the targets of its rows may overlap. */
  fansOut: boolean;
  /** In a step with no rows, the only pass. */
  lastPass: CompiledEntry[];
  /** Whether a placeholder of the step may read this key of the machine's `http`. */
  readsHttp(key: string): boolean;
  /** The same for its last pass, if its rows' passes overlap. */
  readsAfterRows(key: string): boolean;
}

function withoutRowPass(step: Step): Step {
  const entries = (step.eval ?? []).map((entry) => ({
    ...entry,
    actions: entry.actions?.filter((action) => !isPerRow(action)),
  }));
  return { ...step, eval: entries.filter(({ actions }) => actions?.length) };
}

/** Gives a test of whether any of the placeholders may read a key of the machine's `http`. */
export function readsResult(placeholders: Placeholder[]): (key: string) => boolean {
  const names = placeholders.flatMap(({ store, path }) => (store === 'http' ? [path[0]] : []));
  const keys = new Set(
    names.flatMap((name) => {
      // It is an app's result, unless a request has that name.
      if (name === 'result') return ['http', 'http.result'];
      return ['status', 'data', 'headers', undefined].includes(name ?? undefined) ? 'http' : `http.${name}`;
    }),
  );
  return (key) => keys.has(key) || names.includes(null);
}

const programs = new WeakMap<Definition, Program>();

export class Program {
  readonly initialStep: string | undefined;
  private readonly sources: Map<string, Step>;
  private readonly compiled = new Map<string, CompiledStep>();
  private readers: ReturnType<typeof statusReaders> | undefined;
  private request: boolean | undefined;
  private results: CompiledStep['readsHttp'] | undefined;

  private constructor(readonly definition: Definition) {
    this.sources = new Map(definition.steps?.map((step) => [step.id, step]));
    this.initialStep = initialStepId(definition);
  }

  static of(definition: Definition): Program {
    let program = programs.get(definition);
    if (!program) {
      program = new Program(definition);
      programs.set(definition, program);
    }
    return program;
  }

  /** Whether a delayed step needs its call's `request` kept for it. */
  get readsRequest(): boolean {
    this.request ??= [...this.sources.values()].some(
      (step) =>
        stepPlaceholders(this.definition, step).some(({ store }) => store === 'request') ||
        step.eval?.some(({ actions }) => actions?.some((action) => descriptorOf(action).leavesWorkflow)),
    );
    return this.request;
  }

  /** Whether any step may read this key of the machine's `http`. */
  readsHttp(key: string): boolean {
    this.results ??= readsResult([...this.sources.values()].flatMap((step) => stepPlaceholders(this.definition, step)));
    return this.results(key);
  }

  /** The step as it was written. It is there even if compiling the step is what failed. */
  source(id: string): Step | undefined {
    return this.sources.get(id);
  }

  step(id: string): CompiledStep {
    let step = this.compiled.get(id);
    if (!step) {
      const source = this.sources.get(id);
      if (!source) throw new Failure('unknown_step', `The workflow has no step "${id}".`);
      step = this.compile(source);
      this.compiled.set(id, step);
    }
    return step;
  }

  private compile(step: Step): CompiledStep {
    const { definition } = this;
    const source = step.stream
      ? compileStream(definition, step, step.stream)
      : step.forEach && compileForEach(step.forEach);
    const rows = source && inBatches(source, (step.stream ?? step.forEach)?.batch);
    // A step that forks holds results for its branches to read.
    const forks = stepEdges(step).some(({ kind }) => kind === 'branch');
    const rowActions = rows ? (step.eval ?? []).flatMap(({ actions = [] }) => actions.filter(isPerRow)) : [];
    const width = compileWidth(rowActions);
    return {
      id: step.id,
      name: step.name || step.id,
      onError: step.onError,
      fetch:
        step.fetch &&
        compileRequestOperation(step.fetch, {
          title: 'the fetch',
          locals: ['fetched'],
          template: compileRequest(step.fetch),
          shared: sharedConditions(definition),
          statusIsRead: fetchStatusIsRead(definition, step),
          keep: ({ run }, result, failed) => failed || run.locals.set('fetched', result),
        }),
      rows,
      namedFiles: compileNamedFiles(definition, step),
      width,
      fansOut: rowActions.some((action) => concurrencyOf(action) !== undefined),
      ...this.compilePasses(step, rows !== undefined),
      readsAfterRows: forks
        ? (key) => this.readsHttp(key)
        : readsResult(width ? stepPlaceholders(definition, withoutRowPass(step)) : []),
      // What follows from a branch or an open row sees only the results that this step hands it.
      readsHttp: forks || width ? (key) => this.readsHttp(key) : readsResult(stepPlaceholders(definition, step)),
    };
  }

  private siteOf(action: Action, step: Step, siblings: Action[], ordinal: number): Site {
    return {
      step,
      ordinal,
      shared: sharedConditions(this.definition),
      apps: this.definition.apps,
      part: partOf(`the ${action.type} action`, action),
      slot: <Value>(name: string) => asKey(`slot.${action.type}.${name}`) as Slot<Value>,
      keys: compileKeys,
      exchange: compileExchange,
      request: (request, plan) => {
        this.readers ??= statusReaders(this.definition);
        return compileRequestOperation(request, {
          ...plan,
          shared: sharedConditions(this.definition),
          statusIsRead: this.readers(action, siblings),
        });
      },
    };
  }

  private compilePasses(step: Step, hasRows: boolean): Pick<CompiledStep, 'rowPass' | 'lastPass'> {
    const { definition } = this;
    const seen: string[] = [];
    const entries = (step.eval ?? []).map((entry, index) => {
      const siblings = entry.actions ?? [];
      const actions = siblings.map((action) => {
        const ordinal = seen.filter((type) => type === action.type).length;
        seen.push(action.type);
        const operation = compileAction(action, this.siteOf(action, step, siblings, ordinal));
        return { operation, perRow: hasRows && isPerRow(action) };
      });
      const part = conditionPartOf(`the condition ${entry.name ? `"${entry.name}"` : index + 1}`, entry);
      const holds = entry.conditions?.length ? compileCondition(entry, sharedConditions(definition)) : undefined;
      return { index, part, group: entry.group || undefined, holds, actions };
    });
    const pass = (perRow: boolean): CompiledEntry[] => {
      const all = entries.map((entry) => ({
        ...entry,
        actions: entry.actions.filter((action) => action.perRow === perRow).map(({ operation }) => operation),
      }));
      const acting = all.filter(({ actions }) => actions.length > 0);
      const groups = new Set(acting.flatMap(({ group }) => group ?? []));
      return hasRows ? all.filter(({ actions, group }) => actions.length > 0 || (group && groups.has(group))) : all;
    };
    return { rowPass: hasRows ? pass(true) : [], lastPass: pass(false) };
  }
}
