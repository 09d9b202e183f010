// Builds the console's static files. Plain JavaScript, so that Node 20 runs it with nothing compiled first.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const SOURCE = join(ROOT, 'src/console');
const EXAMPLES = join(ROOT, 'examples');

/** The files that a sample payload names, in base64, by the path that it gives. */
async function readSampleFiles(folder, text) {
  const paths = [...text.matchAll(/"\$file":\s*"([^"]+)"/g)].map(([, path]) => path);
  const entries = paths.map(async (path) => [path, await readFile(join(folder, path), 'base64')]);
  return Object.fromEntries(await Promise.all(entries));
}

/** Every example's workflows, with what they need. JSON stays text, so that long numbers keep their digits. */
async function readExamples() {
  const paths = existsSync(EXAMPLES) ? await readdir(EXAMPLES, { recursive: true }) : [];
  const workflows = paths.filter((path) => /(^|\.)workflow\.json$/.test(basename(path))).sort();
  return Promise.all(
    workflows.map(async (path) => {
      const folder = join(EXAMPLES, dirname(path));
      const text = await readFile(join(EXAMPLES, path), 'utf8');
      const sets = join(folder, 'credentials.example.json');
      return {
        folder: dirname(path),
        main: basename(path) === 'workflow.json',
        text,
        sampleFiles: await readSampleFiles(folder, text),
        credentialSets: existsSync(sets) ? await readFile(sets, 'utf8') : '[]',
      };
    }),
  );
}

const examplesPlugin = {
  name: 'examples',
  setup(bundler) {
    bundler.onResolve({ filter: /^bundled:examples$/ }, ({ path }) => ({ path, namespace: 'examples' }));
    bundler.onLoad({ filter: /./, namespace: 'examples' }, async () => ({
      contents: JSON.stringify(await readExamples()),
      loader: 'json',
    }));
  },
};

/** Every file by its path, the page last. */
async function bundle() {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: [join(SOURCE, 'main.tsx')],
    outdir: 'assets',
    publicPath: '/assets',
    entryNames: '[name]-[hash]',
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    jsx: 'automatic',
    mainFields: ['browser', 'module', 'main'],
    loader: { '.woff2': 'file' },
    plugins: [examplesPlugin],
    logLevel: 'silent',
    write: false,
  });
  const files = new Map(outputFiles.map((file) => [`assets/${basename(file.path)}`, Buffer.from(file.contents)]));
  const entry = (ending) => [...files.keys()].find((path) => path.startsWith('assets/main-') && path.endsWith(ending));
  for (const name of await readdir(join(SOURCE, 'static')))
    files.set(name, await readFile(join(SOURCE, 'static', name)));
  const page = await readFile(join(SOURCE, 'index.html'), 'utf8');
  return files.set('index.html', Buffer.from(page.replace('main.css', entry('.css')).replace('main.js', entry('.js'))));
}

/**
 * Safe while servers are serving `outdir` or building into it: a file is touched only if it differs
 * (`wrangler dev` restarts on any change), appears whole, and is there before the page that names it.
 */
export async function buildConsole(outdir = join(ROOT, 'dist/console')) {
  const files = await bundle();
  await mkdir(join(outdir, 'assets'), { recursive: true });
  for (const [path, contents] of files) {
    const target = join(outdir, path);
    if (existsSync(target) && contents.equals(await readFile(target))) continue;
    const temporary = join(dirname(outdir), `.${randomUUID()}`);
    await writeFile(temporary, contents);
    await rename(temporary, target);
  }
  for (const name of await readdir(join(outdir, 'assets'))) {
    if (!files.has(`assets/${name}`)) await rm(join(outdir, 'assets', name), { force: true });
  }
  return outdir;
}

if (process.argv[1] && resolve(process.argv[1]) === fileURLToPath(import.meta.url)) await buildConsole();
