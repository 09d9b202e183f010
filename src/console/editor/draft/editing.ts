// A draft as one person edits it: its edits, their history, and the text that is not in it yet. It does no I/O.
import { createStore, type StoreApi } from 'zustand';
import type { Json, JsonObject } from '../../../language/json/json.ts';
import { objectAt, same } from '../../json/pointers.ts';
import { type Trace, traceOf } from '../../parts/identity.ts';
import { stepsById } from '../../parts/steps.ts';
import { enterAt, referencesTo, shownAt } from './edits.ts';
import { type Choose, merge, preferMine, preferTheirs, tryMerge } from './merge.ts';
import { clashOf, followTexts, overwrites, settle, type Texts, type Typed, type Unfinished } from './unfinished.ts';

const TYPING_PAUSE_MS = 1500;
const UNDO_DEPTH = 200;

interface Edit {
  before: JsonObject;
  after: JsonObject;
  /** The place that was changed where it stands. Edits of one in quick succession are undone together. */
  field?: string;
  time: number;
}

/** What the keystrokes in one input have done since it got the focus: they changed `from` at `path` into `value`. */
interface Run {
  input: string | undefined;
  path: string;
  edit: Edit;
  from: Json | undefined;
  value: Json | undefined;
}

export type Direction = 'undo' | 'redo';

export interface EditingState extends Texts {
  draft: JsonObject;
  /** Where each place of the draft before this one is now. */
  trace: Trace;
  past: Edit[];
  future: Edit[];
  /** Set when the last undo or redo was not carried out. */
  refused: Direction | null;
}

/** The draft with the edit taken back, unless that would harm what someone has done since. It is all or nothing. */
function takenBack({ before, after }: Edit, draft: JsonObject): JsonObject | undefined {
  const { merged, clashes } = tryMerge(after, before, draft);
  const result = objectAt(merged);
  const kept = stepsById(result);
  const isStillNeeded = (id: string): boolean =>
    !kept.has(id) && referencesTo(result, id).length > referencesTo(before, id).length;
  return clashes.length > 0 || [...stepsById(draft).keys()].some(isStillNeeded) ? undefined : result;
}

/** `More` is what a subclass keeps in the same store, so that all of it changes at one moment. */
export class Editing<More extends object = object> {
  readonly store: StoreApi<EditingState & More>;
  #run?: Run;
  #keys = new Map<string, number>();
  #lastKey = 0;

  constructor(draft: JsonObject, more: More) {
    const empty = { past: [], future: [], unfinished: [], stranded: [], refused: null };
    this.store = createStore<EditingState & More>(() => ({ ...more, ...empty, draft, trace: (path: string) => path }));
  }

  get state(): EditingState & More {
    return this.store.getState();
  }

  /** A number that stays with the part or item at `path`, wherever it moves. It is never stored. */
  keyOf(path: string): number {
    if (!this.#keys.has(path)) this.#keys.set(path, ++this.#lastKey);
    return this.#keys.get(path) ?? 0;
  }

  edit(change: (draft: JsonObject) => JsonObject, field?: string): void {
    const { draft } = this.state;
    const after = change(draft);
    if (!same(after, draft)) this.#apply(after, field);
  }

  /** Edits the place that has this key, wherever it is by now. Gives false, and changes nothing, if it is gone. */
  editAt(key: number, change: (draft: JsonObject, path: string) => JsonObject): boolean {
    const path = [...this.#keys].find(([, one]) => one === key)?.[0];
    if (path !== undefined) this.edit((draft) => change(draft, path));
    return path !== undefined;
  }

  /** An edit that counts even if the draft reads the same afterwards, as when two equal actions change places. */
  rearrange(change: (draft: JsonObject) => JsonObject): void {
    this.#apply(change(this.state.draft));
  }

  /**
   * Takes all the text of the input at `path`, at each keystroke. Each one first takes back what the earlier ones stored,
   * so that nothing stays of a beginning that happened to be valid, such as the `{}` of a brace that closed itself.
   * `input` names the input, so that one which is opened later at the same place begins an edit of its own.
   */
  type(path: string, typed: Typed, input?: string): void {
    const { draft, past, unfinished } = this.state;
    const last = this.#run;
    const run = last?.path === path && last.input === input && last.edit === past.at(-1) ? last : undefined;
    const start = run ? this.#without(run) : draft;
    const held = unfinished.find((one) => one.path === path);
    const from = shownAt(start, path);
    const text: Unfinished = { ...typed, path, from: held ? held.from : from };
    const isHeld = typed.fault !== undefined || overwrites(text, start);
    const value = isHeld ? from : settle(text, start, preferMine);
    const edit = same(value, from)
      ? undefined
      : { before: start, after: enterAt(start, path, value), field: path, time: 0 };
    this.#run = edit && { input, path, edit, from, value };
    const earlier = run ? past.slice(0, -1) : past.slice(-UNDO_DEPTH);
    this.put(
      {
        draft: edit?.after ?? start,
        unfinished: [...unfinished.filter((one) => one !== held), ...(isHeld ? [text] : [])],
        past: edit ? [...earlier, edit] : earlier,
        ...(edit && { future: [], refused: null }),
      },
      path,
    );
    this.edited();
  }

  /** What has been typed so far stands, and the next keystroke begins another edit. */
  endTyping(): void {
    this.#run = undefined;
  }

  discard(text: Unfinished): void {
    const { unfinished, stranded } = this.state;
    this.put({
      unfinished: unfinished.filter((one) => one !== text),
      stranded: stranded.filter((one) => one !== text),
    });
  }

  /** Settles each finished text that was held because it would overwrite a change. */
  resolveTexts(choose: Choose): void {
    for (;;) {
      const text = this.state.unfinished.find(({ fault }) => !fault);
      if (!text) return;
      this.discard(text);
      this.edit((draft) => enterAt(draft, text.path, choose(clashOf(text, draft))), text.path);
    }
  }

  undo(): void {
    this.travel('undo');
  }

  redo(): void {
    this.travel('redo');
  }

  dismissRefusal(): void {
    this.put({ refused: null });
  }

  /** An edit that can't be taken back leaves the history, so that those before it can still be reached. */
  protected travel(direction: Direction): void {
    const [source, target] = direction === 'undo' ? (['past', 'future'] as const) : (['future', 'past'] as const);
    const { draft, [source]: edits, [target]: opposite } = this.state;
    const edit = edits.at(-1);
    if (!edit) return;
    const after = takenBack(edit, draft);
    // An edit's place is only known to stand where it did if nothing has changed since.
    const field = draft === edit.after ? edit.field : undefined;
    const done = after && { draft: after, [target]: [...opposite, { before: draft, after, field, time: 0 }] };
    this.put({ [source]: edits.slice(0, -1), refused: after ? null : direction, ...done }, after && field);
  }

  /** Called after each edit that is not an undo or a redo. */
  protected edited(): void {}

  /**
   * Every change of the draft goes through here, so that keys, unfinished text and the typing under way follow their
   * parts to wherever those have moved. `field` is a place that is known to have been changed without moving.
   */
  protected put(changes: Partial<EditingState> | Partial<EditingState & More>, field?: string): void {
    const before = this.state.draft;
    const next = { ...this.state, ...changes };
    if (next.draft !== before) {
      const trace = traceOf(before, next.draft, field);
      const keys = [...this.#keys].map(([path, key]) => [trace(path), key] as const);
      this.#keys = new Map(keys.filter((entry): entry is [string, number] => entry[0] !== undefined));
      const path = this.#run && trace(this.#run.path);
      this.#run = this.#run && path !== undefined ? { ...this.#run, path } : undefined;
      Object.assign(next, followTexts(next, before, next.draft, trace), { trace });
    }
    this.store.setState(next);
  }

  #apply(after: JsonObject, field?: string): void {
    const { draft, past } = this.state;
    const last = past.at(-1);
    const time = Date.now();
    const continues = field && last?.field === field && last.after === draft && time - last.time < TYPING_PAUSE_MS;
    const earlier = continues ? past.slice(0, -1) : past.slice(-UNDO_DEPTH);
    const edit = { before: continues ? last.before : draft, after, field, time };
    this.put({ draft: after, past: [...earlier, edit], future: [], refused: null }, field);
    this.edited();
  }

  /** The draft as it would be had nothing been typed, with all that others have done since. */
  #without({ path, edit, from, value }: Run): JsonObject {
    const { draft } = this.state;
    if (draft === edit.after) return edit.before;
    return enterAt(draft, path, merge(value, from, shownAt(draft, path), preferTheirs));
  }
}
