import type { Records } from '../storage/records.ts';
import type { InstanceView } from '../views.ts';
import type { Run } from './state.ts';

type Source = [from: string | null, runs: number, key?: string];
/** `unfinished` and `failed` count runs. Release 0.1.0 stored neither. */
type Entry = [step: string, sources: Source[], unfinished?: number, failed?: number];

/** How often each step ran, from where, and how that ended. The console draws it on the graph, whatever the log level. */
export class Path {
  private loaded: Map<string, Entry> | undefined;
  private changed = false;

  constructor(private readonly records: Records) {}

  /** The run counts as unfinished until `end`. Cancelling therefore has nothing to note, however many runs it stops. */
  begin({ from, step, via: key }: Run): void {
    let entry = this.steps.get(step);
    if (!entry) {
      entry = [step, []];
      this.steps.set(step, entry);
    }
    const sources = entry[1];
    const known = sources.find((source) => source[0] === from && source[2] === key);
    if (known) known[1]++;
    else sources.push(key === undefined ? [from, 1] : [from, 1, key]);
    entry[2] = (entry[2] ?? 0) + 1;
    this.changed = true;
  }

  /** `failed` is for a failure that an `onError` step has taken over, since any other can still be retried. */
  end({ step, began }: Run, how: 'finished' | 'failed'): void {
    const entry = began === undefined ? undefined : this.steps.get(step);
    if (!entry?.[2]) return;
    entry[2]--;
    if (how === 'failed') entry[3] = (entry[3] ?? 0) + 1;
    this.changed = true;
  }

  clear(): void {
    this.loaded = new Map();
    this.changed = true;
  }

  flush(): void {
    if (this.changed) this.records.put('path', JSON.stringify([...this.steps.values()]));
    this.changed = false;
  }

  view(): InstanceView['path'] {
    const path: InstanceView['path'] = { steps: [], edges: [] };
    for (const [to, sources, unfinished = 0, failed = 0] of this.steps.values()) {
      const total = sources.reduce((sum, [, runs]) => sum + runs, 0);
      path.steps.push({ step: to, runs: total, ...(unfinished > 0 && { unfinished }), ...(failed > 0 && { failed }) });
      for (const [from, runs, key = null] of sources) if (from !== null) path.edges.push({ from, to, key, runs });
    }
    return path;
  }

  private get steps(): Map<string, Entry> {
    this.loaded ??= new Map((JSON.parse(this.records.get('path') ?? '[]') as Entry[]).map((one) => [one[0], one]));
    return this.loaded;
  }
}
