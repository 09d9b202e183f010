import { z } from 'zod';
import { actionsOf, entriesOf, objectOf } from '../definition/reads/parts.ts';
import { filled, json, jsonObject, plainName, wholeNumber } from '../definition/schema/common.ts';
import { pointer } from '../json/pointer.ts';
import { quoted, suggest } from '../names.ts';
import { placeholdersIn } from '../template/template.ts';
import { hasRows, isConstant } from '../validate/workflow.ts';
import { type CheckedAction, type Descriptor, namedResult, schemaOf, shown } from './descriptor.ts';

const measure = z.strictObject({
  count: json.optional().describe('true counts the rows.'),
  distinct: json.optional().describe('Counts the different values of this.'),
  sum: json.optional().describe('Adds this up.'),
  avg: json.optional().describe('The mean of this.'),
  min: json.optional().describe('The least of this.'),
  max: json.optional().describe('The greatest of this.'),
});

const schema = schemaOf('report', {
  name: plainName.min(1).describe('The result is {{memory.<name>}} in the last pass.'),
  by: jsonObject.optional().describe('The columns to group by, such as {"city": "{{memory.record.City}}"}.'),
  measures: z
    .record(z.string(), measure)
    .optional()
    .describe('The columns to work out, such as {"total": {"sum": "{{memory.record.Amount}}"}}.'),
  sort: filled.optional().describe('The column to sort by. A leading - sorts downward.'),
  limit: wholeNumber.optional().describe('The most rows to keep.'),
}).describe("Groups and totals a step's rows.");

type ReportAction = z.infer<typeof schema>;

function columnsOf({ by, measures }: ReportAction): string {
  const kinds = entriesOf(measures).map(([name, measure]) => [name, Object.keys(objectOf(measure) ?? {})]);
  return JSON.stringify([Object.keys(objectOf(by) ?? {}), kinds]);
}

function checkColumns(action: ReportAction, { path, step, report }: CheckedAction): void {
  const refuse = (at: string[], message: string): void => report.error('invalid_report', pointer(path, ...at), message);
  const grouping = entriesOf(action.by).map(([name]) => name);
  for (const [name, measure] of entriesOf(action.measures)) {
    if (grouping.includes(name)) refuse(['measures', name], `"by" has a column ${quoted(name)} too. Rename one.`);
    if (objectOf(measure) && Object.keys(measure).length !== 1) {
      const kinds = '"count", "distinct", "sum", "avg", "min" and "max"';
      refuse(['measures', name], `A measure is exactly one of ${kinds}. Give each its own name.`);
    }
    if (placeholdersIn(measure?.count ?? null).length > 0) {
      const remedy = 'Write true, and put the report under a condition to count only some.';
      refuse(['measures', name, 'count'], `"count" counts every row, and reads no value. ${remedy}`);
    }
  }
  const names = [...grouping, ...entriesOf(action.measures).map(([name]) => name)];
  if (names.length === 0)
    refuse([], 'This report has no column. Add "measures", such as {"n": {"count": true}}, or "by".');
  const sort = isConstant(action.sort) ? action.sort.replace(/^-/, '') : undefined;
  if (sort !== undefined && !names.includes(sort))
    refuse(['sort'], `The report has no column ${quoted(sort)}. ${suggest(sort, names)}`.trim());
  // The reports of a step that share a name add to one table.
  const first = actionsOf(step).find(({ value }) => value.type === 'report' && value.name === action.name)?.value;
  if (first?.type === 'report' && columnsOf(first) !== columnsOf(action)) {
    const remedy = 'Rename one, or give both the same columns in the same order.';
    refuse(['name'], `An earlier report of this step has this name and other columns. ${remedy}`);
  }
}

export const reportAction: Descriptor<typeof schema> = {
  schema,
  pass: 'rowOnly',
  title: 'Report',
  hint: 'Group and total the rows',
  template: { name: 'totals', measures: { rows: { count: true } } },
  main: ['name', 'by', 'measures'],
  summary: ({ name }) => `memory.${shown(name)}`,
  writes: namedResult,
  check(action, site) {
    const { path, step, report } = site;
    if (!hasRows(step))
      report.warn('no_effect', path, 'A report adds up rows, and this step has none. Give it a "stream" or "forEach".');
    if (action.stream === false)
      report.warn('no_effect', `${path}/stream`, 'A report always runs for each row. Remove "stream".');
    checkColumns(action, site);
  },
};
