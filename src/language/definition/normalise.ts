// Turns what Yabbr exports into the one form that the schema describes. Anything wrong is left for the validator.
import { distance } from 'fastest-levenshtein';
import { ACTIONS, takes } from '../actions/index.ts';
import { isObject, type Json, type JsonObject } from '../json/json.ts';
import { isBlank, tidy, without } from './tidy.ts';

const EXPORT_MARKS = ['workflowId', 'created', 'lastUpdated'];
const SKIP_NOTE =
  'as a Yabbr export it was given "onUndefined": "skip", so what holds an undefined placeholder is skipped. Set "fail" to have the step fail instead.';

interface Context {
  newId(): string;
  notes: string[];
  /** Whether the steps were uploaded, so that any of them may be an export. */
  uploaded: boolean;
  /** The workflow's own `onUndefined`, which a setting written into a step would overrule. */
  onUndefined: Json | undefined;
}

/** Whether a step has a property that only Yabbr writes. */
export function hasExportMarks(step: object): boolean {
  return EXPORT_MARKS.some((name) => name in step);
}

/** Replaces each object in the list `owner[name]`, if that is a list. */
function mapObjects(owner: JsonObject, name: string, change: (item: JsonObject) => JsonObject): void {
  const list = owner[name];
  if (Array.isArray(list)) owner[name] = list.map((item) => (isObject(item) ? change(item) : item));
}

function normaliseKey(input: JsonObject): JsonObject {
  const key = tidy(input);
  return (key.name ?? '') === '' && typeof key.id === 'string' ? { ...key, name: key.id } : key;
}

function normaliseComparison(input: JsonObject): JsonObject {
  const comparison = tidy(input);
  const modifiers = comparison.modifiers ?? null;
  return isObject(modifiers)
    ? { ...comparison, modifiers: without(modifiers, (_, list) => list === null) }
    : comparison;
}

/** What a fetch, a stream and an action have in common. */
function normalisePart(input: JsonObject): JsonObject {
  const part = tidy(input);
  if (part.name === '') delete part.name;
  mapObjects(part, 'nextStep', normaliseKey);
  mapObjects(part, 'retry', tidy);
  mapObjects(part, 'failWhen', normaliseComparison);
  return part;
}

/** The request inside `{"action": {...}}`. */
function unwrapped(source: Json | undefined): JsonObject | undefined {
  if (source === undefined || !isObject(source)) return undefined;
  const { action = null, ...rest } = source;
  return isObject(action) ? { ...rest, ...action } : undefined;
}

function normaliseSource(step: JsonObject, name: 'fetch' | 'stream' | 'forEach'): void {
  const input = step[name] ?? null;
  if (!isObject(input)) return;
  const source = normalisePart(unwrapped(input) ?? input);
  if (name === 'stream' && source.url === '') delete source.url;
  // An empty `items` is a list to loop over, not a blank.
  const none = name === 'forEach' ? isBlank(source) : Object.values(source).every(isBlank);
  if (none) delete step[name];
  else step[name] = source;
}

/** Exports carry empty properties that their action has no use for, such as `"nextStep": []`. */
function dropUnused(action: JsonObject): JsonObject {
  const unused = (name: string): boolean => ['nextStep', 'body', 'headers'].includes(name) && !takes(action, name);
  return without(action, (name, value) => unused(name) && isBlank(value));
}

/** A misspelt type of ours, or properties that don't fit, stay an error: a guess would run the wrong thing. */
function recognise(action: JsonObject, given: string): string | undefined {
  const types = [...ACTIONS.keys()];
  const fits = (type: string): boolean =>
    Object.keys(dropUnused({ ...action, type })).every((name) => takes({ type }, name));
  const type = types.find((known) => ACTIONS.get(known)?.recognises?.(action) && fits(known));
  const misspelt = types.some(
    (known) => known !== type && distance(known.toLowerCase(), given.toLowerCase()) <= known.length / 3,
  );
  return misspelt ? undefined : type;
}

function normaliseAction(input: JsonObject, note: ((text: string) => void) | undefined): JsonObject {
  const action = normalisePart(input);
  if (typeof action.type !== 'string') return action;
  const type = (note && !ACTIONS.has(action.type) && recognise(action, action.type)) || action.type;
  if (type !== action.type)
    note?.(`an action of type "${action.type}" was read as "${type}", going by its properties.`);
  const descriptor = ACTIONS.get(type);
  return descriptor ? dropUnused({ ...(descriptor.normalise?.(action) ?? action), type }) : action;
}

function normaliseCondition(input: JsonObject): JsonObject {
  const condition = tidy(input);
  mapObjects(condition, 'conditions', normaliseComparison);
  return condition;
}

/**
 * A wrong guess would have work skipped without a failure, so this asks more than recognising an action does.
 * Anyone may upload a step, or give it a null id: that counts only along with another of Yabbr's habits.
 */
function isSurelyExport(input: JsonObject, hasRecognisedAction: boolean): boolean {
  const sources = [input.fetch, input.stream];
  if (hasExportMarks(input) || sources.some(unwrapped)) return true;
  return input.id === null && (hasRecognisedAction || sources.some((source) => isObject(source) && isBlank(source)));
}

function normaliseStep(input: JsonObject, context: Context): JsonObject {
  const tidied = tidy(input);
  const step = tidied.id === undefined ? { id: context.newId(), ...tidied } : tidied;
  const mayBeExport = context.uploaded || input.id === null || hasExportMarks(input);
  const title = [step.name, step.id].find((text) => typeof text === 'string' && text !== '');
  const note = (text: string): number => context.notes.push(`Step "${title}": ${text}`);
  const earlierNotes = context.notes.length;
  for (const name of ['fetch', 'stream', 'forEach'] as const) normaliseSource(step, name);
  mapObjects(step, 'eval', (item) => {
    const entry = normaliseCondition(item);
    mapObjects(entry, 'actions', (action) => normaliseAction(action, mayBeExport ? note : undefined));
    return entry;
  });
  const recognised = context.notes.length > earlierNotes;
  if (step.onUndefined === undefined && context.onUndefined === undefined && isSurelyExport(input, recognised)) {
    step.onUndefined = 'skip';
    note(SKIP_NOTE);
  }
  return step;
}

/** Steps that are uploaded to a workflow with this `onUndefined`. `notes` says what was recognised as an export's. */
export function normaliseSteps(
  steps: JsonObject[],
  newId: () => string,
  onUndefined?: Json,
): { steps: JsonObject[]; notes: string[] } {
  const context: Context = { newId, notes: [], uploaded: true, onUndefined };
  return { steps: steps.map((step) => normaliseStep(step, context)), notes: context.notes };
}

/** A whole definition. Here an unknown action type is recognised only in a step that bears the marks of an export. */
export function normaliseDefinition(input: Json, newId: () => string): { definition: Json; notes: string[] } {
  if (!isObject(input)) return { definition: input, notes: [] };
  const definition = tidy(input);
  const context: Context = { newId, notes: [], uploaded: false, onUndefined: definition.onUndefined };
  mapObjects(definition, 'steps', (step) => normaliseStep(step, context));
  mapObjects(definition, 'schedules', tidy);
  return { definition, notes: context.notes };
}
