// Syntax that people bring from JavaScript, n8n, Handlebars, Liquid and JSONPath, each with how Stepwell says it.
// All of it is a warning: a key can hold any character, and text may be meant for another tool.

import { CHOICE, callAdvice, EACH, functionAdvice, STORE } from '../template/function-advice.ts';
import { isStore } from '../template/stores.ts';
import { parseTemplate } from '../template/syntax.ts';
import type { Placeholder } from '../template/template.ts';

interface Habit {
  shape: RegExp;
  /** Titles such as "Qty * Price" or "Paid? Y:N" have this shape too, so it is not looked for in a row's. */
  notInTitles?: true;
  advice(match: RegExpExecArray): string;
}

/** Longer text is no slip of habit, and the shapes below would be slow on it. */
const LONGEST = 300;
/** A nested placeholder, or a key in quoted brackets, which is how an author says that an odd name is meant. */
const MEANT = /\{\{.*\}\}|\b(?:M|R|RB|D)\{.*\}|\[\s*(?:"(?:[^"\\]|\\.)*"|'[^']*')\s*\]/g;
const METHODS = 'to[A-Z]\\w+|slice|substring|substr|pad[A-Z]\\w+|at|includes|join|split|format';
const STANDS_IN = '…';

const CONDITION = 'Compare values in a condition, as in {"value1": "{{payload.n}}", "operator": ">", "value2": 3}.';

function withPlaceholders(expression: string): string {
  return expression.replace(new RegExp(`\\b${STORE}(?:\\.\\w+|\\[\\d+\\])+`, 'g'), '{{$&}}');
}

function mathsAdvice({ input }: RegExpExecArray): string {
  const plain = !/[a-z…]/i.test(withPlaceholders(input).replace(/\{\{.*?\}\}/g, ''));
  return `Work numbers out in M{}, as in M{ ${plain ? withPlaceholders(input) : '{{payload.price}} * {{payload.count}}'} }.`;
}

/** The first that fits is the one reported. */
const IN_PLACEHOLDER: Habit[] = [
  {
    shape: /^(?:\$json|\$input\.(?:item|first\(\))\.json|\$(?=[.[]))(?:\.body\b)?([.[][\w.[\]…]*)?$/,
    advice: ([, path = '']) => `Write {{payload${path}}}.`,
  },
  { shape: /^\$(?:now|today)\b|^now$/, advice: () => 'Write D{} for now, or D{format=YYYY-MM-DD} for today.' },
  {
    shape: /^(?:\$?env|\$?vars|secrets|process\.env)\./,
    advice: () => 'Read a constant as {{store.<name>}}, and a secret as {{CREDENTIAL.<set>.<name>}}.',
  },
  {
    shape: /^\$(?:json|input)\b/,
    advice: () => 'What the step was given is {{payload}}, and a placeholder holds only a path into it.',
  },
  {
    shape: /^(?:\$node\b|\$\(|\$items\b|steps\.|\d+\.[a-z])/i,
    advice: () =>
      'Read a named request as {{http.<name>.data}}, and save anything else under "instance" for later steps.',
  },
  { shape: /^(?:[#/^]\s*(?:if|unless)\b|else\b)/, advice: () => CHOICE },
  { shape: /^(?:[#/^]\s*\w|this\b|@(?:index|key|first|last)\b)/, advice: () => `There are no blocks. ${EACH}` },
  { shape: /^>/, advice: () => 'There are no partials. Keep shared text in "store", and read it as {{store.<name>}}.' },
  {
    shape: /\?\.(?=[\w[])/,
    advice: ({ input }) =>
      `A missing value takes a default, however deep it is: {{${input.replace(/\?\.(?=\[)/g, '').replaceAll('?.', '.')} ?? null}}.`,
  },
  {
    shape: /\[\s*\*?\s*\](?=\.|$)|\.\*(?=\.|$)|\[\?|\w\.\.\w/,
    advice: () => `A path has no wildcards or filters. Write {{payload.items | where("paid", true) | pluck("sku")}}.`,
  },
  { shape: /^(.+?)\.-1\b/, advice: ([, list]) => `The last item is {{${list}[-1]}}.` },
  { shape: /\[(?:-?\d+:-?\d*|:-?\d+)\]/, notInTitles: true, advice: ({ input }) => callAdvice('slice', input) },
  {
    shape: new RegExp(`^(.+?)\\[(${STORE}\\.[^\\]]+)\\]`),
    advice: ([, list, key]) => `A key that comes from data has braces of its own: {{${list}[{{${key}}}]}}.`,
  },
  { shape: /\s\?\s.*:|\?\s*["'\d].*:|\sif\s.*\selse\s/, advice: () => CHOICE },
  {
    shape: /^(.+?)\s*(?:\|\||\?:|\sor(?=\s+["'\d]))\s*(?:["'](.*)["']|(-?[\d.]+|true|false|null|\[\]))$/,
    advice: ([, path, text, json]) => `Write {{${path} ?? ${json ?? JSON.stringify(text)}}}.`,
  },
  {
    shape: new RegExp(`\\|\\||\\sor\\s+${STORE}\\.`),
    advice: () => 'Defaults follow ??, as in {{payload.nickname ?? payload.name ?? "none"}}.',
  },
  {
    shape: /\|\s*([a-z_]\w*)/,
    advice: ({ 1: name = '', input, index }) =>
      `A placeholder starts with a store. ${callAdvice(name, input.slice(0, index))}`,
  },
  {
    shape: new RegExp(`[=!]=|&&|^!|\\s[<>]=?\\s+(?:[\\d"'-]|${STORE}\\.)|\\sand\\s+${STORE}\\.`),
    advice: () => CONDITION,
  },
  // A method. "Weight(kg)" is a title, so an unknown name needs brackets that are empty or hold quotes or an arrow.
  {
    shape: new RegExp(`^(${STORE}\\b.*?)\\.(?:(\\w+)\\((?:[)"'/]|[\\w, (]+\\)?\\s*=>)|(${METHODS})\\()`),
    advice: ([, value = '', name, known]) => callAdvice(name ?? known ?? '', value),
  },
  // A function, such as round(…), Math.round(…) or new Date().
  {
    shape: new RegExp(`^(?!${STORE}\\b)(?:new )?(?:\\w+\\.)?(\\w+)\\(`),
    advice: ({ 1: name = '', input }) => callAdvice(name, input),
  },
  {
    shape: new RegExp(`^([a-z]\\w*)\\s+${STORE}\\b`, 'i'),
    advice: ({ 1: name = '', input }) => `There are no helpers. ${callAdvice(name, input)}`,
  },
  {
    shape: /["']\s*[+~&]|[+~&]\s*["']/,
    advice: () => 'Join text by writing it side by side, as in "{{payload.first}} {{payload.last}}".',
  },
  { shape: new RegExp(`[-+*/%][\\s(]*${STORE}\\.`), advice: mathsAdvice },
  { shape: /[\w\])]\s*(?:\*\*?|\+)\s*[\d(]|\s[-/%]\s+[\d(]|\s[*+]\s/, notInTitles: true, advice: mathsAdvice },
  { shape: /\s\*\s+[\d.]+$/, advice: mathsAdvice },
];

const dataAdvice = ([, path = '']: RegExpExecArray): string =>
  `Write {{${isStore(/\w*/.exec(path)?.[0] ?? '') ? path : `payload.${path}`}}}.`;

/** These never reach a placeholder, so they would be sent as they are. */
const IN_TEXT: Habit[] = [
  // A name in capitals, as in ${HOME}, is more likely meant for a shell.
  { shape: /[$#]\{\s*((?:[a-z]|CREDENTIAL\b)[\w.[\]-]{0,200})[^{}]{0,200}\}/, advice: dataAdvice },
  { shape: new RegExp(`(?<![\\w{])\\{(${STORE}\\.[\\w.[\\]-]{1,200})\\}`), advice: dataAdvice },
  { shape: /<%[=-]?\s*([\w.[\]]{1,200})\s*%>/, advice: dataAdvice },
  { shape: /\$json\.([\w.[\]]{0,200}[\w\]])/, advice: dataAdvice },
  { shape: /@\{\w{1,40}\([^{}]{0,200}\}/, advice: () => 'Read data with a placeholder, such as {{payload.name}}.' },
  {
    shape: /\{%-?\s*([a-z]{1,20})\b[^{}%]{0,200}%\}/,
    advice: ([, tag = '']) => `There are no tags. ${functionAdvice(tag, '') ?? 'Keep a value with a "save".'}`,
  },
];

function firstOf(habits: Habit[], text: string): { found: string; advice: string } | undefined {
  for (const { shape, advice } of habits) {
    const match = shape.exec(text);
    if (match) return { found: match[0], advice: advice(match) };
  }
  return undefined;
}

const IN_TITLE = IN_PLACEHOLDER.filter(({ notInTitles }) => !notInTitles);

/** A message, if what a placeholder holds is another tool's expression and not a path. */
export function habitInPlaceholder({ source, written, store, path, optional }: Placeholder): string | undefined {
  if (source.length > LONGEST) return undefined;
  const isTitle = store === 'memory' && (path[0] === 'record' || path[0] === 'row');
  const habit = firstOf(
    isTitle ? IN_TITLE : IN_PLACEHOLDER,
    written.replace(MEANT, `.${STANDS_IN}`).replaceAll(`..${STANDS_IN}`, `.${STANDS_IN}`),
  );
  if (!habit) return undefined;
  const outcome = optional ? 'always give its default' : 'be undefined';
  const cause = `${source} is read as a plain path, so it would ${outcome}.`;
  const otherwise = isStore(store)
    ? ' If a key really has such a name, write it in brackets and quotes: ["name"].'
    : '';
  return `${cause} ${habit.advice}${otherwise}`;
}

/** A message, if the text around a template's placeholders has another tool's way of writing one. */
export function habitInText(text: string): string | undefined {
  const nodes = parseTemplate(text);
  for (const [index, node] of nodes.entries()) {
    const habit = typeof node === 'string' && firstOf(IN_TEXT, node);
    if (habit)
      return `${habit.found} is not a placeholder, so it would be sent as it is. ${habit.advice} Text that is meant for another tool belongs in "store".`;
    const [before, after] = [nodes[index - 1], nodes[index + 1]];
    if (
      typeof node === 'string' ||
      node.kind !== 'placeholder' ||
      typeof before !== 'string' ||
      typeof after !== 'string'
    )
      continue;
    if (before.endsWith('{') && after.startsWith('}'))
      return `In {${node.source}} the outer braces would be sent as text. Write ${node.source}.`;
  }
  return undefined;
}
