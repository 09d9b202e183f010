// Imports go one way. Biome's noImportCycles does the same for single files.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';

/** Each may import those before it, and no folder of its own rank but itself. */
const LAYERS = [
  ['language'],
  ['engine'],
  ['platform', 'csv'],
  ['services'],
  ['admission'],
  ['api', 'host'],
  ['index.ts', 'cli', 'console'],
];
/** The same among the services. */
const SERVICES = [
  ['catalog', 'index', 'keystores'],
  ['vault', 'instances', 'refusals'],
  ['connections'],
  ['http'],
  ['apps', 'files', 'throttles', 'senders'],
  ['email'],
  ['jobs'],
  ['chores'],
];

const files = readdirSync('src', { recursive: true }).filter((name) => /\.tsx?$/.test(name));
const textOf = (file) => readFileSync(join('src', file), 'utf8');
/** Types and dynamic imports count too. `to` is a path under `src`, or a package. */
const imports = files.flatMap((from) =>
  [...textOf(from).matchAll(/\b(?:from |import\(?\s?)'([^']+)'/g)].map(([, name]) => ({
    from,
    to: name.startsWith('.') ? relative('src', join('src', dirname(from), name)) : name,
    isOurs: name.startsWith('.'),
  })),
);
const shown = (found) => found.map(({ from, to }) => `${from} imports ${to}`);

function against(order: string[][], prefix: string) {
  const folderOf = (path) => path.slice(prefix.length).split('/')[0];
  const rankOf = (path) => order.findIndex((names) => names.includes(folderOf(path)));
  const inside = (path) => path.startsWith(prefix) && !path.startsWith('..');
  expect(files.filter((file) => inside(file) && rankOf(file) < 0)).toEqual([]);
  const crossing = imports.filter(
    ({ from, to, isOurs }) => isOurs && inside(from) && inside(to) && folderOf(from) !== folderOf(to),
  );
  expect(crossing.length).toBeGreaterThan(0);
  return shown(crossing.filter(({ from, to }) => rankOf(to) >= rankOf(from)));
}

test('a layer imports only those below it', () => {
  expect(against(LAYERS, '')).toEqual([]);
});

test('a service imports only those below it', () => {
  expect(against(SERVICES, 'services/')).toEqual([]);
});

test.each([
  ['only the adapter for Cloudflare imports its modules', /^(?!host\/cloudflare\/)/, /^cloudflare:/],
  ['only the API imports Hono', /^(?!api\/)/, /^@?hono/],
  ['the language also runs in a browser', /^language\//, /^(node:|drizzle)/],
  ['the engine and the reader of files do no I/O', /^(engine|csv)\//, /^(node:(?!buffer)|drizzle)/],
  ['the index is used through its one interface', /^(?!services\/index\/)/, /^services\/index\/(?!index\.ts)/],
  ['the two adapters share only the host', /^host\/(?!memory\/)/, /^host\/memory\//],
])('%s', (_, importer, imported) => {
  expect(shown(imports.filter(({ from, to }) => importer.test(from) && imported.test(to)))).toEqual([]);
});

test('what runs in memory too takes its time and its chance from the host', () => {
  const shared = files.filter((file) => !/^(cli|console|host\/cloudflare|language\/validate)\//.test(file));
  const direct = /Date\.now|new Date\(\)|Math\.random|setTimeout|scheduler\.wait/;
  expect(shared.filter((file) => direct.test(textOf(file)))).toEqual([]);
});

test('no global or prototype is patched', () => {
  expect(files.filter((file) => /(globalThis|\.prototype)\.\w+ = /.test(textOf(file)))).toEqual([]);
});

test('an exported type has one meaning', () => {
  const service = files.filter((file) => !/^(cli|console)\//.test(file));
  const names = service.flatMap((file) =>
    [...textOf(file).matchAll(/^export (?:abstract )?(?:type|interface|class) (\w+)/gm)].map(([, name]) => name),
  );
  expect(names.filter((name, at) => names.indexOf(name) !== at)).toEqual([]);
});
