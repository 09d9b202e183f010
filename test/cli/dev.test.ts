// One state folder, through a first start, a death of workerd, a kill, a second start and Ctrl-C.
import { execFileSync, execSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually } from '../support/client.ts';
import { folderWith, stepwell } from './support/command.ts';
import { dev } from './support/dev.ts';

test('dev prepares everything, outlives a kill, and stops whole on Ctrl-C', async () => {
  const folder = folderWith();
  const first = await dev(folder, 0);
  const { origin, port, api } = first;

  const curl = first.run.stdout.match(/curl .*/)[0];
  const { outcome, approve } = JSON.parse(execSync(`${curl} -s`, { encoding: 'utf8' }));
  expect(outcome).toBe('pending');
  expect(first.run.stdout).toContain(`${origin}/#key=${first.key}`);
  expect(await (await fetch(origin)).text()).toContain('/assets/main-');
  expect(statSync(join(folder, '.stepwell/secrets.json')).mode & 0o777).toBe(0o600);
  expect(await api.get('/workflows/nightly-check')).toMatchObject({ version: null, nextRuns: [] });
  // Other commands find the server and its key by themselves.
  expect((await stepwell(folder, ['start', 'hello', '--json'])).json().reply.status).toBe(200);
  expect((await stepwell(folder, ['dev', '--port', '0'])).stderr).toContain('state_in_use');
  expect((await stepwell(folder, ['dev', '--port', port, '--state', 'other'])).stderr).toContain(
    `Port ${port} is in use`,
  );
  await api.ok('DELETE', '/workflows/hello?confirm=Hello');
  const welcome = (client, name) => client.ok('POST', '/start/welcome-email', { name, email: 'a@example.com' });
  await welcome(api, 'before');

  const group = String(first.run.child.pid);
  expect(execFileSync('pgrep', ['-g', group, '-af', '.'], { encoding: 'utf8' })).not.toContain(first.key);
  process.kill(Number(execFileSync('pgrep', ['-g', group, 'workerd'], { encoding: 'utf8' })), 'SIGKILL');
  await eventually(() => expect(first.run.stderr).toMatch(/stopped\. Restarting it.*running again/s), 120);
  expect((await api.call('GET', '/workflows/refund-approval')).status).toBe(200);

  await eventually(() => expect(readFileSync(join(folder, '.stepwell/mocks.json'), 'utf8')).toContain('before'));
  first.signal('SIGKILL');
  await first.run.ended;
  const second = await dev(folder, port, { STEPWELL_ADMIN_KEY: 'given-$HOME#key' });
  expect((await second.api.call('POST', approve, {}, { key: null })).body.outcome).toBe('approved');
  expect((await second.api.call('GET', '/workflows/hello')).status).toBe(404);
  expect([second.key, (await api.call('GET', '/workflows')).status]).toEqual(['given-$HOME#key', 401]);
  expect(readFileSync(join(folder, '.stepwell/secrets.json'), 'utf8')).toContain(first.key);

  await welcome(second.api, 'after');
  expect((await second.api.get('/mocks')).items.map(({ title }) => title)).toEqual([
    'Welcome, after',
    'Welcome, before',
  ]);

  second.signal('SIGINT');
  expect(await second.run.ended).toMatchObject({ code: 0, stderr: '' });
  await expect(fetch(`${origin}/health`)).rejects.toThrow();
}, 400_000);

test('a workerd that never starts ends dev with an error', async () => {
  const env = { MINIFLARE_WORKERD_PATH: '/bin/false' };
  const { code, stderr } = await stepwell(folderWith(), ['dev', '--port', '0'], { env });
  expect([code, stderr.trim().split('\n').at(-1)]).toEqual([1, expect.stringMatching(/^server_stopped: .* 5 times/)]);
}, 400_000);
