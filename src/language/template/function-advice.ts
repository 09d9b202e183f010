// How Stepwell says what other tools call a method, a filter or a helper.
import { signatureOf } from '../functions/function.ts';
import { FUNCTIONS } from '../functions/table.ts';
import { nearest, quoted } from '../names.ts';
import { STORE_NAMES } from './stores.ts';

/** A pattern for the name of any store. */
export const STORE = `(?:${STORE_NAMES.join('|')})`;
export const CHOICE = 'To choose between values, save each under its own condition of one "group".';
export const EACH = 'Go through a list with "forEach", and read each item as {{memory.record}}.';

type Advice = (value: string) => string;

const piped =
  (call: string): Advice =>
  (value) =>
    `Write {{${value} | ${call}}}.`;

/** The names are in lower case and without underscores. The first that fits is used. */
const ADVICE: [RegExp, Advice][] = [
  [/^(?:to)?(?:locale)?(?:lower|down)(?:case)?$/, piped('lowercase')],
  [/^(?:to)?(?:locale)?(?:upper|up)(?:case)?$/, piped('uppercase')],
  [/^(?:trim|[lr]?strip$)/, piped('trim')],
  [/^(?:replace|remove)/, piped('replace("a", "b")')],
  [/^split$/, piped('split(",")')],
  [/^join$/, piped('join(", ")')],
  [/^(?:slice|substr|substring)$/, piped('slice(0, 5)')],
  [/^(?:parse|parsejson|fromjson)$/, piped('parse("json")')],
  [/^(?:stringify|tojson)$/, piped('json')],
  [/^(?:tostring|string)$/, piped('text')],
  [/^(?:size|len|count)$/, piped('length')],
  [/^(?:at|pop)$/, (value) => `The last item is {{${value}[-1]}}.`],
  [/^(?:default|ifempty)$/, (value) => `Write a default after ??, as in {{${value} ?? "none"}}.`],
  [/^round$/, piped('round(2)')],
  [/^tofixed$/, piped('fixed(2)')],
  [/^(?:parseint|parsefloat|tonumber|int|float)$/, piped('number')],
  [/^(?:plus|minus|times|dividedby|modulo)$/, (value) => `Work numbers out in M{}, as in M{floor({{${value}}} / 2)}.`],
  [/^(?:append|prepend)$/, piped('concat("!")')],
  [/^(?:uniq|distinct)$/, piped('unique')],
  [/^(?:encodeuri|urlescape)/, piped('urlencode')],
  [/^(?:btoa|b64encode|base64encode)$/, piped('base64')],
  [/^(?:atob|b64decode|base64decode)$/, piped('unbase64')],
  [/^omit$/, (value) => `Write {{${value} | without("name")}} to drop a property, or {{${value} ?? omit}}.`],
  [/^random$/, () => 'Write R{1,100} for a random number.'],
  [
    /date|^now$|^(?:to)?format$|^toisostring$|^moment$/,
    (value) => `Write D{} for now, or D{date={{${value}}}^format=YYYY-MM-DD}.`,
  ],
  [
    /^(?:includes|contains|startswith|endswith|indexof)$/,
    () => 'Use a condition with the operator "in", "sw" or "ew".',
  ],
  [/^map$/, (value) => `Write {{${value} | pluck("name")}}, or save it with the flag "map".`],
  [/^(?:filter|find)$/, (value) => `Write {{${value} | where("paid", true)}}, or save it with the flag "where".`],
  [/^(?:reduce|total)$/, piped('sum("price")')],
  [/^(?:foreach|each|for)$/, () => EACH],
  [/^(?:if|unless|else|elsif|elif|case|when|eq)$/, () => CHOICE],
];

/** `near` is the text in which the value that it is applied to is named. */
export function functionAdvice(name: string, near: string): string | undefined {
  const value = new RegExp(`\\b${STORE}\\b(?:[.\\w-]|\\[\\d+\\])*`).exec(near)?.[0] ?? 'payload.value';
  const folded = name.toLowerCase().replaceAll('_', '');
  const ours = [...FUNCTIONS].find(([known]) => known.toLowerCase() === folded);
  const advice = ADVICE.find(([names]) => names.test(folded))?.[1] ?? (ours && piped(signatureOf(...ours)));
  return advice?.(value);
}

/** The same, for a name that is surely meant as a function's. */
export function callAdvice(name: string, near: string): string {
  const meant = nearest(name, [...FUNCTIONS.keys()]);
  const advice =
    functionAdvice(name, near) ?? (meant ? `Did you mean ${quoted(meant)}?` : 'The manual lists those that there are.');
  return FUNCTIONS.has(name) ? advice : `There is no function ${quoted(name)}. ${advice}`;
}
