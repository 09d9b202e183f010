import { z } from 'zod';
import { keysOf } from '../definition/reads/parts.ts';
import { annotations, filled, json, plainName } from '../definition/schema/common.ts';
import { marked } from '../definition/schema/roles.ts';
import { LIMITS } from '../limits.ts';
import { quoted } from '../names.ts';
import { isText } from '../validate/workflow.ts';
import { type Descriptor, schemaOf, shown } from './descriptor.ts';

const branch = z.strictObject({
  name: plainName.min(1).describe("What the branch returns is kept under this name, in the action's result."),
  id: marked(filled, { role: 'step', edge: 'key' }).describe('The id of the step that the branch begins with.'),
  body: json.optional().describe("This branch's payload, in place of the action's `body`."),
  with: json.optional().describe('Data that is {{key}} in that step.'),
  ...annotations,
});

const schema = schemaOf('parallel', {
  name: plainName.min(1).optional().describe('The result is {{memory.<name>}}; {{memory.parallel}} by default.'),
  body: json.optional().describe("Each branch's payload. {} by default."),
  nextStep: z.array(branch).max(LIMITS.branches).optional().describe('The branches, which run side by side.'),
}).describe('Runs other steps side by side, and waits for all of them.');

function namesOf(action: object): string[] {
  return keysOf(action, '').map(({ value }) => shown(value.name));
}

export const parallelAction: Descriptor<typeof schema> = {
  schema,
  pass: 'either',
  title: 'Parallel steps',
  hint: 'Run steps side by side, and wait for all',
  template: { body: '{{payload}}', nextStep: [] },
  main: ['nextStep', 'name', 'body'],
  summary: (action) => namesOf(action).join(', '),
  runsSteps: (action) => ({ edge: 'branch', payload: action.body }),
  writes(action) {
    const result = ['memory', shown(action.name) || 'parallel'];
    const names = namesOf(action).filter(isText);
    if (names.length === 0) return [{ location: result, about: 'result of parallel' }];
    return names.map((name) => ({ location: [...result, name], about: 'what the branch returned' }));
  },
  check(action, { path, report }) {
    const { nextStep = [] } = action;
    if (Array.isArray(nextStep) && nextStep.length === 0) {
      report.warn('no_effect', path, 'This parallel has no branch, so it does nothing. Add some to "nextStep".');
    }
    const taken = new Set<string>();
    for (const { value, path: base } of keysOf(action, path)) {
      if (isText(value.name) && taken.has(value.name)) {
        const message = `Two branches are called ${quoted(value.name)}, so one's result would hide the other's. Give each its own "name".`;
        report.error('duplicate_key', `${base}/name`, message);
      }
      taken.add(value.name);
    }
  },
};
