import { type ChildProcess, type ChildProcessWithoutNullStreams, type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Failure } from '../language/failure.ts';

/** The parts of Wrangler's configuration that we read or change. */
export interface WranglerConfig {
  name: string;
  vars: Record<string, string>;
  assets?: { directory: string };
  d1_databases: { binding: string; database_name: string; database_id?: string }[];
  r2_buckets: { binding: string; bucket_name: string }[];
  queues: { producers: { queue: string }[]; consumers: { queue: string }[] };
  [setting: string]: unknown;
}

export interface Finished {
  ok: boolean;
  stdout: string;
  /** Both streams, for showing when it failed. */
  output: string;
}

const CONFIG = 'wrangler.json';

const QUIET = {
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  // The banner asks the registry for a newer version.
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  // These would pick an environment that we don't define, and silence the JSON that we read.
  CLOUDFLARE_ENV: undefined,
  WRANGLER_LOG: undefined,
};

/** The release that Stepwell depends on. `npx wrangler` may fetch a newer one, which needs a newer Node. */
function pinnedWrangler(): string {
  return createRequire(import.meta.url).resolve('wrangler');
}

/** What Wrangler says with no terminal and no login. It names only the remedy for CI. */
const SIGNED_OUT = /necessary to set a CLOUDFLARE_API_TOKEN/;

/** Runs Wrangler as the user would, in their folder and on their terminal, and takes on its exit code. */
export async function handToWrangler(args: string[]): Promise<void> {
  const env = { ...process.env, ...QUIET };
  const child = spawn(process.execPath, ['--no-warnings', pinnedWrangler(), ...args], { env, stdio: 'inherit' });
  const [code] = await once(child, 'exit');
  process.exitCode = code ?? 1;
}

/** Wrangler, run in a folder that holds its configuration. */
export class Wrangler {
  constructor(
    readonly folder: string,
    private readonly env: NodeJS.ProcessEnv = {},
    private readonly script: string = pinnedWrangler(),
  ) {}

  readConfig(): WranglerConfig {
    return JSON.parse(readFileSync(join(this.folder, CONFIG), 'utf8')) as WranglerConfig;
  }

  writeConfig(config: WranglerConfig): void {
    writeFileSync(join(this.folder, CONFIG), JSON.stringify(config, null, 2));
  }

  /** Not detached: whatever kills our process group ends Wrangler and workerd too. */
  spawn(args: string[], stdio: StdioOptions, env: NodeJS.ProcessEnv = {}): ChildProcess {
    return spawn(process.execPath, ['--no-warnings', this.script, ...args, '--config', CONFIG], {
      cwd: this.folder,
      env: { ...process.env, ...QUIET, ...this.env, ...env },
      stdio,
    });
  }

  /** With no terminal, Wrangler asks no questions. */
  async attempt(args: string[], input = ''): Promise<Finished> {
    const child = this.spawn(args, 'pipe') as ChildProcessWithoutNullStreams;
    // If it quits without reading, its exit code says why.
    child.stdin.on('error', () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    return { ok: code === 0, stdout, output: `${stdout}${stderr}`.trim() };
  }

  async run(args: string[], input?: string): Promise<string> {
    const { ok, stdout, output } = await this.attempt(args, input);
    if (!ok && SIGNED_OUT.test(output)) {
      const remedy = 'Run `npx stepwell login`, or in CI set CLOUDFLARE_API_TOKEN.';
      throw new Failure('wrangler_failed', `You are not signed in to Cloudflare. ${remedy}`);
    }
    if (!ok) throw new Failure('wrangler_failed', `\`wrangler ${args.join(' ')}\` failed.\n\n${output}`);
    return stdout;
  }

  /** On the user's own terminal, where Wrangler can ask before it replaces anything. */
  async runInView(args: string[], env?: NodeJS.ProcessEnv): Promise<void> {
    const [code] = await once(this.spawn(args, 'inherit', env), 'exit');
    if (code !== 0) throw new Failure('wrangler_failed', `\`wrangler ${args.join(' ')}\` failed.`);
  }

  /** For a command that prints a JSON array. A remark, such as one about a cached account, may come before it. */
  async json<List extends unknown[]>(args: string[]): Promise<List> {
    const stdout = await this.run(args);
    const list = /^\[(\]|$[\s\S]*^\])/m.exec(stdout)?.[0];
    if (!list) throw new Failure('wrangler_failed', `\`wrangler ${args.join(' ')}\` printed no list.\n\n${stdout}`);
    return JSON.parse(list) as List;
  }
}
