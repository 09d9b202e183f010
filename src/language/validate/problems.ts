import { caught } from '../failure.ts';

export interface Problem {
  severity: 'error' | 'warning';
  code: string;
  /** A JSON Pointer to the offending value, or to the object that lacks something. */
  path: string;
  message: string;
}

/** Of each severity. Past this a list helps nobody, and making it would be slow. */
const MOST = 500;

/** Ends validation early. */
export class TooManyErrors extends Error {}

/** Gathers problems, each once. */
export class Report {
  readonly #problems = { error: new Map<string, Problem>(), warning: new Map<string, Problem>() };

  get takesWarnings(): boolean {
    return this.#problems.warning.size < MOST;
  }

  add(problem: Problem): void {
    const problems = this.#problems[problem.severity];
    if (problems.size < MOST) problems.set(`${problem.path} ${problem.message}`, problem);
    else if (problem.severity === 'error') throw new TooManyErrors();
  }

  error(code: string, path: string, message: string): void {
    this.add({ severity: 'error', code, path, message });
  }

  warn(code: string, path: string, message: string): void {
    this.add({ severity: 'warning', code, path, message });
  }

  /** Runs what the engine will run, and reports the failure that it would meet, under `code` or else its own. */
  attempt(path: string, work: () => void, code?: string): void {
    try {
      work();
    } catch (error) {
      const failure = caught(error);
      this.error(code ?? failure.code, path, failure.message);
    }
  }

  all(): Problem[] {
    return [...this.#problems.error.values(), ...this.#problems.warning.values()];
  }
}
