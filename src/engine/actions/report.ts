import type { ActionOf } from '../../language/definition/schema.ts';
import { Failure } from '../../language/failure.ts';
import { readItemPath } from '../../language/functions/item-path.ts';
import { sorted } from '../../language/functions/sort.ts';
import { readAmount } from '../../language/json/amounts.ts';
import {
  isExactNumber,
  type Json,
  type JsonObject,
  mapLeaves,
  setOwn,
  stringifyJson,
} from '../../language/json/json.ts';
import { compareNumbers, shortNumberIn } from '../../language/json/numbers.ts';
import { LIMITS } from '../../language/limits.ts';
import { compileChoice } from '../../language/template/choices.ts';
import { COST } from '../../language/template/fuel.ts';
import { compileOptionalNumber, WHOLE } from '../../language/template/ranges.ts';
import { compileTemplate } from '../../language/template/template.ts';
import type { ActionContext, Operation, Site } from '../steps/operation.ts';
import { isEmpty, MEASURES, type MeasureKind } from './report-measures.ts';

/** Each group's `by` values and its measures' tallies, in order of first appearance. The key is those values as JSON. */
type Groups = Record<string, [by: Json[], tallies: Json[]]>;

function respelt(leaf: Json): Json {
  return isExactNumber(leaf) && compareNumbers(leaf, Number(leaf)) === 0 ? Number(leaf) : leaf;
}

/** Text by which equal values are known, so that 10 and 10.0 fall in one group. */
function identityOf(values: Json[]): string {
  return stringifyJson(mapLeaves(values, respelt));
}

/** Text without the differences that nobody can see: spaces around it, no-break spaces, and how accents are encoded. */
function tidied(value: Json): Json {
  if (typeof value !== 'string') return value;
  return /[^ -~]/.test(value) ? value.trim().replaceAll('\u00a0', ' ').normalize() : value.trim();
}

/** The key of some values in a table. A report begun by release 0.1.0 may have them under their untidied spelling. */
function keyIn(table: Record<string, unknown> | undefined, values: Json[], prefix = ''): string {
  const key = prefix + identityOf(values);
  if (table?.[key]) return key;
  return prefix + identityOf(values.map(tidied));
}

function currencyOf(value: Json): string | undefined {
  return typeof value === 'string' && Number.isNaN(shortNumberIn(value)) ? readAmount(value)?.currency : undefined;
}

function mixedCurrencies(what: string, first: string, second: string): Failure {
  const remedy = 'Group the report by currency, or put the value in M{} if they are the same.';
  return new Failure('not_a_number', `${what} has amounts in both ${first} and ${second}. ${remedy}`);
}

export function compileReport(action: ActionOf<'report'>, site: Site): Operation {
  const part = { ...site.part, title: `the report "${action.name}"` };
  const by = Object.entries(action.by ?? {}).map(([name, value]) => ({ name, fill: compileTemplate(value) }));
  const measures = Object.entries(action.measures ?? {}).map(([name, measure]) => {
    const [kind, value] = Object.entries(measure)[0] as [MeasureKind, Json];
    const fill = compileTemplate(kind === 'count' ? true : value);
    return { name, what: `The measure "${name}"`, kind, fill, ...MEASURES[kind] };
  });
  const limit = compileOptionalNumber('limit', action.limit, WHOLE);
  const orders = [...by, ...measures].flatMap(({ name }) => [name, `-${name}`]);
  const sort = action.sort === undefined ? undefined : compileChoice('sort', action.sort, orders);
  const groupsSlot = site.slot<Groups>(`groups.${action.name}`);
  // The values that each group's `distinct` measures have counted.
  const seenSlot = site.slot<Record<string, 1>>(`seen.${action.name}`);
  // The currency of each group's measures, where their values have named one.
  const currenciesSlot = site.slot<Record<string, string>>(`currencies.${action.name}`);
  // The size of all the step's reports together.
  const bytesSlot = site.slot<number>('bytes');

  function grow(context: ActionContext, key: string): void {
    const bytes = (context.get(bytesSlot) ?? 0) + key.length * 2 + measures.length * 16;
    if (bytes > LIMITS.dataBytes) {
      throw new Failure('limit_exceeded', `The groups and distinct values of ${part.title} are over 16 MiB.`);
    }
    context.set(bytesSlot, bytes);
  }

  function addRow(context: ActionContext): void {
    const filled = context.fill(part, (scope) => {
      scope.spend?.((by.length + measures.length) * COST.reportCell);
      const values = by.map((column) => column.fill(scope));
      const key = keyIn(context.get(groupsSlot), values);
      const group = context.get(groupsSlot)?.[key];
      const firstSeen: string[] = [];
      const currencies: [string, string][] = [];
      const tallies = measures.map((measure, at) => {
        const tally = group?.[1][at] ?? measure.empty;
        const value = measure.fill(scope);
        if (isEmpty(value)) return tally;
        if (measure.kind === 'distinct') {
          const seen = keyIn(context.get(seenSlot), [at, value], key);
          if (context.get(seenSlot)?.[seen]) return tally;
          firstSeen.push(seen);
        }
        const currency = measure.numeric && currencyOf(value);
        if (currency) {
          const known = context.get(currenciesSlot)?.[`${key}${at}`];
          if (!known) currencies.push([`${key}${at}`, currency]);
          else if (known !== currency) throw mixedCurrencies(measure.what, known, currency);
        }
        return measure.add(tally, value, measure.what, scope.timezone);
      });
      return { key, group, values, tallies, firstSeen, currencies };
    });
    if (!filled) return;
    const { key, group, values, tallies, firstSeen, currencies } = filled;
    for (const added of group ? firstSeen : [key, ...firstSeen]) grow(context, added);
    for (const seen of firstSeen) context.setEntry(seenSlot, seen, 1);
    for (const [cell, currency] of currencies) {
      grow(context, cell);
      context.setEntry(currenciesSlot, cell, currency);
    }
    context.setEntry(groupsSlot, key, [group?.[0] ?? (context.keep(values.map(tidied), 'A group') as Json[]), tallies]);
    context.note('report_added', 'Added to the report.', { by: values });
  }

  function conclude(context: ActionContext): void {
    const groups = Object.values(context.get(groupsSlot) ?? {});
    if (by.length === 0 && groups.length === 0) groups.push([[], []]);
    const rows = groups.map(([values, tallies]) => {
      const row: JsonObject = {};
      for (const [at, { name }] of by.entries()) setOwn(row, name, values[at] ?? null);
      for (const [at, { name, result, empty }] of measures.entries()) setOwn(row, name, result(tallies[at] ?? empty));
      return row;
    });
    const filled = context.fill(part, (scope) => {
      scope.spend?.(rows.length * (sort ? Math.log2(rows.length + 1) : 1) * COST.comparison);
      const order = sort?.(scope);
      return (order ? sorted(rows, readItemPath(order), scope) : rows).slice(0, limit(scope));
    });
    if (!filled) return;
    const report = context.keep(filled, 'The report');
    context.rememberWithinLimit(action.name, report);
  }

  return {
    start(context) {
      addRow(context);
      if (!context.perRow) conclude(context);
      return 'next';
    },
    conclude,
  };
}
