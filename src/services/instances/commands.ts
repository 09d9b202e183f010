import type { Notice } from '../../engine/effects.ts';
import type {
  CallInput,
  FileManifest,
  InstanceView,
  KeyView,
  LinkView,
  LogLine,
  Page,
  Reply,
  Start,
  Status,
  WholeManifest,
} from '../../engine/views.ts';
import type { CallCode } from '../../language/codes.ts';
import type { Definition } from '../../language/definition/schema.ts';
import type { InstanceFilter } from '../index/index.ts';

/** A start or a key was taken, and its work is stored. `reply` is null if the steps had none in time. */
export interface Outcome {
  instance: string;
  status: Status;
  replayed: boolean;
  reply: Reply | null;
}

/** What an operator can do to an instance. `version` is the one to migrate to, which a `retry` does first. */
export interface Intervention {
  action: 'retry' | 'cancel' | 'pause' | 'resume' | 'migrate' | 'erase';
  version?: number | undefined;
  /** The same operation with the same key acts once, whatever has become of the instance since. */
  idempotencyKey?: string | undefined;
  /**
   * The filter of the job that asks, which the instance must still match. The job chose it from the index, which may
   * have been behind.
   */
  filter?: InstanceFilter | undefined;
}

/** It is `done` also if there was nothing left to do, as when a paused instance is paused. */
export interface Operated {
  done: boolean;
  /** Whether an earlier call with this key had done it. */
  replayed: boolean;
  /** Why it was not done. Nothing has changed then. */
  refusal?: { code: CallCode; message: string } | undefined;
}

export type OperatedView = Operated & { instance: InstanceView };

/** What an instance can be asked. Each is safe to send twice; `callId` tells a resend from another caller. */
export interface Commands {
  start(start: Start, callId: string, waitMs: number): Promise<Outcome>;
  /** The outcome of the start, if there has been one. */
  replay(waitMs: number): Promise<Outcome | null>;
  execute(
    key: { id: number; nonce: string },
    input: CallInput & { idempotencyKey?: string },
    callId: string,
    waitMs: number,
  ): Promise<Outcome | null>;
  link(key: { id: number; nonce: string }): Promise<LinkView | null>;
  /** A cancel that finds no instance answers `forestalled`, and none will start there. */
  notify(notice: Notice): Promise<boolean | 'forestalled'>;
  wake(): Promise<null>;
  status(): Status | null;
  /** Whether a step is part-way through, which a `waiting` or `failed` instance may have too. */
  midStep(): boolean | null;
  view(): Promise<InstanceView | null>;
  /** The lines whose `seq` is above `after`. */
  logs(after: number, limit: number): Promise<Page<LogLine> | null>;
  keys(cursor: string | null, limit: number): Promise<Page<KeyView> | null>;
  /** The start as it came, unmasked, for a rerun. */
  firstCall(): Start | null;
  /** The definition that a test instance runs. */
  draft(): Definition | null;
  /**
   * Decides and stores in one commit. The next six commands each call this one, and all but `erase` add the instance's
   * view.
   */
  operate(operation: Intervention): Promise<Operated | null>;
  retry(options?: Omit<Intervention, 'action'>): Promise<OperatedView | null>;
  cancel(): Promise<OperatedView | null>;
  pause(): Promise<OperatedView | null>;
  resume(): Promise<OperatedView | null>;
  migrate(version: number): Promise<OperatedView | null>;
  erase(): Promise<boolean>;
  /** The most bytes that a call with one of its keys may have. */
  uploadLimit(): Promise<number | null>;
  /** `file` is the number of a file that was written or saved, or the id of one that was received. */
  file(file: number | string): FileManifest | WholeManifest | null;
  deleteFile(file: number | string): boolean;
}
