// What is wrong with the functions that a placeholder calls, whatever the data.
import { caught } from '../failure.ts';
import { parameterAt, readArgument, wrongCount } from '../functions/call.ts';
import type { Parameter } from '../functions/function.ts';
import { FUNCTIONS } from '../functions/table.ts';
import { callAdvice } from './function-advice.ts';
import type { TemplateProblem } from './inspect.ts';
import { callsIn } from './stages.ts';
import type { CallStage, PlaceholderNode } from './syntax.ts';

const BAR_IN_KEY = 'A key with a bar in it goes in brackets and quotes: ["a|b"].';

function problemOf({ name, args }: CallStage, value: string): [code: string, message: string] | undefined {
  const entry = FUNCTIONS.get(name);
  if (!entry) return ['unknown_function', `${callAdvice(name, value)} ${BAR_IN_KEY}`];
  const miscount = wrongCount(name, entry, args.length);
  if (miscount) return ['invalid_arguments', miscount];
  try {
    for (const [at, term] of args.entries()) {
      if (term.kind === 'literal') readArgument(name, parameterAt(entry, at) as Parameter, term.value);
    }
    return undefined;
  } catch (error) {
    return ['invalid_arguments', caught(error).message];
  }
}

export function problemsOfCalls(node: PlaceholderNode): TemplateProblem[] {
  return callsIn(node).flatMap((call) => {
    const [code, message] = problemOf(call, node.written) ?? [];
    return code ? [{ code, message: `${node.source} is broken. ${message}`, severity: 'error' }] : [];
  });
}

/** A sentence to add to a fault, if the placeholder has a filter as Liquid writes one: `| default: "none"`. */
export function filterAdvice({ source, written }: PlaceholderNode): string {
  const name = /\|\s*(\w+):/.exec(source)?.[1];
  return name ? ` ${callAdvice(name, written)}` : '';
}
