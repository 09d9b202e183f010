// The workflow's labels, and those that its steps save.
import { actionsOf, listOf, objectOf } from '../definition/reads/parts.ts';
import { LABEL_NAME, LABEL_NAME_RULE, MOST_LABELS } from '../definition/schema/labels.ts';
import { textsIn } from '../definition/schema/roles.ts';
import { MODES, parseLocation } from '../functions/save-flags.ts';
import { type Json, walk } from '../json/json.ts';
import { pointer } from '../json/pointer.ts';
import { quoted } from '../names.ts';
import { isSecretName, readsSecretName } from '../secret-names.ts';
import { checkTexts, inEarlyPlace } from './placeholders.ts';
import { type CheckedWorkflow, isText } from './workflow.ts';

export function checkLabels(workflow: CheckedWorkflow): void {
  const { definition, report, steps } = workflow;
  const names = new Set<string>();
  const check = (name: string | null, value: Json, path: string): void => {
    if (name !== null && !LABEL_NAME.test(name)) report.error('invalid_label', path, `${LABEL_NAME_RULE}.`);
    else if (name !== null && !names.has(name) && names.add(name).size > MOST_LABELS) {
      const cause = `A workflow may have ${MOST_LABELS} labels, and ${quoted(name)} is one too many.`;
      report.error('invalid_label', path, `${cause} Keep those that you will filter by.`);
    }
    if (isSecretName(name ?? '') || readsSecretName(value)) {
      const cause = 'This label, or what it reads, is named like a password or a token, so it is left out.';
      report.warn('label_left_out', path, `${cause} Label instances with something that any reader may see.`);
    }
  };
  for (const [name, value] of Object.entries(objectOf(definition.labels) ?? {})) {
    const path = pointer('/labels', name);
    check(name, value, path);
    checkTexts(workflow, textsIn(value, path), inEarlyPlace(workflow, 'label'));
  }
  for (const { value: action, path } of steps.flatMap((step) => actionsOf(step.value, step.path))) {
    if (action.type !== 'save') continue;
    for (const [index, entry] of listOf(action.store).entries()) {
      if (!Array.isArray(entry) || !isText(entry[0])) continue;
      const [store, name, ...deeper] = parseLocation(entry[0]);
      if (store !== 'labels' || name === undefined) continue;
      check(name, (entry[1] ?? null) as Json, `${path}/store/${index}/0`);
      const builds = MODES.some((mode) => mode !== 'remove' && walk(entry as Json, ['2', mode]));
      if (deeper.length > 0 || builds) {
        const remedy = 'Build the value under "instance", and then save it as labels.<name>.';
        report.error('invalid_label', `${path}/store/${index}`, `A label is one text, set as a whole. ${remedy}`);
      }
    }
  }
}
