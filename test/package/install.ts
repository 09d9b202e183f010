// `npm run test:package`: installs Stepwell as users do, from a tarball and from a git URL (so from the last commit),
// each into an empty folder, and takes it from `init` to a running workflow. It needs the npm registry.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));
// `npm run` describes this project in the environment, and would lend its programs.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|STEPWELL_)/.test(name)));
env.PATH = env.PATH.split(':')
  .filter((folder) => !folder.includes('node_modules'))
  .join(':');

const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, env, encoding: 'utf8' });

async function addressOf(server) {
  let printed = '';
  for await (const text of server.stdout.iterator({ destroyOnReturn: false })) {
    printed += text;
    if (printed.includes('curl')) return /Address +(\S+)/.exec(printed)[1];
  }
  throw new Error(`dev ended.\n${printed}`);
}

/** The invoice example needs a file of the package, two mock services and the mock mail server. */
async function tryMocks(project, origin, stepwell) {
  const payload = '{"invoice": "INV-204", "to": "ana@example.com"}';
  assert.equal(JSON.parse(stepwell('start', 'invoice', payload, '--state', 'data', '--json')).reply.status, 200);
  const { ADMIN_KEY } = JSON.parse(readFileSync(join(project, 'data/secrets.json'), 'utf8'));
  const sent = await fetch(`${origin}/2022-02-14/mocks`, { headers: { authorization: `Bearer ${ADMIN_KEY}` } });
  const [email, ...requests] = (await sent.json()).items;
  assert.deepEqual([email.title, email.files[0].name, requests.length], ['Invoice INV-204', 'INV-204.pdf', 2]);
}

async function tryServer(project, stepwell) {
  const options = { cwd: project, env, detached: true, stdio: ['ignore', 'pipe', 'inherit'] };
  const server = spawn('npx', ['stepwell', 'dev', '--port', '0', '--state', 'data'], options);
  const closed = once(server, 'close');
  try {
    const origin = await addressOf(server);
    const script = /src="([^"]*main-[^"]+)"/.exec(await (await fetch(origin)).text())[1];
    assert.match((await fetch(origin + script)).headers.get('content-type'), /javascript/);
    assert.match(stepwell('push', '--publish', '--state', 'data'), /Published expense as version 1/);
    const { reply } = JSON.parse(stepwell('start', 'expense', '{"amount": 250}', '--state', 'data', '--json'));
    assert.deepEqual(await (await fetch(reply.body.approve, { method: 'POST' })).json(), {
      decision: 'approved',
      amount: 250,
    });
    const priced = stepwell('start', 'priced', '{"items": [{"qty": 4}]}', '--state', 'data', '--json');
    assert.equal(JSON.parse(priced).reply.body.units, 4);
    await tryMocks(project, origin, stepwell);
  } finally {
    if (server.exitCode === null) process.kill(-server.pid, 'SIGINT');
    server.stdout.resume();
    await closed;
  }
}

async function tryInstall(project, source) {
  mkdirSync(project);
  run(project, 'npm', 'install', '--prefix', project, source);
  const stepwell = (...args) => run(project, 'npx', 'stepwell', ...args);
  stepwell('init');
  assert.match(stepwell('test'), /3 passed, 0 failed/);
  // Code needs the interpreter's WebAssembly: in the command, in what is deployed, and in the local server.
  for (const name of ['priced.workflow.json', 'priced.test.json'])
    cpSync(join(root, 'test/cli/contract', name), join(project, name));
  assert.match(stepwell('test'), /5 passed, 0 failed/);
  const deployed = stepwell('deploy', '--dry-run');
  assert.match(deployed, /stepwell-catalog/);
  assert.match(deployed, /compiled-wasm/);
  await tryServer(project, stepwell);
  console.log(`Works when installed from ${source}`);
}

const folder = mkdtempSync(join(tmpdir(), 'stepwell-package-'));
try {
  run(root, 'npm', 'pack', '--silent', '--pack-destination', folder);
  const [tarball] = readdirSync(folder);
  await tryInstall(join(folder, 'from-tarball'), join(folder, tarball));
  await tryInstall(join(folder, 'from-git'), `git+${pathToFileURL(root)}`);
} finally {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
