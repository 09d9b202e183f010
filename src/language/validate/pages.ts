// Pages, and what a step reads of the answer to one.

import { partsOf } from '../definition/reads/fields.ts';
import { initialStepId, stepEdges } from '../definition/reads/graph.ts';
import { keysOf, listOf, objectOf, objectsIn, type Placed } from '../definition/reads/parts.ts';
import { isDynamic } from '../definition/schema/common.ts';
import type { Step } from '../definition/schema.ts';
import { isObject, type Json, type JsonObject, toText, walk } from '../json/json.ts';
import { segmentsOf } from '../json/pointer.ts';
import { quoted, suggest } from '../names.ts';
import { ACTION, pageOf, payloadNames } from '../pages/page.ts';
import type { PageDefinition } from '../pages/schema.ts';
import { localeOf, type OwnWords } from '../pages/words.ts';
import { oncePerObject } from '../remember.ts';
import type { Placeholder } from '../template/template.ts';
import type { Report } from './problems.ts';
import { type CheckedWorkflow, isConstant, isText } from './workflow.ts';

const CODE = 'invalid_page';
const FIELD_NAME = /^\p{L}[\p{L}\p{M}\p{N}_-]*$/u;

function checkWords(words: OwnWords | undefined, path: string, report: Report): void {
  const lang = objectOf(words)?.lang;
  if (typeof lang === 'string' && !localeOf(lang))
    report.error(CODE, `${path}/lang`, `${quoted(lang)} is not a language tag. Write one such as "de" or "pt-BR".`);
}

/** A browser sends only the value, so two with the same could not be told apart. */
function checkDistinct(choices: readonly unknown[], path: string, report: Report): void {
  const seen = new Set<string>();
  for (const [index, { value }] of (pageOf({ buttons: choices as Json[] }).buttons ?? []).entries()) {
    const text = toText(value).trim();
    if (seen.has(text)) report.error(CODE, `${path}/${index}`, `The value ${quoted(text)} is there twice. Change one.`);
    seen.add(text);
  }
}

function checkOptions(
  { value: { type, options }, path }: Placed<NonNullable<PageDefinition['fields']>[number]>,
  report: Report,
): void {
  if (type !== 'choice') {
    if (options !== undefined)
      report.warn('no_effect', `${path}/options`, 'Only a choice has options. Add "type": "choice", or take them out.');
  } else if (typeof options === 'string' ? !isDynamic(options) : listOf(options).length === 0) {
    const message = 'A choice needs "options": a list such as ["Card", "Cash"], or a placeholder that gives one.';
    report.error(CODE, options === undefined ? path : `${path}/options`, message);
  } else if (Array.isArray(options)) checkDistinct(options, `${path}/options`, report);
}

function checkPage(page: PageDefinition, base: string, report: Report): void {
  const names = new Set<string>();
  for (const field of objectsIn(page.fields, `${base}/fields`)) {
    const { name } = field.value;
    const path = `${field.path}/name`;
    if (isConstant(name) && !FIELD_NAME.test(name)) {
      const remedy = 'Begin with a letter, use only letters, digits, _ and -, and put what people read in "label".';
      report.error(CODE, path, `${quoted(name)} can't be the name of a field. ${remedy}`);
    } else if (name === ACTION && listOf(page.buttons).length > 0) {
      report.error(CODE, path, `"${ACTION}" is the value of the button that was pressed. Give the field another name.`);
    } else if (isText(name) && names.has(name)) {
      report.error(CODE, path, `Two fields are called ${quoted(name)}. Rename one.`);
    }
    names.add(name);
    checkOptions(field, report);
  }
  checkDistinct(listOf(page.buttons), `${base}/buttons`, report);
  checkWords(page.words, `${base}/words`, report);
}

export function checkPages({ definition, steps, report }: CheckedWorkflow): void {
  checkWords(definition.words, '/words', report);
  const form = objectOf(definition.page);
  if (form) checkPage(form, '/page', report);
  if (form && definition.locked !== false) {
    const remedy = 'Set "locked": false, so that anyone with the link may start it, or take "page" out.';
    report.warn('no_effect', '/page', `A locked workflow shows no page. ${remedy}`);
  }
  for (const part of steps.flatMap(({ value, path }) => partsOf(value, path))) {
    for (const { value: key, path } of keysOf(part.value, part.path)) {
      const page = objectOf(key.page);
      if (!page) continue;
      checkPage(page, `${path}/page`, report);
      if (walk(part.value as Json, ['type']) !== 'execute') continue;
      const remedy = 'Put the key on the return, https or email action that hands its link out.';
      report.warn('no_effect', `${path}/page`, `Nobody opens the key of an execute. ${remedy}`);
    }
  }
}

/** For each step that only keys with pages lead to, the names that its payload may have. */
const answersOf = oncePerObject(({ definition, steps }: CheckedWorkflow): Map<string | undefined, string[] | null> => {
  const answers = new Map<string | undefined, string[] | null>([[initialStepId(definition), null]]);
  for (const { value: step } of steps) {
    for (const { to, kind, path } of stepEdges(step)) {
      const page = kind === 'key' && walk(step as JsonObject, [...segmentsOf(path).slice(0, -1), 'page']);
      const known = answers.get(to);
      answers.set(to, isObject(page) && known !== null ? [...(known ?? []), ...payloadNames(page).keys()] : null);
    }
  }
  return answers;
});

/** Why the answer to a page has nothing at this placeholder's path. */
export function whyNotInAnswer(
  workflow: CheckedWorkflow,
  step: Step,
  { store, path: [name], optional }: Placeholder,
): string | undefined {
  if (store !== 'payload' || optional || typeof name !== 'string') return undefined;
  const names = answersOf(workflow).get(step.id);
  if (!names || names.includes(name)) return undefined;
  const remedy = suggest(name, [...new Set(names)], 'To hand the step other data, put it in the key\'s "with".');
  return `This step's payload is the answer to a page, which has no field ${quoted(name)}. ${remedy}`;
}
