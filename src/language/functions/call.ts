// Calls a function: reads its value and arguments, charges for the work, and keeps track of secrets.

import type { Json } from '../json/json.ts';
import { toNumber } from '../json/numbers.ts';
import { listed } from '../names.ts';
import { rememberingLast } from '../remember.ts';
import { COST } from '../template/fuel.ts';
import { checkSize, type Scope } from '../template/scope.ts';
import { ARGUMENTS, type Parameter, readValue, signatureOf, type ValueFunction, wrongArgument } from './function.ts';

/** Takes the arguments in the order of the parameters, with undefined for one that is left out. */
type Call = (given: readonly (Json | undefined)[]) => Applied;
export type Applied = (value: Json, scope: Scope) => Json;

export function parameterAt({ parameters }: ValueFunction, at: number): Parameter | undefined {
  return parameters[at] ?? (parameters.at(-1)?.repeats && parameters.at(-1));
}

/** A message, if the function can't take this many arguments. */
export function wrongCount(name: string, entry: ValueFunction, count: number): string | undefined {
  const tooFew = count < entry.parameters.filter(({ optional }) => !optional).length;
  if (!tooFew && (count === 0 || parameterAt(entry, count - 1))) return undefined;
  return `"${name}" has too ${tooFew ? 'few' : 'many'} arguments. Write it as ${signatureOf(name, entry)}.`;
}

export function readArgument(name: string, { name: label, kind, words, range }: Parameter, given: Json): unknown {
  const what = `The "${label}" of "${name}"`;
  if (words && !words.includes(given as string)) throw wrongArgument(what, given, listed(words));
  if (range) {
    const number = toNumber(given, what);
    if (!Number.isInteger(number) || number < range[0] || number > range[1]) {
      throw wrongArgument(what, given, `a whole number from ${range[0]} to ${range[1]}`);
    }
  }
  return ARGUMENTS[kind](given, what);
}

function costOf(value: Json): number {
  return typeof value === 'string' ? value.length : Array.isArray(value) ? value.length * COST.item : 0;
}

/** For one place in a definition, where a pattern is then compiled only once. */
export function compileCall(name: string, entry: ValueFunction): Call {
  const { takes, parameters, keepsSecrets, apply } = entry;
  const readers = parameters.map((parameter) => {
    const read = (given: Json): unknown => readArgument(name, parameter, given);
    // A value may be large, and is not held on to.
    return parameter.kind === 'value' ? (given: Json) => given : rememberingLast(read);
  });
  const what = `The result of "${name}"`;
  return (given) => {
    const args = given.map((one, at) => (one === undefined ? one : (readers[at] ?? readers.at(-1))?.(one)));
    const sources = given.filter((one) => one !== undefined);
    return (value, scope) => {
      const result = apply(readValue(name, takes, value), args, scope);
      // A function that can make much from little checks before it builds. This is for those that grow only a little.
      if (typeof result === 'string') checkSize(result.length, what);
      scope.spend?.(COST.item + (typeof value === 'string' ? value.length : 0) + costOf(result));
      const isSafe = result === value || (keepsSecrets === 'ofArrays' ? Array.isArray(value) : keepsSecrets);
      if (!isSafe) scope.derived?.(sources.length === 0 ? [value] : [value, ...sources], result);
      return result;
    };
  };
}
