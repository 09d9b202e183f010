import { countingNumber, json, workflowId } from '../definition/schema/common.ts';
import { hasRows } from '../validate/workflow.ts';
import { type Descriptor, schemaOf, shown } from './descriptor.ts';

const schema = schemaOf('move', {
  workflow: workflowId.describe('The id of the workflow to move to.'),
  version: countingNumber.optional().describe('Its version. The newest ready one by default.'),
  body: json.optional().describe("Its first step's payload. This step's by default."),
}).describe('Hands the instance to another workflow, with its id, data, log and caller.');

export const moveAction: Descriptor<typeof schema> = {
  schema,
  pass: 'last',
  leavesWorkflow: true,
  leavesRows: true,
  title: 'Move',
  hint: 'Hand the instance to another workflow',
  template: { workflow: '' },
  main: ['workflow', 'body'],
  summary: ({ workflow }) => shown(workflow),
  check({ stream }, { path, step, report }) {
    if (!stream || !hasRows(step)) return;
    const message = 'An instance can move only once, not for each row. Remove "stream", or use "run".';
    report.error('move_per_row', `${path}/stream`, message);
  },
};
