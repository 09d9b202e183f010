// Draws a page, and what a person sees after it.
import { isObject, type Json, toText, walk } from '../json/json.ts';
import { isNumeral } from '../json/numbers.ts';
import { pointer } from '../json/pointer.ts';
import { LIMITS } from '../limits.ts';
import { chosen, DATES, decimalMarkOf, isTicked } from './answer.ts';
import { type Drawable, type Element, element } from './elements.ts';
import { ACTION, type Ending, type FilledPage, type PageField } from './page.ts';
import type { Words } from './words.ts';

/** The hidden field by which a form that is sent twice is known. */
export const TOKEN_FIELD = '_form';

export interface Screen {
  title: string;
  words: Words;
  content: Element;
}

export interface FormState {
  token: string;
  /** Where it is posted, if not to the page's own address. */
  action?: string;
  /** What was posted and refused, to be shown again. */
  posted?: Json | undefined;
  /** `path` is a JSON Pointer into the payload. */
  problems?: { path: string; message: string }[];
  /** Whether the problems are in what was typed, so that it is certain that nothing was taken. */
  isMisfit?: boolean;
  /** The workflow's, if it has one. */
  maxUploadBytes?: number | undefined;
}

/** `index` is that of its field, or -1 for one about the whole form. */
type FieldProblem = { index: number; message: string };

function screen(title: string, words: Words, ...body: Drawable[]): Screen {
  const attributes = { class: 'page', lang: words.lang ?? 'en', dir: words.dir };
  return { title, words, content: element('div', attributes, element('h1', {}, title), body) };
}

function shownText(value: Json | undefined): string {
  if (value === undefined || value === null || isObject(value) || Array.isArray(value)) return '';
  return toText(value);
}

/** A number is written as it will be read back. In German, 1.234 would come back a thousand times as large. */
function firstValue({ type, value }: PageField, words: Words): Json | undefined {
  const text = shownText(value);
  return type === 'number' && isNumeral(text) ? text.replace('.', decimalMarkOf(words) ?? '.') : value;
}

function control(
  field: PageField,
  value: Json | undefined,
  words: Words,
  shared: Record<string, string | boolean | undefined>,
): Element {
  const text = shownText(value);
  switch (field.type) {
    case 'longText':
      return element('textarea', { ...shared, rows: '4' }, text);
    case 'checkbox':
      return element('input', { ...shared, type: 'checkbox', value: 'true', checked: isTicked(value) });
    case 'file':
      return element('input', { ...shared, type: 'file' });
    case 'choice': {
      const selected = chosen(field.options, value);
      const options = field.options?.map((option) =>
        element('option', { value: toText(option.value), selected: option === selected }, option.label),
      );
      return element('select', shared, element('option', { value: '' }, words.choose), options);
    }
    // A browser's own number input drops what it can't read, and changes its value when the page is scrolled. Nor
    // is a phone asked for its keypad of digits, which may have no minus sign.
    case 'number':
      return element('input', { ...shared, type: 'text', value: text });
    case 'date':
      return element('input', { ...shared, type: 'date', ...DATES, value: text });
    // A box of one line would drop a line break, and so join the words around it.
    default:
      return element('input', { ...shared, type: field.type, value: text.replaceAll(/[\r\n]+/g, ' ') });
  }
}

function idOf(index: number): string {
  return `field-${index}`;
}

/** In the megabytes that a phone shows beside a photo, and never more than is taken. */
function sizeText(bytes: number, { lang = 'en' }: Words): string {
  return new Intl.NumberFormat(lang, { style: 'unit', unit: 'megabyte' }).format(Math.floor(bytes / 100_000) / 10);
}

/** The fields in which a refused post had a file. No page may put a file back into a form. */
export function lostFiles({ fields = [] }: FilledPage, posted: Json | undefined): string[] {
  const lost = fields.filter(({ name, type }) => type === 'file' && walk(posted, [name, 'filename']));
  return lost.map(({ name }) => pointer('', name));
}

/** In the order of the form. A lost file is among them, or the form might be sent again without it. */
function problemsOf(page: FilledPage, words: Words, { problems = [], posted }: FormState): FieldProblem[] {
  const lost = lostFiles(page, posted).filter((path) => !problems.some((problem) => problem.path === path));
  return [...problems, ...lost.map((path) => ({ path, message: words.fileAgain }))]
    .map(({ path, message }) => {
      const index = (page.fields ?? []).findIndex(({ name }) => `${path}/`.startsWith(`${pointer('', name)}/`));
      return { index, message };
    })
    .sort((a, b) => a.index - b.index);
}

function drawField(field: PageField, id: string, words: Words, state: FormState, error?: string): Element {
  const { name, type, required } = field;
  const { posted, maxUploadBytes = LIMITS.bodyBytes } = state;
  const value = posted === undefined ? firstValue(field, words) : walk(posted, [name]);
  const limit = type === 'file' && words.fileLimit.replaceAll('{size}', sizeText(maxUploadBytes, words));
  const notes = Object.entries({ hint: field.hint, limit, error }).flatMap(([kind, text]) =>
    text ? [element('p', { id: `${id}-${kind}`, class: kind }, text)] : [],
  );
  const input = control(field, value, words, {
    id,
    name,
    required,
    'aria-invalid': error !== undefined && 'true',
    'aria-describedby': notes.map(({ attributes }) => attributes.id).join(' ') || undefined,
  });
  const label = element('label', { for: id }, field.label);
  if (type === 'checkbox')
    return element('div', { class: 'field' }, element('div', { class: 'tick' }, input, label), notes);
  const optional = !required && [' ', element('span', { class: 'hint' }, words.optional)];
  return element('div', { class: 'field' }, label, optional, notes, input);
}

function drawButtons({ buttons = [] }: FilledPage, otherwise: string): Element {
  const drawn = buttons.map(({ label, value }) => element('button', { name: ACTION, value: toText(value) }, label));
  return element('div', { class: 'buttons' }, drawn.length > 0 ? drawn : element('button', {}, otherwise));
}

/** `keyName` is on the button of a key that has no fields and no buttons. */
export function formScreen(page: FilledPage | undefined, words: Words, state: FormState, keyName?: string): Screen {
  const { title = words.confirm, text, details = [], fields = [], buttons = [] } = page ?? { text: words.once };
  const problems = problemsOf(page ?? {}, words, state);
  const items = problems.map(({ index, message }) => {
    const label = fields[index]?.label;
    if (label === undefined) return element('li', {}, message);
    return element('li', {}, element('a', { href: `#${idOf(index)}` }, element('bdi', {}, label), `: ${message}`));
  });
  const summary = { class: 'problems', role: 'alert', tabindex: '-1', autofocus: true };
  const facts = details.map(([label, value]) => [
    element('dt', {}, label),
    element('dd', {}, element('bdi', {}, value)),
  ]);
  const hasFiles = fields.some(({ type }) => type === 'file');
  // A browser's own checks can't use the page's words. They are worth that only where something would be lost without
  // them: a refusal loses a file, and a date that is only partly typed is sent as a blank.
  const novalidate = !hasFiles && !fields.some(({ type }) => type === 'date');
  const form = element(
    'form',
    { method: 'post', action: state.action, enctype: hasFiles && 'multipart/form-data', novalidate },
    element('input', { type: 'hidden', name: TOKEN_FIELD, value: state.token }),
    // Enter in a field presses a form's first button, which must not decide between Approve and Reject.
    buttons.length > 1 && element('input', { type: 'submit', disabled: true, hidden: true }),
    fields.map((field, at) =>
      drawField(field, idOf(at), words, state, problems.find(({ index }) => index === at)?.message),
    ),
    drawButtons(page ?? {}, (fields.length === 0 && keyName) || words.send),
  );
  return screen(
    title,
    words,
    items.length > 0 &&
      element('div', summary, state.isMisfit && element('p', {}, words.misfit), element('ul', {}, items)),
    text && element('p', {}, text),
    facts.length > 0 && element('dl', {}, facts),
    form,
  );
}

export function textScreen(title: string, words: Words, ...lines: (string | undefined)[]): Screen {
  return screen(
    title,
    words,
    lines.map((line) => line && element('p', {}, line)),
  );
}

export function doneScreen(page: FilledPage | undefined, words: Words): Screen {
  const done = page?.done ?? words.done;
  return page?.title ? textScreen(page.title, words, done) : textScreen(done, words);
}

function timeText(time: number, timeZone: string, { lang = 'en-GB' }: Words): string {
  const parts = { year: 'numeric', month: 'long', day: 'numeric', hour: 'numeric', minute: '2-digit' } as const;
  return new Intl.DateTimeFormat(lang, { ...parts, timeZone, timeZoneName: 'short' }).format(time);
}

/** `at` is unknown for a key that release 0.1.0 spent. */
export function spentScreen(
  page: FilledPage | undefined,
  words: Words,
  { ending, at }: { ending: Ending; at?: number | undefined },
  timezone = 'UTC',
): Screen {
  const when = at === undefined ? undefined : words.when.replaceAll('{time}', timeText(at, timezone, words));
  return textScreen(page?.title ?? words.spent, words, words[ending], when);
}
