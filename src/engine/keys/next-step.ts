// `nextStep`: keys are named before the rest of their object is filled in, and stored only if it is not skipped.

import type { KeyDefinition } from '../../language/definition/schema.ts';
import type { Json } from '../../language/json/json.ts';
import { LIMITS } from '../../language/limits.ts';
import { compilePage, type FilledPage, type PageTemplate } from '../../language/pages/page.ts';
import { COST } from '../../language/template/fuel.ts';
import { compileOptionalNumber, SECONDS } from '../../language/template/ranges.ts';
import { compileTemplate, compileText, type Template } from '../../language/template/template.ts';
import type { ThrottleRule } from '../effects.ts';
import { rowPlaceOf } from '../rows/row-place.ts';
import { freshBudget } from '../scheduling/budgets.ts';
import { laneUnder } from '../scheduling/lanes.ts';
import { lineageFor } from '../scheduling/loops.ts';
import type { Machine } from '../state/machine.ts';
import type { Delay, Key, KeyName, Run } from '../state/state.ts';
import { fill, type Part } from '../steps/fill.ts';
import type { StepScope } from '../steps/scope.ts';
import { addKey, liveKey, newNonce, releaseKey } from './keys.ts';

export type Wait = { due: number } | { throttle: Omit<ThrottleRule, 'workflow'> };

export interface KeyPlan {
  name: string;
  step: string;
  group: Template<string>;
  expiresIn: Template<number | undefined>;
  with: Template | undefined;
  page: PageTemplate | undefined;
  /** Whether a caller can post the key. Those of an `execute` are used by the instance itself. */
  postable: boolean;
}

export function compileKeys(definitions: KeyDefinition[] = [], postable = true): KeyPlan[] {
  return definitions.map((key) => ({
    name: key.name,
    step: key.id,
    group: compileText(key.group ?? ''),
    expiresIn: compileOptionalNumber('expiresIn', key.expiresIn, SECONDS),
    with: key.with === undefined ? undefined : compileTemplate(key.with),
    page: key.page && postable ? compilePage(key.page) : undefined,
    postable,
  }));
}

/** It takes the workflow's words along, so that it reads the same whatever version or workflow the instance goes on to. */
function fillPage(machine: Machine, template: PageTemplate): FilledPage {
  const page = template(machine.scope, (value) => machine.secrets.masker.json(value));
  const { words } = machine.program.definition;
  if (words) page.words = { ...words, ...page.words };
  return machine.keep(page as Json, 'The page') as FilledPage;
}

function draft(machine: Machine, run: Run, plan: KeyPlan, { name, id, nonce }: KeyName): Key {
  const key: Key = { name, id, nonce, step: plan.step, from: run.step, run: run.id, root: run.root, held: true };
  const data: Json | undefined = plan.with?.(machine.scope);
  if (data !== undefined) key.with = machine.keep(data, `The "with" of the key "${plan.name}"`, LIMITS.bodyBytes);
  if (plan.page) key.page = fillPage(machine, plan.page);
  const seconds = plan.expiresIn(machine.scope);
  if (seconds !== undefined) key.expires = Math.ceil(machine.ports.now() + seconds * 1000);
  key.groupName = plan.group(machine.scope) || undefined;
  return key;
}

/** As `fill`, for an object that makes keys. The keys are only drafts: the caller stores them. */
export function fillWithKeys<Value extends object>(
  machine: Machine,
  run: Run,
  part: Part,
  plans: KeyPlan[],
  template: (scope: StepScope) => Value,
): { value: Value; keys: Key[] } | undefined {
  const before = run.keys;
  const names = plans.map(({ name, postable }) => ({
    name,
    id: machine.newId(),
    nonce: postable ? newNonce(machine) : '',
  }));
  run.keys = before.filter((old) => !plans.some(({ name }) => name === old.name)).concat(names);
  let filled: { value: Value; keys: Key[] } | undefined;
  try {
    filled = fill(machine, run, part, (scope) => {
      const keys = plans.map((plan, at) => draft(machine, run, plan, names[at] as KeyName));
      return { keys, value: template(scope) };
    });
    return filled;
  } finally {
    if (!filled) run.keys = before;
  }
}

/** Stores keys that leave with this commit. */
export function sendKeys(machine: Machine, run: Run, keys: Key[]): void {
  for (const key of keys) addKey(machine, run, key);
  for (const key of keys) if (liveKey(machine, key.id)) releaseKey(machine, key);
}

/** What must be kept for the target of a delayed `execute` to run later. */
export function delayOf(machine: Machine, run: Run, key: Key, wait: Wait, payload: Json): Delay {
  const call = machine.calls.get(run.call);
  machine.spend(COST.delay);
  const due = 'due' in wait ? wait.due : null;
  // A row's throttled target stays in the row's lane, and spends from that.
  const inLane = due === null && run.phase === 'rowPass';
  const delay: Delay = {
    due,
    payload,
    row: inLane ? undefined : rowPlaceOf(machine, run),
    request: machine.program.readsRequest ? call.request : {},
    ...(inLane ? { depth: call.depth, budget: freshBudget() } : lineageFor(machine, run, key, due)),
  };
  if ('throttle' in wait) {
    const { uid } = machine.loaded;
    delay.throttle = { workflow: machine.testing ? `${uid} test` : uid, ...wait.throttle };
    if (inLane) delay.lane = laneUnder(machine, run);
  }
  return delay;
}
