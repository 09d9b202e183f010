import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { testFileSchema } from '../../src/cli/testing/format.ts';
import { definitionSchema } from '../../src/language/definition/schema/definition.ts';
import { parseJson } from '../../src/language/json/json.ts';
import { validate } from '../../src/language/validate/validate.ts';
import { blocksOf, captured, pagesIn, read, root } from './manual.ts';

const pages = ['.', 'docs', 'docs/recipes', 'examples'].flatMap(pagesIn);

const proseOf = (page) => read(page).replaceAll(/^```.*?^```/gms, '');

/** As GitHub makes them. */
function anchorsOf(page) {
  return captured(proseOf(page), /^#+ (.+)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function resolves(page, link) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(root, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

test.each(pages)('the links and anchors of %s resolve', (page) => {
  const links = captured(proseOf(page), /\]\((?!https?:)([^)]+)\)/g);
  expect(links.filter((link) => !resolves(page, link))).toEqual([]);
});

test('the README leads to every page', () => {
  expect(pages.filter((page) => page !== 'README.md' && !read('README.md').includes(`](${page})`))).toEqual([]);
});

/** JSON blocks, some of which are only an object's properties, and the definitions that `curl` sends. */
function samplesOf(page) {
  const blocks = blocksOf(page, 'json').map((text) => (text[0] === '"' ? `{${text}}` : text));
  return [...blocks, ...captured(read(page), /\/workflows -d '(.*?)'/gs)].map((text) => [page, parseJson(text)]);
}

/** A workflow around an action, a step or some properties. Undefined for anything else, such as a reply. */
function around(part) {
  const step = (content) => ({ name: 'Sample', steps: [{ id: 'sample', ...content }] });
  if (part.type || part[0]?.type) return step({ eval: [{ actions: [part].flat() }] });
  if (part.operator) return step({ eval: [{ conditions: [part] }] });
  if (part.retry) return step({ fetch: { url: 'example.com', ...part } });
  if (part.eval) return step(part);
  return Object.keys(part).every((name) => name in definitionSchema.shape) ? { name: 'Sample', ...part } : undefined;
}

const samples = pages.flatMap(samplesOf);
const workflows = samples.filter(([, sample]) => sample.steps);
const parts = samples.filter(([, sample]) => !sample.steps && around(sample));
const testFiles = samples.filter(([, sample]) => sample.tests);

test('each kind of sample is found', () => {
  for (const kind of [workflows, parts, testFiles]) expect(kind).not.toEqual([]);
});

test.each(workflows)('a workflow in %s has no problem', (_page, workflow) => {
  expect(validate(workflow)).toEqual([]);
});

test.each(parts)('a part of a workflow in %s lacks nothing but the rest', (_page, part) => {
  const errors = validate(around(part)).filter(({ severity }) => severity === 'error');
  expect(errors.filter(({ code }) => code !== 'unknown_step' && code !== 'credential_not_listed')).toEqual([]);
});

test.each(testFiles)('a test file in %s is valid', (_page, file) => {
  expect(testFileSchema.safeParse(file).error).toBeUndefined();
});
