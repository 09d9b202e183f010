// The parts of a step, and which of them a pointer from the step leads to.
import { Box, CircleHelp, CloudDownload, GitBranch, ListOrdered, Rows3, Settings2 } from 'lucide-react';
import type { Presentation } from '../../language/actions/descriptor.ts';
import { requestSummary } from '../../language/actions/https.ts';
import { descriptorOf, takes } from '../../language/actions/index.ts';
import type { DefinitionPart } from '../../language/definition/schema.ts';
import type { Json, JsonObject } from '../../language/json/json.ts';
import { listAt, textAt, valueAt } from '../json/pointers.ts';
import { showValue } from '../json/typed.ts';
import { ACTION_LOOKS, type Look } from './actions.ts';

export type PartKind = Presentation & Look;

export const OPERATORS: Record<string, string> = {
  '==': 'equals',
  '!=': 'does not equal',
  '>': 'is more than',
  '<': 'is less than',
  '>=': 'is at least',
  '<=': 'is at most',
  tr: 'is truthy',
  '!tr': 'is not truthy',
  in: 'includes',
  '!in': 'does not include',
  fi: 'is found in',
  '!fi': 'is not found in',
  sw: 'starts with',
  '!sw': 'does not start with',
  ew: 'ends with',
  '!ew': 'does not end with',
  '&&': 'and (both truthy)',
  '||': 'or (either truthy)',
};

function comparisonSummary(comparison: Json): string {
  const side = (path: string): string => {
    const value = valueAt(comparison, path);
    return value === undefined ? '' : showValue(value).replace(/^\{\{([^{}]*)\}\}$/, '$1');
  };
  const operator = textAt(comparison, '/operator');
  const spoken = (/[a-z]/.test(operator) && Object.hasOwn(OPERATORS, operator) && OPERATORS[operator]) || operator;
  return textAt(comparison, '/use') || `${side('/value1')} ${spoken} ${side('/value2')}`.trim();
}

export const SOURCES = ['fetch', 'stream', 'forEach'] as const;

export const PARTS: Record<Exclude<DefinitionPart, 'action'>, PartKind> = {
  definition: {
    title: 'Properties',
    hint: 'Settings of the whole workflow',
    icon: Settings2,
    tone: 'grey',
    template: {},
    main: ['name', 'description', 'tags', 'logLevel', 'timezone', 'store', 'credentials', 'alerts'],
    summary: () => '',
  },
  step: {
    title: 'Step',
    hint: 'Collects data, checks conditions, runs actions',
    icon: Box,
    tone: 'grey',
    template: { eval: [{ conditions: [], actions: [] }] },
    main: ['name', 'id', 'description', 'onError'],
    summary: () => '',
  },
  fetch: {
    title: 'Fetch',
    hint: 'Get data before the conditions',
    icon: CloudDownload,
    tone: 'blue',
    template: { verb: 'GET', url: 'https://example.com/' },
    main: ['verb', 'url', 'headers', 'nextStep'],
    summary: requestSummary,
  },
  stream: {
    title: 'Stream',
    hint: 'Read a CSV, Excel or JSON file row by row',
    icon: Rows3,
    tone: 'amber',
    template: { file: '{{payload.file}}', headerIndex: 0 },
    main: ['file', 'url', 'headerIndex', 'delimiter'],
    summary: (stream) => textAt(stream.url ?? stream.file),
  },
  forEach: {
    title: 'For each',
    hint: 'Loop over a list or a count',
    icon: ListOrdered,
    tone: 'amber',
    template: { items: '{{payload.items}}' },
    main: ['items', 'count'],
    summary: (loop) => (loop.count === undefined ? textAt(loop.items) : `${textAt(loop.count)} times`),
  },
  entry: {
    title: 'Condition',
    hint: 'Run actions when comparisons hold',
    icon: GitBranch,
    tone: 'grey',
    template: { conditions: [{ value1: '{{payload.approved}}', operator: '==', value2: true }], actions: [] },
    main: ['name', 'conditions', 'group'],
    summary: (entry) =>
      listAt(entry.conditions)
        .map(comparisonSummary)
        .join(entry.conditionCombiner === '||' ? ' or ' : ' and '),
  },
};

/** The innermost part that holds a place in a step: `/eval/0/actions/1` for `/eval/0/actions/1/url`. */
export function partHolding(path: string): string {
  return /^\/(?:fetch|stream|forEach|eval\/\d+(?:\/actions\/\d+)?)(?=\/|$)/.exec(path)?.[0] ?? '';
}

export function partName(path: string): Exclude<DefinitionPart, 'definition'> {
  if (path.includes('/actions/')) return 'action';
  if (path.startsWith('/eval/')) return 'entry';
  return SOURCES.find((source) => path === `/${source}`) ?? 'step';
}

export function kindOf(name: DefinitionPart, part: JsonObject): PartKind {
  if (name !== 'action') return PARTS[name];
  const look = Object.entries(ACTION_LOOKS).find(([type]) => type === part.type)?.[1];
  return { ...descriptorOf(part), ...(look ?? { icon: CircleHelp, tone: 'red' }) };
}

/** What to call the part at a pointer from its step, in the middle of a sentence. */
export function partNoun(path: string, part: JsonObject): string {
  const name = partName(path);
  return name === 'action' ? 'action' : kindOf(name, part).title.toLowerCase();
}

/** What an action, or a fetch, calls the ways in which it leads to other steps. */
export function edgeNoun(part: JsonObject): 'key' | 'port' | 'branch' {
  return takes(part, 'ports') ? 'port' : part.type === 'parallel' ? 'branch' : 'key';
}
