import { type Alert, alertId } from '../../language/definition/schema/alerts.ts';
import { StoredObject } from '../../platform/stored-object.ts';
import { putFiringAlerts } from '../../services/catalog/firing-alerts.ts';
import { findWorkflowAfresh, type PublishedWorkflow } from '../../services/catalog/published.ts';
import { readWorkflow } from '../../services/catalog/workflows.ts';
import type { Owner } from '../../services/index/index.ts';
import { newInstanceId } from '../../services/instances/client.ts';
import { alertsInForce } from './alerts.ts';
import { countEchoes, countFor, isIndexWhole } from './counts.ts';
import { CONFIRM_MS, isBreached, isDue, needsWholeIndex, newWatch, turn, type Watch } from './episodes.ts';
import { type AlertStart, sendStarts } from './starts.ts';

const KEY = 'state';
const LOOK_EVERY_MS = 15_000;
/** How long instances take to write to the index what they could not write during its outage. */
const CATCH_UP_MS = 60_000;
const LISTS = { failures: '&status=failed', runs: '', waiting: '&status=waiting' };

interface State {
  workflow: string;
  /** The workflow that has this id now. */
  owner: (Owner & { uid: string }) | null;
  watches: Record<string, Watch>;
  /** The starts that the alerts still owe. */
  notices: AlertStart[];
  /** Whether the catalog's list of firing alerts is out of date. */
  unlisted: boolean;
  /** The last time at which the index was out of reach. */
  outage: number;
}

/**
 * Watches one workflow's alerts. Each look reads the catalog, so what is watched is what is published. An alert changes
 * in the same write that stores its start, so a crash neither loses that nor makes a second.
 */
export class Watcher extends StoredObject {
  protected readonly formats = [''];
  /** The latest count of each alert. It is not worth a row written for each look. */
  readonly #counts = new Map<string, number>();
  #calledDuringLook = false;

  async watch(workflow: string): Promise<void> {
    const blank: State = { workflow, owner: null, watches: {}, notices: [], unlisted: false, outage: 0 };
    if (!this.tables.get(KEY)) this.tables.put(KEY, blank);
    this.#calledDuringLook = true;
    await this.wakeBy(this.now);
  }

  protected override async ring(): Promise<number | null> {
    const state = this.tables.get<State>(KEY);
    if (!state) return null;
    this.#calledDuringLook = false;
    const workflow = await findWorkflowAfresh(this.env, state.workflow);
    await this.#follow(state, workflow);
    for (const watch of Object.values(state.watches)) await this.#look(state, watch);
    this.#save(state);

    state.notices = await sendStarts(this.env, workflow, state.notices);
    this.#save(state);
    const watches = Object.values(state.watches);
    if (state.unlisted) await this.#list(state, watches);
    if (watches.length === 0 && state.notices.length === 0 && !this.#calledDuringLook) {
      await this.tables.drop();
      return null;
    }
    const isConfirming = watches.some(({ episode, turning }) => !episode && turning && this.now < turning + CONFIRM_MS);
    return this.now + (isConfirming ? CONFIRM_MS : LOOK_EVERY_MS);
  }

  /** Takes up the alerts that are new, and resolves those that have gone. */
  async #follow(state: State, workflow: PublishedWorkflow | null): Promise<void> {
    const { alerts, origin } = await alertsInForce(this.env, workflow);
    const isSame = workflow?.uid === state.owner?.uid;
    if (!isSame) {
      const row = await readWorkflow(this.env, state.workflow);
      state.owner = row ? { id: row.id, uid: row.uid, firstVersion: row.firstVersion, created: row.created } : null;
    }
    const published = new Map(alerts.map((alert): [string, Alert] => [alertId(alert), alert]));
    for (const [id, watch] of Object.entries(state.watches)) {
      if (isSame && published.has(id)) continue;
      if (watch.episode) this.#turn(state, watch, this.#counts.get(id) ?? watch.episode.count);
      delete state.watches[id];
      this.#counts.delete(id);
    }
    for (const [id, alert] of published) {
      const link = `${origin}/instances?workflow=${state.workflow}${LISTS[alert.when]}`;
      state.watches[id] = { ...(state.watches[id] ?? newWatch(alert, link, this.now)), link };
    }
  }

  /** An index that does not answer says nothing either way, so the alert stays as it is. */
  async #look(state: State, watch: Watch): Promise<void> {
    const { env } = this;
    const { alert, episode } = watch;
    if (!state.owner) return;
    try {
      let count = await countFor(env, state.owner, alert);
      if (!episode && isBreached(alert, count)) count -= await countEchoes(env, state.workflow, alert);
      this.#counts.set(alertId(alert), count);
      if (!isDue(watch, count, this.now)) return;
      if (needsWholeIndex(watch) && (this.now < state.outage + CATCH_UP_MS || !(await isIndexWhole(env)))) return;
      this.#turn(state, watch, count);
    } catch (error) {
      console.error(`An alert of workflow "${state.workflow}" could not be checked.`, error);
      state.outage = this.now;
      watch.turning = null;
    }
  }

  #turn(state: State, watch: Watch, count: number): void {
    turn(watch, count, this.now);
    const { alert, link, episode } = watch;
    const { workflow } = state;
    const payload = { state: episode ? 'firing' : 'resolved', workflow, when: alert.when, count, link } as const;
    state.notices.push({ instance: newInstanceId(this.env), time: this.now, alert, payload });
    state.unlisted = true;
  }

  async #list(state: State, watches: Watch[]): Promise<void> {
    const firing = watches.flatMap(({ alert, link, episode }) =>
      episode ? [{ ...alert, since: episode.began, count: episode.count, link }] : [],
    );
    await putFiringAlerts(this.env, state.workflow, firing);
    state.unlisted = false;
    this.#save(state);
  }

  /** Most looks change nothing, and write nothing. */
  #save(state: State): void {
    if (JSON.stringify(state) !== JSON.stringify(this.tables.get(KEY))) this.tables.put(KEY, state);
  }
}
