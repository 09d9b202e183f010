import { reportUnknownUse } from '../apps/check-use.ts';
import { APP_NAME } from '../apps/schema.ts';
import { splitUse } from '../apps/uses.ts';
import { comparisonPart, templatesOf } from '../definition/reads/fields.ts';
import { entriesOf, objectsIn, type Placed, sharedCondition } from '../definition/reads/parts.ts';
import { conditionPlaceholders } from '../definition/reads.ts';
import type { Comparison, Condition, Step } from '../definition/schema.ts';
import { pointer } from '../json/pointer.ts';
import { LIMITS } from '../limits.ts';
import { nearest, quoted, suggest } from '../names.ts';
import { checkRead, checkTexts, type Setting } from './placeholders.ts';
import type { Report } from './problems.ts';
import { type CheckedWorkflow, isText } from './workflow.ts';

function checkUse(workflow: CheckedWorkflow, use: string, path: string, setting?: Setting): void {
  const { definition, report } = workflow;
  const shared = sharedCondition(definition, use);
  if (!shared) {
    const names = entriesOf(definition.conditions).map(([name]) => name);
    if (names.includes(use)) return;
    if (splitUse(use).every((name) => APP_NAME.test(name)) && !nearest(use, names, 0.2)) {
      reportUnknownUse(workflow, use, 'condition', path);
      return;
    }
    const remedy = suggest(use, names, 'Add it to the workflow\'s "conditions" if it is new.');
    report.error('unknown_condition', path, `There is no shared condition ${quoted(use)}. ${remedy}`);
    return;
  }
  // The stores that a shared condition can read depend on where it is used, so its problems are reported there.
  // So are the constants and credentials that an app's condition needs of this workflow.
  const isOfApp = shared.path === '';
  for (const placeholder of setting || isOfApp ? conditionPlaceholders(definition, shared.value) : []) {
    if (isOfApp) checkRead(workflow, placeholder, path);
    setting?.(placeholder, path);
  }
}

export function checkComparison({ value, path }: Placed<Comparison>, report: Report): void {
  if (value.value2 === undefined && isText(value.operator) && value.operator !== 'tr' && value.operator !== '!tr') {
    report.error('missing_property', path, '"value2" is missing. Only "tr" and "!tr" do without it.');
  }
}

export function checkCondition(
  workflow: CheckedWorkflow,
  condition: Placed<Pick<Condition, 'conditions'>>,
  setting?: Setting,
  property = 'conditions',
): void {
  for (const { value, path } of objectsIn(condition.value.conditions, `${condition.path}/${property}`)) {
    if ('use' in value) {
      if (isText(value.use)) checkUse(workflow, value.use, `${path}/use`, setting);
      continue;
    }
    checkTexts(workflow, templatesOf(comparisonPart(value, path)), setting);
    checkComparison({ value, path }, workflow.report);
  }
}

/** Each round drops the conditions that use no remaining one. Those left lead to a circle, or nest too deep. */
function bottomless(uses: Map<string, string[]>): string[] {
  let left = [...uses.keys()];
  for (let level = 0; level < LIMITS.nesting && left.length > 0; level++) {
    const names = new Set(left);
    left = left.filter((name) => uses.get(name)?.some((used) => names.has(used)));
  }
  return left;
}

export function checkSharedConditions(workflow: CheckedWorkflow): void {
  const uses = new Map<string, string[]>();
  for (const [name] of entriesOf(workflow.definition.conditions)) {
    const shared = sharedCondition(workflow.definition, name);
    if (!shared) continue;
    checkCondition(workflow, shared);
    uses.set(
      name,
      objectsIn(shared.value.conditions, '').flatMap(({ value }) => ('use' in value ? [value.use] : [])),
    );
  }
  for (const name of bottomless(uses)) {
    const cause = `${quoted(name)} leads to a condition that uses itself, or through more than ${LIMITS.nesting} levels.`;
    workflow.report.error('circular_condition', pointer('/conditions', name), `${cause} Remove a "use".`);
  }
}

function alwaysHolds({ conditions = [] }: Pick<Condition, 'conditions'>): boolean {
  return Array.isArray(conditions) && conditions.length === 0;
}

export function checkGroups({ report }: CheckedWorkflow, step: Placed<Step>): void {
  const settled = new Set<string>();
  for (const { value, path } of objectsIn(step.value.eval, `${step.path}/eval`)) {
    if (!isText(value.group)) continue;
    if (settled.has(value.group)) {
      const cause = `An earlier condition of the group ${quoted(value.group)} always holds, so this one never runs.`;
      report.warn('unreachable_condition', path, `${cause} Put the one with no comparisons last.`);
    }
    if (alwaysHolds(value)) settled.add(value.group);
  }
}
