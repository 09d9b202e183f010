// Runs workflows' JavaScript, for both adapters. Every run starts from a snapshot taken before any code had run, so
// runs share nothing, and one that was stopped halfway leaves nothing broken. That lets one serve a whole process.
import { LRUCache } from 'lru-cache';
import type { CodeEnd, CodeOutcome, CodeWork } from '../../engine/ports.ts';
import { withThrowLines } from '../../language/javascript.ts';
import { LIMITS } from '../../language/limits.ts';
import type { CodeRunner } from '../../platform/env.ts';
import { PRELUDE, SOURCE_NAME, THROW_LINE } from './prelude.ts';
import { type Handle, type Outside, type QuickJsBuild, Sandbox, type Snapshot } from './sandbox.ts';

const OPERATIONS_PER_POLL = 10_000;
const COMPILED_BYTES = 4 * 1024 * 1024;
/** The host's functions, in the order in which the prelude takes them. */
const [SPEND, DRAW, LOG, FAIL, READ] = [1, 2, 3, 4, 5];

/** A snapshot, and a function that is in it. */
interface Ready {
  snapshot: Snapshot;
  entry: Handle;
}

/** Thrown through the sandbox to end a run. */
class Stop {
  constructor(readonly end: CodeEnd) {}
}

class Session implements Outside {
  #sandbox!: Sandbox;
  #prelude!: Ready;
  readonly #compiled = new LRUCache<string, Ready>({
    maxSize: COMPILED_BYTES,
    sizeCalculation: ({ snapshot }) => snapshot.statics.length + snapshot.heap.length,
  });
  #work: CodeWork | undefined;
  #lines: string[] = [];
  #operations = 0;

  static async open(build: QuickJsBuild): Promise<Session> {
    const session = new Session();
    const sandbox = await Sandbox.open(build, session);
    session.#sandbox = sandbox;
    const functions = [SPEND, DRAW, LOG, FAIL, READ].map((id) => sandbox.newFunction(id));
    const entry = session.#checked(sandbox.call(sandbox.evaluate(PRELUDE, 'prelude'), ...functions));
    session.#prelude = { snapshot: sandbox.snapshot(), entry };
    return session;
  }

  run(work: CodeWork): CodeOutcome {
    this.#lines = [];
    this.#operations = 0;
    const end = this.#attempt(work);
    return { end, lines: this.#lines, operations: Math.min(this.#operations, LIMITS.codeOperations) };
  }

  now(): number {
    return this.#work?.now ?? 0;
  }

  poll(): void {
    this.#spend(OPERATIONS_PER_POLL);
  }

  outOfMemory(): never {
    throw new Stop({ overran: 'memory' });
  }

  call(id: number, argument: Handle): number | string | undefined {
    if (id === READ) return this.#work?.input;
    if (id === DRAW) return this.#work?.random();
    if (id === FAIL) throw new Stop(JSON.parse(this.#sandbox.textOf(argument)));
    if (id === LOG) this.#lines.push(JSON.parse(this.#sandbox.textOf(argument)));
    else this.#spend(this.#sandbox.numberOf(argument));
    return undefined;
  }

  #spend(operations: number): void {
    this.#operations += operations;
    if (this.#operations > LIMITS.codeOperations) throw new Stop({ overran: 'work' });
  }

  #attempt(work: CodeWork): CodeEnd {
    const sandbox = this.#sandbox;
    try {
      const { snapshot, entry } = this.#compiled.get(work.source) ?? this.#compile(work.source);
      sandbox.restore(snapshot);
      this.#work = work;
      const result = sandbox.textOf(this.#checked(sandbox.call(this.#prelude.entry, entry)));
      return result.length > LIMITS.codeDataBytes ? { overran: 'size' } : { result };
    } catch (error) {
      if (error instanceof Stop) return error.end;
      // V8's own stack ran out, in a part of QuickJS that uses little of the stack that QuickJS watches.
      if (error instanceof RangeError) return { overran: 'depth' };
      if (!(error instanceof WebAssembly.RuntimeError)) throw error;
      return { threw: { name: 'InternalError', message: error.message, line: null } };
    } finally {
      this.#work = undefined;
    }
  }

  #compile(source: string): Ready {
    const sandbox = this.#sandbox;
    sandbox.restore(this.#prelude.snapshot);
    // On one line with the source's first, so that line numbers are the author's.
    const entry = this.#checked(
      sandbox.evaluate(`(function (input) {${withThrowLines(source, THROW_LINE)}\n})`, SOURCE_NAME),
    );
    const ready = { snapshot: sandbox.snapshot(), entry };
    this.#compiled.set(source, ready);
    // A run counts the same whether or not its source had been compiled before.
    this.#operations = 0;
    return ready;
  }

  /** For what the prelude can't catch: source that the validator took and QuickJS does not, or an error that can't be read. */
  #checked(value: Handle): Handle {
    const thrown = this.#sandbox.thrownBy(value);
    if (!thrown) return value;
    const message = this.#sandbox.textOf(thrown).slice(0, LIMITS.codeLineLength);
    throw new Stop(
      message.endsWith('stack overflow') ? { overran: 'depth' } : { threw: { name: '', message, line: null } },
    );
  }
}

/** Nothing is loaded until a version with code is. */
export function interpreter(find: () => Promise<QuickJsBuild>): CodeRunner {
  let opening: Promise<Session> | undefined;
  let session: Session | undefined;
  return {
    async load() {
      if (session) return;
      // On Cloudflare one request must not await another's I/O, so callers share only the part that does none.
      const build = await find();
      opening ??= Session.open(build).finally(() => {
        opening = undefined;
      });
      session ??= await opening;
    },
    run(work) {
      if (!session) throw new Error('Code was run before the interpreter was loaded.');
      return session.run(work);
    },
  };
}
