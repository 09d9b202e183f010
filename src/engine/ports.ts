import type { Auth } from '../language/definition/schema/connection.ts';
import type { Definition } from '../language/definition/schema.ts';

/** What the engine needs from its host at once. Everything that takes time is an effect. */
export interface Ports {
  instance: string;
  now(): number;
  random(): number;
  uuid(): string;
  newInstanceId(): string;
  /** The same id and nonce give the same text. */
  keyText(id: number, nonce: string): string;
  /** What lets anyone download a file until that time. */
  linkToken(file: string, expires: number): string;
  seal(text: string): string;
  unseal(sealed: string): string;
  runCode(work: CodeWork): CodeOutcome;
  /** Whether commits list their events. Every row has some, so a host that has no use for them leaves this out. */
  wantsEvents?: boolean;
}

/** One run of a `code` action. */
export interface CodeWork {
  /** The body of a function of `input`. */
  source: string;
  /** JSON. */
  input: string;
  now: number;
  random(): number;
}

/** The JSON of a result, or why there is none. `returned` names what is not JSON, and `under` the key that held it. */
export type CodeEnd =
  | { result: string }
  | { threw: { name: string; message: string; line: number | null } }
  | { returned: string; under: string | null }
  | { overran: 'work' | 'memory' | 'depth' | 'size' };

export interface CodeOutcome {
  end: CodeEnd;
  /** What it gave to `console.log`. */
  lines: string[];
  operations: number;
}

export interface VaultSet {
  id: string;
  name: string;
  credentials: { name: string; value: string; sensitive: boolean }[];
  /** Only for filling a vault in memory. The engine is told nothing of how a connection authenticates. */
  auth?: Auth;
}

/** The version that the instance runs, with the credential sets that it lists as they are now. */
export interface RunnableVersion {
  /** Names the workflow's throttles and subscribers. Unlike its id, it never passes to another workflow. */
  uid: string;
  definition: Definition;
  /** Where `execUrls` point. */
  origin: string;
  credentials: VaultSet[];
}
