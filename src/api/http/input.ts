// The query and the body of a management route. Nothing in them is passed over: a filter that was ignored would list
// everything, and a script would then retry or delete it all.
import { z } from 'zod';
import { invalidRequest } from '../../language/failure.ts';
import { quoted, suggest } from '../../language/names.ts';
import { oncePerObject } from '../../language/remember.ts';
import { gatherLabels } from '../../services/index/index.ts';
import { queryOf } from './form.ts';
import { readJson, readPayload } from './payload.ts';

const MOST_PROBLEMS = 20;
/** These choose no items, so an empty one can count as none. An empty filter is often a script's unset variable. */
const MAY_BE_EMPTY = new Set(['cursor', 'after', 'limit', 'sort']);
const NOTHING = z.strictObject({});

/** Zod's own message names what is unknown, but not what was meant. */
function describeUnknown(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'unrecognized_keys') return undefined;
  const known = Object.keys((issue.inst as z.ZodObject).shape);
  const advice = (name: string): string => (known.length > 0 ? suggest(name, known) : 'This route takes none.');
  return issue.keys
    .slice(0, MOST_PROBLEMS)
    .map((name) => `${quoted(name)} is unknown. ${advice(name)}`)
    .join(' ');
}

function check(schema: z.ZodObject, value: unknown, place: string): unknown {
  const result = schema.safeParse(value, { error: describeUnknown });
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, MOST_PROBLEMS).map(({ path, message }) => ({
    path: path.map((segment) => `/${String(segment)}`).join(''),
    message,
  }));
  const list = problems.map(({ path, message }) => (path ? `${path.slice(1)}: ${message}` : message)).join('; ');
  throw invalidRequest(`The ${place} is not valid. ${list}`, { problems });
}

const strictly = oncePerObject((schema: z.ZodObject): z.ZodObject => schema.strict());

export function checkedQuery(request: Request, schema: z.ZodObject = NOTHING): unknown {
  // Each `label.<name>` is a part of `label`.
  const isKnown = (name: string): boolean => Object.hasOwn(schema.shape, name.replace(/^label\..*/s, 'label'));
  const given = Object.entries(queryOf(request));
  const [repeated] = given.find(([name, value]) => isKnown(name) && Array.isArray(value)) ?? [];
  if (repeated) {
    const problems = [{ path: `/${repeated}`, message: 'Give it once.' }];
    throw invalidRequest(`The query has "${repeated}" more than once. Give it once.`, { problems });
  }
  const [empty] = given.find(([name, value]) => isKnown(name) && value === '' && !MAY_BE_EMPTY.has(name)) ?? [];
  if (empty) {
    const message = 'Give it a value, or leave it out.';
    throw invalidRequest(`The query's "${empty}" is empty. ${message}`, { problems: [{ path: `/${empty}`, message }] });
  }
  const filled = given.filter(([name, value]) => value !== '' || !isKnown(name));
  const query = Object.fromEntries(filled);
  return check(strictly(schema), isKnown('label') ? gatherLabels(query) : query, 'query');
}

/** With no schema the body must be empty. It is then read as a form too, so that `-d force=true` is named. */
export async function checkedBody(request: Request, schema?: z.ZodObject): Promise<unknown> {
  if (schema) return check(strictly(schema), await readJson(request), 'body');
  return request.body && check(NOTHING, (await readPayload(request)) ?? {}, 'body');
}
