import { join } from 'node:path';
import type { Clock } from '../../platform/clock.ts';
import type { Mocks } from '../mocks/mocks.ts';
import { MOCK_HOSTS } from '../mocks/services.ts';
import { stageService } from '../stage.ts';
import type { Door } from './door.ts';
import { openExit } from './exit.ts';
import { folding } from './fold.ts';
import { keepRunning } from './restart.ts';
import { type Runtime, type RuntimeOptions, startRuntime } from './runtime.ts';
import { LOCAL_PRIVATE_HOSTS, readSetup } from './setup.ts';
import type { State } from './state.ts';

/** workerd's notes on its own workings. A warning of Stepwell's has the level `warn`. */
const UNPRINTED_LEVELS = ['debug', 'info', 'warning'];

/** It is the open door that keeps the process alive, and no timer. */
const clock: Clock = {
  now: () => Date.now(),
  after(ms, run) {
    const timer = setTimeout(run, ms).unref();
    return () => clearTimeout(timer);
  },
};

function settingsFromEnvironment(): Record<string, string> {
  const { STEPWELL_PUBLIC_URL: url, STEPWELL_ALLOWED_PRIVATE_HOSTS: hosts = LOCAL_PRIVATE_HOSTS } = process.env;
  return { ...(url && { PUBLIC_URL: url }), ALLOWED_PRIVATE_HOSTS: `${hosts},${MOCK_HOSTS}` };
}

/** Builds what has changed since the last start, and says how to run it. */
export async function prepareServer(state: State): Promise<RuntimeOptions> {
  const folder = state.path('.runtime', 'service');
  await stageService(folder);
  return {
    setup: readSetup(folder),
    script: join(folder, 'worker', 'index.js'),
    assets: join(folder, 'console'),
    // Where `wrangler dev --persist-to data` keeps it.
    persist: state.path('data', 'v3'),
    vars: { ...state.secrets(), ...settingsFromEnvironment() },
  };
}

/** Serves until the process ends, and Miniflare then ends workerd. `welcome` is run once the server answers. */
export async function runServer(
  options: RuntimeOptions,
  door: Door,
  mocks: Mocks,
  welcome: () => Promise<void>,
): Promise<never> {
  const print = folding(console.error, clock);
  const log = (message: string, level: string): void => {
    if (!UNPRINTED_LEVELS.includes(level)) print(message);
  };
  const exit = await openExit(mocks);
  const vars = { ...options.vars, LOOPBACK_MAIL: mocks.loopbackMail };
  const start = async (): Promise<Runtime> => {
    const runtime = await startRuntime({ ...options, vars, outbound: exit.worker, log });
    door.leadTo(runtime.origin);
    void runtime.died.then(() => door.leadTo(null));
    return runtime;
  };
  return keepRunning({ start, welcome, say: console.error }, clock).finally(exit.close);
}
