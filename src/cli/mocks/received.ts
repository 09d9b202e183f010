import type { MockMessage, MockMessages } from '../../api/mocks.ts';
import type { State } from '../local/state.ts';
import type { Described } from './describe.ts';

const FILE = 'mocks.json';
const MOST = { messages: 100, headers: 30, files: 10, line: 500, text: 10_000, fileText: 2000 };
/** A campaign sends many messages at once, and they share one write. */
const SAVE_AFTER_MS = 200;

function cut(text: string, most: number): string {
  // A slice would keep the whole of the long text in memory. Passing through bytes makes a copy.
  return text.length > most ? `${Buffer.from(text.slice(0, most))}…` : text;
}

function bounded({ title, status, headers, text, files }: Described): Described {
  return {
    title: cut(title, MOST.line),
    status,
    headers: headers.slice(0, MOST.headers).map(([name, value]) => [cut(name, MOST.line), cut(value, MOST.line)]),
    text: cut(text, MOST.text),
    files: files.slice(0, MOST.files).map((file) => ({
      name: cut(file.name, MOST.line),
      size: file.size,
      text: file.text && cut(file.text, MOST.fileText),
    })),
  };
}

/** The latest messages that the mocks were sent. They outlast a restart, as do the instances that their links lead to. */
export class Received {
  #items: MockMessage[];
  #saving: NodeJS.Timeout | undefined;

  constructor(private readonly state: State) {
    this.#items = state.find<MockMessages>(FILE)?.items ?? [];
  }

  list(): MockMessages {
    return { items: this.#items, most: MOST.messages };
  }

  add(message: Described): void {
    const id = (this.#items[0]?.id ?? 0) + 1;
    const item = { id, time: new Date().toISOString(), ...bounded(message) };
    this.#items = [item, ...this.#items].slice(0, MOST.messages);
    this.#saving ??= setTimeout(() => this.save(), SAVE_AFTER_MS).unref();
  }

  /** Writes what has come since the last time. A full disk is no reason for a mock to stop the server. */
  save(): void {
    if (!this.#saving) return;
    clearTimeout(this.#saving);
    this.#saving = undefined;
    try {
      this.state.write(FILE, { items: this.#items });
    } catch (error) {
      console.error(`What the mock services were sent could not be saved. ${(error as Error).message}`);
    }
  }
}
