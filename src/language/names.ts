// Names in messages: how they are quoted and listed, and which one a misspelt name was meant to be.
import { distance } from 'fastest-levenshtein';

const LISTED = 20;
/** Bounds the search, since a definition can hold thousands of both wrong and right names. */
const COMPARED = 600;
const LONGEST = 80;

/** Words that people bring from other tools. */
const SYNONYMS = new Map(
  Object.entries({
    ...{ method: 'verb', query: 'params', http: 'https', request: 'https', fetch: 'https', next: 'nextStep' },
    ...{ contains: 'in', includes: 'in', startswith: 'sw', endswith: 'ew', equals: '==', eq: '==', '=': '==' },
    ...{ '<>': '!=', gt: '>', lt: '<', gte: '>=', lte: '<=', and: '&&', or: '||', average: 'avg', info: 'light' },
    ...{ credentials: 'CREDENTIAL', reply: 'return', set: 'save', append: 'push', wait: 'delay', body: 'data' },
  }),
);

export function quoted(name: string): string {
  return `"${name.length > LONGEST ? `${name.slice(0, LONGEST)}…` : name}"`;
}

export function listed(names: readonly string[]): string {
  const shown = names.slice(0, LISTED).map(quoted);
  const last = names.length > LISTED ? `${names.length - LISTED} others` : shown.pop();
  return shown.length > 0 ? `${shown.join(', ')} or ${last}` : (last ?? '');
}

function letters(name: string): string {
  return [...name].sort().join('');
}

/** Swapped letters, as in `=>` for `>=`, count as the smallest slip. */
function slip(given: string, name: string): number {
  const edits = distance(given, name);
  return edits === 2 && letters(given) === letters(name) ? 0.5 : edits;
}

/** The name that was probably meant, if any is close. With a `share`, only that share of its letters may be wrong. */
export function nearest(given: string, names: readonly string[], share?: number): string | undefined {
  const folded = given.slice(0, LONGEST).toLowerCase();
  const compared = names.slice(0, COMPARED);
  const synonym = SYNONYMS.get(folded);
  if (synonym && compared.includes(synonym)) return synonym;
  let best: string | undefined;
  let least = (share ? folded.length * share : Math.max(1, Math.round(folded.length * 0.4))) + 0.1;
  for (const name of compared) {
    const edits = slip(folded, name.slice(0, LONGEST).toLowerCase());
    if (edits < least) [best, least] = [name, edits];
  }
  return best;
}

/** A sentence that offers the nearest name, or else all of them, or else `otherwise`. */
export function suggest(given: string, names: readonly string[], otherwise = ''): string {
  const name = nearest(given, names);
  if (name !== undefined) return `Did you mean ${quoted(name)}?`;
  return names.length > 0 ? `Use ${listed(names)}. ${otherwise}`.trim() : otherwise;
}
