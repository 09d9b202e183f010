import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Failure } from '../../language/failure.ts';
import { systemCode } from '../errors.ts';
import { newSecret, type WorkerSecrets } from '../secrets.ts';

const FORMAT = 1;

interface Server {
  pid: number;
  origin: string;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === 'EPERM';
  }
}

/** The folder in which `dev` keeps its data and secrets. */
export class State {
  readonly folder: string;

  constructor(folder: string) {
    this.folder = resolve(folder);
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  create(): void {
    try {
      const made = mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      if (made) writeFileSync(this.path('.gitignore'), '*\n');
      mkdirSync(this.path('data'), { recursive: true });
    } catch (error) {
      const cause = `${this.folder} can't be used as the state folder (${systemCode(error)}).`;
      throw new Failure('invalid_state', `${cause} Choose another with --state.`);
    }
  }

  /** Made once and never replaced: the stored keys and credentials open with no others. */
  secrets(): WorkerSecrets {
    if (!existsSync(this.path('secrets.json'))) {
      this.write('secrets.json', { ADMIN_KEY: newSecret(), SECRET_KEYS: newSecret() });
    }
    const { ADMIN_KEY, SECRET_KEYS } = this.#read<WorkerSecrets>('secrets.json');
    return { ADMIN_KEY: process.env.STEPWELL_ADMIN_KEY || ADMIN_KEY, SECRET_KEYS };
  }

  /** The server that was last started here, if its process still exists. */
  server(): Server | null {
    const server = this.find<Server>('server.json');
    return server && server.pid !== process.pid && isAlive(server.pid) ? server : null;
  }

  claim(origin: string): void {
    this.write('server.json', { pid: process.pid, origin });
  }

  release(): void {
    rmSync(this.path('server.json'), { force: true });
  }

  /** Keeps what `push` or `pull` is about to replace, which may be the only copy of an edit. Gives its path. */
  keepReplaced(id: string, text: string): string {
    this.create();
    mkdirSync(this.path('replaced'), { recursive: true });
    const file = this.path('replaced', `${id}.${Date.now()}.json`);
    writeFileSync(file, text, { mode: 0o600 });
    return file;
  }

  /** Null if there is no such file. */
  find<Content>(name: string): Content | null {
    return existsSync(this.path(name)) ? this.#read<Content>(name) : null;
  }

  #read<Content>(name: string): Content {
    try {
      return JSON.parse(readFileSync(this.path(name), 'utf8')) as Content;
    } catch (error) {
      const cause = `${this.path(name)} can't be read: ${(error as Error).name}.`;
      throw new Failure('invalid_state', `${cause} Restore it, or choose another folder with --state.`);
    }
  }

  /** By renaming, so that a kill leaves the whole file or none. */
  write(name: string, content: object): void {
    const draft = this.path(`${name}.new`);
    writeFileSync(draft, `${JSON.stringify({ format: FORMAT, ...content }, null, 2)}\n`, { mode: 0o600 });
    renameSync(draft, this.path(name));
  }
}
