// Keys, timers and queued targets lead to a step by its id, and go to the step that has that id in the new version.
import { stepsOf } from '../../language/definition/reads/parts.ts';
import { stepEdges, stepPlaceholders } from '../../language/definition/reads.ts';
import type { Definition } from '../../language/definition/schema.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { oncePerObject } from '../../language/remember.ts';
import type { Machine } from '../state/machine.ts';
import type { Key } from '../state/state.ts';
import { sortable } from '../storage/rows.ts';

/** A delay's record holds its payload, so only a few are read together. */
const READ_TOGETHER = 20;
/** How much one slice of the search reads. */
const AT_ONCE = { keys: 5000, chars: 8 * 1024 * 1024 };

const stepIdsOf = oncePerObject((definition: Definition) => new Set(stepsOf(definition).map(({ value }) => value.id)));

/** The steps that read their call's `request`, or lead to one that does. A posted key brings a request of its own. */
const requestReadersOf = oncePerObject((definition: Definition): Set<string> => {
  const steps = stepsOf(definition).map(({ value }) => ({ step: value, edges: stepEdges(value) }));
  const reading = steps.filter(({ step }) =>
    stepPlaceholders(definition, step).some(({ store }) => store === 'request'),
  );
  const readers = new Set(reading.map(({ step }) => step.id));
  for (const id of readers) {
    for (const { step, edges } of steps)
      if (edges.some(({ to, kind }) => to === id && kind !== 'key')) readers.add(step.id);
  }
  return readers;
});

export class Targets {
  /** The keys up to this id are known to be fine. A new key has a higher id than any before it. */
  private searched = 0;

  constructor(
    private readonly old: Definition,
    private readonly next: Definition,
  ) {}

  /** Why the step can't be gone to. `delayed` is the `request` that a delay kept, if the way there passed through one. */
  obstacleAt(step: string, delayed?: JsonObject): string | undefined {
    if (!stepIdsOf(this.next).has(step)) return `the step "${step}", which that version lacks`;
    const needsRequest = requestReadersOf(this.next).has(step) && !requestReadersOf(this.old).has(step);
    if (!needsRequest || !delayed || Object.keys(delayed).length > 0) return undefined;
    return `the step "${step}", which in that version needs {{request}}. The delay did not keep it`;
  }

  /**
   * Reads on through the keys and timers, for one slice, up to the first that is in the way. Null means that there are
   * more to read. With no step in doubt, as after most changes, none is read at all.
   */
  search(machine: Machine, ignored: ReadonlySet<number> = new Set()): string | undefined | null {
    if (![...stepIdsOf(this.old)].some((step) => this.obstacleAt(step, {}))) return undefined;
    machine.keys.flush();
    for (let [keys, chars] = [0, 0]; keys < AT_ONCE.keys && chars < AT_ONCE.chars; keys += READ_TOGETHER) {
      const rows = machine.records.list('key', sortable(Math.max(this.searched, machine.core.floor)), READ_TOGETHER);
      for (const [, text] of rows) {
        const { id, name, step, delay } = JSON.parse(text) as Key;
        const obstacle = ignored.has(id) ? undefined : this.obstacleAt(step, delay?.lane ? undefined : delay?.request);
        if (obstacle) return `The ${delay ? 'timer' : 'key'} "${name}" leads to ${obstacle}.`;
        this.searched = id;
        chars += text.length;
      }
      if (rows.length < READ_TOGETHER) return undefined;
    }
    return null;
  }
}
