import { z } from 'zod';
import { listOf, objectOf } from '../definition/reads/parts.ts';
import { filled, isDynamic, json, numeric } from '../definition/schema/common.ts';
import { comparisons } from '../definition/schema/conditions.ts';
import { marked, omissible, textsIn } from '../definition/schema/roles.ts';
import type { Condition } from '../definition/schema.ts';
import { tidy } from '../definition/tidy.ts';
import { flag, functionFlags } from '../functions/flag-schema.ts';
import { readModifiers, readPattern } from '../functions/replace.ts';
import { argumentsOf, MODES, parseLocation } from '../functions/save-flags.ts';
import { isObject, type Json, walk } from '../json/json.ts';
import { nearest, quoted } from '../names.ts';
import { parsePath } from '../template/syntax.ts';
import type { Report } from '../validate/problems.ts';
import { isConstant, isText } from '../validate/workflow.ts';
import { type Descriptor, schemaOf, shown } from './descriptor.ts';

const flags = z.strictObject({
  ...functionFlags,
  // Marked, because comparisons are checked as such, and not as loose templates.
  where: flag(
    marked(comparisons, { role: 'verbatim' }),
    'Keeps the items for which these comparisons of {{item}} hold.',
  ),
  map: omissible(json).optional().describe('What each item becomes, written with {{item}}.'),
  push: z.boolean().optional().describe('Appends the value to an array.'),
  spread: z.boolean().optional().describe("Appends an array's items to an array."),
  increment: flag(numeric(z.number()), 'Adds this to the number there.'),
  remove: z.boolean().optional().describe('Deletes the location.'),
});

/** `increment` and `remove` don't look at the value. */
function withoutUnusedValue(entry: Json): Json {
  const ignored = ['increment', 'remove'].some((name) => (walk(entry, ['2', name]) ?? false) !== false);
  return ignored && Array.isArray(entry) ? entry.with(1, null) : entry;
}

const entry = z
  .tuple([
    filled.describe('A path under instance or memory, or labels.<name>.'),
    omissible(json).optional(),
    flags.optional(),
  ])
  .describe('[location, value, flags]');

const schema = schemaOf('save', {
  store: z
    .array(marked(entry, { used: withoutUnusedValue }))
    .describe('A list of [location, value, flags] entries. They apply in order, all or none.'),
}).describe('Saves values under instance, memory or labels.');

function tidyEntry(entry: Json): Json {
  if (!Array.isArray(entry) || entry.length !== 3) return entry;
  const [location = null, value = null, flags = null] = entry;
  if (flags === null) return [location, value];
  if (!isObject(flags)) return entry;
  // The setting of `map` is data, in which null is a value.
  const set = Object.entries(tidy(flags)).map(([name, flag]) => [
    name,
    isObject(flag) && name !== 'map' ? tidy(flag) : flag,
  ]);
  return [location, value, Object.fromEntries(set)];
}

const WRITABLE = ['instance', 'memory', 'labels'];

/** A save to any other location is ignored. */
export function isWritable([store, ...rest]: (string | null)[]): boolean {
  return WRITABLE.includes(store ?? '') && rest.length > 0;
}

function checkLocation(location: string, path: string, report: Report): void {
  const [store = null, ...rest] = parseLocation(location);
  const fromEnd: number[] = [];
  if (parsePath(location, fromEnd) && fromEnd.length > 0) {
    const remedy = 'Work the position out, as in instance.list[M{ {{instance.list.length}} - 1 }].';
    report.error('invalid_value', path, `A location can't count from the end of an array. ${remedy}`);
  }
  if (isWritable([store, ...rest])) return;
  const meant = rest.length > 0 && nearest(store ?? '', WRITABLE);
  const remedy = meant ? `Did you mean ${quoted(meant)}?` : 'Write a location such as "instance.total".';
  if (isDynamic(store ?? '')) {
    report.error('placeholder_in_name', path, `A placeholder can't choose the store to save to. ${remedy}`);
  } else {
    const cause = `${quoted(location)} is not under "instance", "memory" or "labels", so this entry is ignored.`;
    report.warn('save_ignored', path, `${cause} ${remedy}`);
  }
}

function checkEntry([location, value, given]: z.infer<typeof entry>, path: string, report: Report): void {
  if (isText(location)) checkLocation(location, `${path}/0`, report);
  const flags = objectOf(given) ?? {};
  const [mode, other] = MODES.filter((name) => flags[name] !== undefined && flags[name] !== false);
  if (other) {
    report.error(
      'conflicting_properties',
      `${path}/2/${other}`,
      `"${mode}" and "${other}" each say how to store the value. Keep one.`,
    );
  }
  if (location !== undefined && value === undefined) {
    report.error('missing_property', path, 'This entry has no value. Write [location, value], and then any flags.');
  }
  for (const [name, setting] of Object.entries(flags))
    checkPatterns(name, setting as Json, `${path}/2/${name}`, report);
}

/** The schema has checked every other kind of argument. */
function checkPatterns(name: string, setting: Json, base: string, report: Report): void {
  for (const { parameter, path, written } of argumentsOf(name, setting)) {
    const read = (): void => {
      if (parameter.kind === 'pattern' && isText(written)) readPattern(written);
      if (parameter.kind === 'modifiers' && isConstant(written)) readModifiers(written);
    };
    report.attempt([base, ...path].join('/'), read, 'invalid_pattern');
  }
}

/** A `map` may put any part of the value, or of its own template, anywhere. So all their placeholders count as one text. */
function madeFrom(value: Json | undefined, flags: unknown): Json | undefined {
  const map = walk(flags as Json, ['map']);
  if (!map) return value;
  return textsIn([value ?? null, map], '')
    .map((text) => text.value)
    .join(' ');
}

export const saveAction: Descriptor<typeof schema> = {
  schema,
  pass: 'row',
  title: 'Save',
  hint: 'Keep values in the instance',
  template: { store: [['instance.request', '{{payload}}']] },
  main: ['store'],
  summary: ({ store }) =>
    listOf(store)
      .map((entry) => shown(walk(entry as Json, ['0'])))
      .join(', '),
  writes: ({ store }) =>
    listOf(store)
      .filter((entry) => Array.isArray(entry) && isText(entry[0]))
      .map(([location, value, flags]) => ({
        location: parseLocation(location),
        about: 'saved',
        value: madeFrom(value, flags),
      }))
      .filter(({ location }) => isWritable(location)),
  filters: ({ store }) =>
    listOf(store).flatMap((entry, index) => {
      const conditions = walk(entry as Json, ['2', 'where']);
      return Array.isArray(conditions) ? [{ value: { conditions } as Condition, path: `/store/${index}/2` }] : [];
    }),
  check({ store }, { path, report }) {
    for (const [index, entry] of listOf(store).entries()) {
      if (Array.isArray(entry)) checkEntry(entry, `${path}/store/${index}`, report);
    }
  },
  recognises: ({ store }) => Array.isArray(store),
  normalise: (action) => (Array.isArray(action.store) ? { ...action, store: action.store.map(tidyEntry) } : action),
};
