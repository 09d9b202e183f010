// One workflow's draft while it is edited. An edit applies at once and is kept in the browser; shortly after, it is
// saved with If-Match. What another editor saved meanwhile is merged in, and only a true clash asks the person.
import type { Workflow } from '../../../api/shapes.ts';
import type { Json, JsonObject } from '../../../language/json/json.ts';
import { call, hasCode, url } from '../../api/client.ts';
import { objectAt, same } from '../../json/pointers.ts';
import { traceOf } from '../../parts/identity.ts';
import { type Direction, Editing, type EditingState } from './editing.ts';
import { type Choose, type Clash, merge, preferMine, tryMerge } from './merge.ts';
import { followTexts, problemOf } from './unfinished.ts';
import { type KeptTexts, keepTexts, keepUnsaved, leftoverKeys, takeLeftover, type Unsaved } from './unsaved.ts';

const SAVE_AFTER_MS = 400;

interface Saving {
  /** As the server last gave it. */
  workflow: Workflow;
  /** What `draft` started from. They are the same object when all is saved. */
  base: JsonObject;
  /** The draft of a save that has had no answer. The server may have stored it all the same. */
  unanswered: JsonObject | null;
  clashes: Clash[];
  error: Error | null;
}

export type DraftState = EditingState & Saving;

/** If the server has the changes of a save whose answer was lost, they are this tab's own work and not another editor's. */
function baseOf({ base, unanswered }: Unsaved, { draft }: Workflow): JsonObject {
  return unanswered && same(merge(base, unanswered, draft, preferMine), draft) ? unanswered : base;
}

export class DraftSession extends Editing<Saving> {
  readonly path: string;
  readonly #leftovers: string[];
  #queue: Promise<unknown> = Promise.resolve();
  #timer?: ReturnType<typeof setTimeout>;
  /** The undos and redos since the last edit or save, and how things stood before them. */
  #travels?: { from: Pick<DraftState, 'draft' | 'past' | 'future'>; directions: Direction[] };

  /** `kept` is the unfinished text of earlier visits. */
  constructor(workflow: Workflow, kept: KeptTexts[]) {
    const { id, draft } = workflow;
    super(draft, { workflow, base: draft, unanswered: null, clashes: [], error: null });
    this.path = url`/workflows/${id}`;
    this.store.subscribe(({ base, draft, unanswered, unfinished, stranded }) => {
      keepUnsaved(id, base === draft && !unanswered ? null : { base, draft, unanswered });
      keepTexts(id, { draft, unfinished, stranded });
    });
    this.#leftovers = leftoverKeys(id);
    this.#adoptLeftover();
    for (const texts of kept) this.#adoptTexts(texts);
  }

  resolve(choose: Choose): void {
    const { base, draft, workflow } = this.state;
    this.put({ base: workflow.draft, draft: objectAt(merge(base, draft, workflow.draft, choose)), clashes: [] });
    this.edited();
  }

  /** Saves what is unsaved, or else reads what others have saved. A failure shows in `error`, and the next call tries again. */
  async sync(): Promise<void> {
    await this.#inTurn(async () => {
      if (this.state.draft === this.state.base && !this.state.unanswered) await this.#pull();
      await this.#push();
    }).catch(() => {});
  }

  /** Runs a request that needs the server to have the draft as it is shown, so no text may be unfinished. */
  async whenSaved<Answer>(work: (ifMatch: Record<string, string>) => Promise<Answer>): Promise<Answer> {
    this.endTyping();
    await this.#save();
    const [text] = this.state.unfinished;
    if (text) throw new Error(`First finish or discard your text. ${problemOf(text).message}`);
    return work({ 'if-match': this.state.workflow.etag });
  }

  /** Returns the server's notes on what it changed in the steps. */
  async upload(steps: Json): Promise<string[]> {
    await this.#save();
    return this.#inTurn(async () => {
      // Without If-Match, what others have just saved would count as part of the upload, and be undone with it.
      const { draft: before, etag } = this.state.workflow;
      const workflow = await call<Workflow>('POST', `${this.path}/steps`, {
        body: steps,
        headers: { 'if-match': etag },
      });
      this.#receive(workflow);
      this.put({ past: [...this.state.past, { before, after: workflow.draft, time: 0 }], future: [] });
      return workflow.notes;
    });
  }

  protected override travel(direction: Direction): void {
    this.#travels ??= { from: this.state, directions: [] };
    this.#travels.directions.push(direction);
    super.travel(direction);
    this.#saveSoon();
  }

  protected override edited(): void {
    this.#travels = undefined;
    this.#saveSoon();
  }

  #saveSoon(): void {
    // The change may have ended a clash, or altered its side of one.
    if (this.state.clashes.length > 0) this.#mergeIn(this.state.base, this.state.draft);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.sync(), SAVE_AFTER_MS);
  }

  async #save(): Promise<void> {
    await this.#inTurn(() => this.#push());
    if (this.state.clashes.length > 0) throw new Error("First settle the clash with another editor's changes.");
  }

  /** One request at a time, so that no answer is older than the one before. */
  #inTurn<Answer>(work: () => Promise<Answer>): Promise<Answer> {
    const result = this.#queue.then(work);
    this.#queue = result.then(
      () => this.store.setState({ error: null }),
      (error: Error) => this.store.setState({ error }),
    );
    return result;
  }

  async #pull(): Promise<void> {
    this.#receive(await call<Workflow>('GET', this.path));
  }

  async #push(): Promise<void> {
    if (this.state.unanswered) await this.#pull();
    while (this.state.draft !== this.state.base && this.state.clashes.length === 0) {
      const { draft, workflow } = this.state;
      try {
        this.store.setState({ unanswered: draft });
        const saved = await call<Workflow>('PUT', this.path, { body: draft, headers: { 'if-match': workflow.etag } });
        // Not the server's tidied draft, which would take a half-typed `"fetch": {}` from under the cursor.
        this.store.setState({ workflow: saved, base: draft, unanswered: null });
        this.#travels = undefined;
        this.#adoptLeftover();
      } catch (error) {
        if (!hasCode(error, 'precondition_failed')) throw error;
        await this.#pull();
      }
    }
  }

  #receive(workflow: Workflow): void {
    const changed = workflow.etag !== this.state.workflow.etag;
    this.store.setState({ workflow, base: baseOf(this.state, workflow), unanswered: null });
    if (!changed) return;
    // Undo is judged by the draft that this tab has, which may have lacked another editor's work. So it is judged again.
    const travels = this.state.draft === this.state.base ? undefined : this.#travels;
    this.#travels = undefined;
    const { draft, past, future } = travels?.from ?? this.state;
    this.put({ draft, past, future });
    this.#mergeIn(this.state.base, draft);
    for (const direction of travels?.directions ?? []) this.travel(direction);
  }

  #mergeIn(base: JsonObject, draft: JsonObject): void {
    const theirs = this.state.workflow.draft;
    const { merged, clashes } = tryMerge(base, draft, theirs);
    if (clashes.length > 0) this.put({ base, draft, clashes });
    else this.put({ base: theirs, draft: same(merged, theirs) ? theirs : objectAt(merged), clashes });
  }

  /** Text that an input has already is not replaced: the older text is stranded, where it can still be read. */
  #adoptTexts(kept: KeptTexts): void {
    const { draft, unfinished, stranded } = this.state;
    const trace = traceOf(kept.draft, draft);
    const isTaken = (path: string): boolean => unfinished.some((one) => one.path === trace(path));
    const found = followTexts(kept, kept.draft, draft, (path) => (isTaken(path) ? undefined : trace(path)));
    this.put({ unfinished: [...unfinished, ...found.unfinished], stranded: [...stranded, ...found.stranded] });
  }

  /** Takes up what an earlier visit left unsaved, one visit's at a time. */
  #adoptLeftover(): void {
    while (this.state.draft === this.state.base && this.#leftovers.length > 0) {
      const unsaved = takeLeftover(this.#leftovers.pop() ?? '');
      if (unsaved) this.#mergeIn(baseOf(unsaved, this.state.workflow), unsaved.draft);
    }
  }
}
