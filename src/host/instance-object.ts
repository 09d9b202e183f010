import type { Notice } from '../engine/effects.ts';
import { Engine, FIRST_CALL } from '../engine/engine.ts';
import type { CallInput, Start } from '../engine/views.ts';
import { Failure, failureOf } from '../language/failure.ts';
import { uploadLimitOf } from '../language/pages/uploads.ts';
import { wait } from '../platform/clock.ts';
import { StoredObject } from '../platform/stored-object.ts';
import type { Commands, Intervention, OperatedView, Outcome } from '../services/instances/commands.ts';
import { Driver } from './driver.ts';
import { prepareMigration } from './migrating.ts';
import { operate } from './operations.ts';
import { loadContext, portsOf } from './ports.ts';
import { SqlRows } from './sql-rows.ts';
import { isResent, RESENT_MS } from './tombstone.ts';

type Answer<Name extends keyof Commands> = ReturnType<Commands[Name]>;

/** Holds the time until which a child that was cancelled before it started must refuse its start. */
const FORESTALLED_KEY = 'forestalled';

/** The Durable Object of one instance. It stores nothing until it is started. `Commands` describes its methods. */
export class Instance extends StoredObject implements Commands {
  /** `SqlRows` makes its table when it needs one, and the engine upgrades the records in it. */
  protected readonly formats = [''];
  readonly #id = this.state.id.toString();
  protected driver: Driver | null = null;

  async start(start: Start, callId: string, waitMs: number): Promise<Outcome> {
    const context = this.open() ? null : await loadContext(this.env, start);
    // Another caller with the same start key may have come in during that await.
    const existing = this.open();
    if (existing || !context) return this.#replay(existing as Driver, waitMs, callId);
    if (start.parent && this.tables.get(FORESTALLED_KEY))
      throw new Failure('instance_erased', 'Its parent cancelled this child before it started.');
    const rows = new SqlRows(this.tables);
    const engine = Engine.start(rows, portsOf(this.env, this.#id), start, callId, context);
    this.driver = new Driver(this.state, this.env, rows, engine, false);
    // A crash before the first commit is a 503 to a caller, but another object would send its start for ever. So such
    // a start is stored before its steps run.
    const loaded = isResent(start.trigger) ? null : { ...context, workflow: start.workflow, version: start.version };
    this.driver.apply(() => null, loaded);
    return this.#outcome(this.driver, FIRST_CALL, false, waitMs);
  }

  async replay(waitMs: number): Answer<'replay'> {
    const driver = this.open();
    return driver && this.#replay(driver, waitMs);
  }

  async execute(
    key: { id: number; nonce: string },
    input: CallInput,
    callId: string,
    waitMs: number,
  ): Answer<'execute'> {
    const loaded = await this.open()?.load();
    const driver = this.open();
    if (!driver) return null;
    // No await from here until the reply is asked for, or an instance that discards itself would be gone first.
    const use = driver.apply((engine) => engine.acceptKey(key, { ...input, callId }), loaded);
    if ('failed' in use) throw failureOf(use);
    return this.#outcome(driver, use.call, use.replayed, use.early ? 0 : waitMs);
  }

  async link(key: { id: number; nonce: string }): Answer<'link'> {
    const definition = (await this.open()?.load())?.definition;
    const { words, timezone } = definition ?? {};
    const link = this.open()?.apply((engine) => (engine.core.erased ? null : engine.link(key)));
    return link ? { ...link, words, timezone, maxUploadBytes: definition && uploadLimitOf(definition) } : null;
  }

  async uploadLimit(): Answer<'uploadLimit'> {
    const driver = this.open();
    if (!driver || driver.engine.core.erased) return null;
    const loaded = await driver.load();
    if (!loaded) throw new Failure('unavailable', 'The catalog is out of reach. Try again shortly.');
    return uploadLimitOf(loaded.definition) ?? null;
  }

  /** Stored before its steps run: if they crashed, the sender would send it for ever. */
  async notify(notice: Notice): Promise<boolean | 'forestalled'> {
    if (notice.type !== 'cancel' || this.open()) return this.#change((engine) => engine.hear(notice));
    // The parent has stopped sending this child's start, but one that it sent earlier may still be on its way.
    const until = this.now + RESENT_MS;
    this.tables.put(FORESTALLED_KEY, until);
    await this.wakeBy(until);
    return 'forestalled';
  }

  async wake(): Promise<null> {
    const loaded = await this.open()?.load();
    return this.open()?.apply(() => null, loaded) ?? null;
  }

  readonly status: Commands['status'] = () => this.#read((engine) => engine.status);
  readonly midStep: Commands['midStep'] = () => this.#read((engine) => engine.midStep);
  readonly view: Commands['view'] = () => this.#readUpgraded((engine) => engine.view());
  readonly logs: Commands['logs'] = (after, limit) => this.#readUpgraded((engine) => engine.logs(after, limit));
  readonly keys: Commands['keys'] = (cursor, limit) => this.#readUpgraded((engine) => engine.keys(cursor, limit));
  readonly firstCall: Commands['firstCall'] = () => this.#read((engine) => engine.firstCall());
  readonly draft: Commands['draft'] = () => this.#read((engine) => engine.draft()?.definition ?? null);
  readonly file: Commands['file'] = (file) => this.#read((engine) => engine.file(file));
  readonly retry: Commands['retry'] = (options) => this.#operateAndShow({ ...options, action: 'retry' });
  readonly cancel: Commands['cancel'] = () => this.#operateAndShow({ action: 'cancel' });
  readonly pause: Commands['pause'] = () => this.#operateAndShow({ action: 'pause' });
  readonly resume: Commands['resume'] = () => this.#operateAndShow({ action: 'resume' });
  readonly migrate: Commands['migrate'] = (version) => this.#operateAndShow({ action: 'migrate', version });
  readonly erase: Commands['erase'] = async () => (await this.operate({ action: 'erase' })) !== null;

  async operate(operation: Intervention): Answer<'operate'> {
    const { version } = operation;
    const migrates = version && this.#read(({ core }) => core.finished === null && core.version !== version);
    const prepared = migrates ? await prepareMigration(this.env, this.open() as Driver, version) : undefined;
    if (operation.action === 'erase') await this.open()?.mirror.confirm();
    const driver = this.open();
    const operated = driver?.apply((engine) => operate(engine, operation, prepared)) ?? null;
    await driver?.stopped();
    return operated;
  }

  /** Until the instance finishes, any step or retry may read the file, or add a line that would begin it again. */
  deleteFile(file: number | string): boolean {
    if (this.#read((engine) => engine.core.finished === null && engine.file(file) !== null)) {
      const remedy = 'Wait until the instance has finished, or cancel it, and then delete the file.';
      throw new Failure('file_in_use', `The instance ${this.#id} may still use this file. ${remedy}`);
    }
    return this.#change((engine) => engine.deleteFile(file));
  }

  /** The driver sets its own alarm, together with its commits. */
  protected override async ring(): Promise<number | null> {
    const driver = this.open();
    await driver?.ring();
    const forestalled = driver ? undefined : this.tables.get<number>(FORESTALLED_KEY);
    if (forestalled && forestalled > this.now) return forestalled;
    if (!forestalled && !driver?.forgettable) return null;
    this.driver = null;
    await this.tables.drop();
    return null;
  }

  /** Null if the instance has not been started. */
  protected open(): Driver | null {
    if (this.driver && !this.driver.broken) return this.driver;
    const rows = new SqlRows(this.tables);
    const engine = Engine.open(rows, portsOf(this.env, this.#id));
    this.driver = engine && new Driver(this.state, this.env, rows, engine, engine.stepping);
    return this.driver;
  }

  async #outcome(driver: Driver, call: number, replayed: boolean, waitMs: number): Promise<Outcome> {
    // A first caller that does not wait always gets the same kind of answer, however quick the steps were.
    const patience = driver.engine.status === 'paused' ? 0 : waitMs;
    const reply = waitMs > 0 || replayed ? await driver.replyTo(call, patience) : null;
    return { instance: this.#id, status: driver.engine.status, replayed, reply: reply ?? null };
  }

  #replay(driver: Driver, waitMs: number, callId?: string): Promise<Outcome> {
    if (driver.read(({ core }) => core.erased === 'silent')) {
      const message = 'The instance that this start key ran has been erased. The key runs nothing again.';
      throw new Failure('instance_erased', message);
    }
    const resent = callId !== undefined && driver.engine.firstCall()?.callId === callId;
    return this.#outcome(driver, FIRST_CALL, !resent, waitMs);
  }

  #read<Value>(look: (engine: Engine) => Value): Value | null {
    return this.open()?.read((engine) => (engine.core.erased ? null : look(engine))) ?? null;
  }

  /** An instance that an older release stored may take several commits before it can list all of its keys. */
  async #readUpgraded<Value>(look: (engine: Engine) => Value): Promise<Value | null> {
    while (this.#read((engine) => engine.upgrading)) await wait(this.env.clock, 0);
    return this.#read(look);
  }

  #change(event: (engine: Engine) => boolean): boolean {
    return this.open()?.apply((engine) => !engine.core.erased && event(engine)) ?? false;
  }

  async #operateAndShow(operation: Intervention): Promise<OperatedView | null> {
    const operated = await this.operate(operation);
    return operated && this.#read((engine) => ({ ...operated, instance: engine.view() }));
  }
}
