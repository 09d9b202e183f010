import { expect, onTestFinished } from 'vitest';
import { Client, eventually } from '../../support/client.ts';
import { launch } from './command.ts';

/** Runs the real `stepwell dev` until the test ends. */
export async function dev(folder, port = 0, env = {}) {
  const run = launch(folder, ['dev', '--port', String(port)], { env, detached: true });
  const signal = (name) => process.kill(-run.child.pid, name);
  onTestFinished(() => run.code === null && run.child.signalCode === null && signal('SIGKILL'));
  await Promise.race([eventually(() => expect(run.stdout).toContain('curl'), 180), run.ended]);
  expect(run.stderr).toBe('');
  const [, origin, key] = /Address +(\S+)\n +Key +(\S+)/.exec(run.stdout);
  return { run, signal, origin, key, port: new URL(origin).port, api: new Client(origin, key) };
}
