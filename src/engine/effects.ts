// All that the engine asks of the world, and what it takes back. A host commits first and acts second.

import type { Failed } from '../language/failure.ts';
import type { Json, JsonObject } from '../language/json/json.ts';
import type { Email } from '../language/messages/email.ts';
import type { HttpRequest } from '../language/messages/request.ts';
import type { FILE_TYPES, KEYSTORE_OPS, TOTALS_ROWS } from '../language/template/choices.ts';

export type { Failed };

/** No answer in time, or no connection. */
export interface Unreachable {
  unreachable: string;
}

/** Header names are lower case. */
export interface HttpReply {
  status: number;
  headers: Record<string, string>;
  /** Null if the body is empty, or is not text. */
  data: Json;
  /** Why the body is not text, in words that follow "The reply". Reading `data` then fails. */
  notText?: string;
}

/** The answer to a request with `saveAs`, whose body is now the copy that the effect named. */
export interface SavedReply extends HttpReply {
  saved: { name: string; type: string; size: number; sealed: boolean };
}

/** `status` is SMTP's own code: 250 once every message is handed over. */
export interface EmailReply {
  status: number;
  message: string;
}

/** How far one attempt at an email has got. A long list goes out in slices, and each but the last gives this. */
export type EmailProgress = {
  /** The place of the next subscriber. */
  next: number;
  reached: number;
  /** How many the server has refused, the lowest code that it gave, and the first few as a failure shows them. */
  rejected: { count: number; status: number; shown: string[] } | null;
};

/** The action that sends an email, and so owns its list of subscribers. */
export interface ListOwner {
  /** The workflow's id and its `uid`. */
  workflow: string;
  uid: string;
  /** Null in a test, and in what follows from one. */
  version: number | null;
  action: string;
}

/** A step's `stream`, filled in. */
export interface StreamSettings {
  from: { request: HttpRequest } | { file: string };
  /** Without it, the file's first bytes decide. */
  fileType?: (typeof FILE_TYPES)[number];
  sheet?: string;
  delimiter?: string;
  skipLines: number;
  headerIndex?: number;
  includeEmpty: boolean;
  encoding?: string;
  decimalComma: string[];
  totalsRow?: (typeof TOTALS_ROWS)[number];
  /** The column titles that the step's placeholders read. The file must have those in `needs`. */
  needs: string[];
  wants: string[];
  /** The highest cell index that the step reads, or -1. */
  highestIndex: number;
}

/** A file that is ready to be read. `source` and every cursor are small plain data that only the host understands. */
export interface OpenedStream extends Accompanied {
  source: JsonObject;
  cursor: Json;
  titles: string[] | null;
  totalBytes: number;
  /** For the log: what was used in place of what was configured. */
  notes: string[];
  /** Set for a written file whose secrets are too many to list, so that every cell counts as one. */
  opaque?: boolean;
  /** Set for JSON, where a row is not cells but the one value that its array holds. */
  values?: true;
  /** How many bytes of a workbook were unpacked, which counts as work done. */
  unpacked?: number;
}

/** The data rows of one read, from a cursor on. `next` is null at the end of the file. */
export interface Portion {
  rows: Json[][];
  /** Each row's number in the file, from 1, counting the header and whatever was left out. */
  lines?: number[];
  next: Json;
  /** How far into the file the portion ends. */
  bytes: number;
  /** How many bytes were added up in the search for a totals row, which comes before the first row. */
  surveyed?: number;
  /** For the log: what that search found. */
  notes?: { event: 'totals_skipped'; message: string }[];
  /** The portion at `next`, if the host has its bytes in memory. That saves an effect, and so a commit. */
  following?(): Portion | undefined;
}

export type KeystoreOp = (typeof KEYSTORE_OPS)[number];

/** The secrets that a value from elsewhere holds, sealed, which whoever takes the value must mask too. */
export interface Accompanied {
  secrets?: string;
}

export interface KeystoreCommand extends Accompanied {
  store: string;
  op: KeystoreOp;
  key: string;
  value?: Json;
  expiresIn?: number;
}

/** A command, with its place among its sender's messages. */
export interface NumberedCommand {
  seq: number;
  command: KeystoreCommand;
}

export type KeystoreAnswer = ({ value: Json } & Accompanied) | Failed;

export interface ThrottleRule {
  /** Made from the workflow's `uid`, not its id. Tests have throttles of their own. */
  workflow: string;
  name: string;
  /** Zero for a throttle that has only `during`. The instance then sees to it alone. */
  limit: number;
  periodMs: number;
  during?: { cron: string; zone: string };
}

/** A lease on `count` slots. It is good for `lastsMs` from its arrival, if that is within a second of when it was `sent`. */
export interface SlotGrant {
  count: number;
  sent: number;
  lastsMs: number;
}

/** How a lease was used: how long ago each of its targets began. */
export interface LeaseReport {
  ticket: number;
  ages: number[];
}

/** Ends the last lease, and asks for another of up to `want` slots, if that is more than none. */
export interface LeaseRequest {
  want: number;
  again?: number;
  report?: LeaseReport;
}

/** The parent's side of a `run`: `ticket` names that one child. */
export interface ParentLink {
  instance: string;
  ticket: number;
  ancestry?: Ancestry;
}

/** What a child knows of the instances that led to it through `run`. */
export interface Ancestry {
  workflows: string[];
  /** The first of those, if it was started as an error handler. */
  handler?: string;
  /** How many instances a workflow that runs itself has started so far, and how many may be open at this depth. */
  started: number;
  width: number;
}

export interface ChildResult {
  status: 'completed' | 'failed' | 'cancelled';
  data: Json;
  error?: JsonObject;
}

/** What one object tells an instance. The instance drops what it has heard before. */
export type Notice =
  | { type: 'emitted'; ticket: number; seq: number; port: string; body: Json; secrets?: string }
  | { type: 'reported'; ticket: number; seq: number; result: ChildResult; secrets?: string; recursions?: number }
  | { type: 'released'; ticket: number; sent: number }
  | ({ type: 'granted'; ticket: number } & SlotGrant)
  | { type: 'retry'; seq: number }
  | { type: 'cancel' };

export interface WorkflowStart {
  /** Drawn and stored beforehand, so that sending this twice starts one instance. */
  instance: string;
  workflow: string;
  version?: number;
  payload: Json;
  trigger: 'child' | 'handler';
  depth: number;
  parent?: ParentLink;
  test?: true;
  /** The secrets that the payload holds, sealed. A notice carries them in the same way. */
  secrets?: string;
}

/** The outbox holds these. A receiver gets one at a time from each sender, and their `seq` only grows. */
export type Message =
  | { type: 'start'; start: WorkflowStart }
  /** `child` is the ticket of a child that is being cancelled. */
  | { type: 'notify'; instance: string; notice: Notice; child?: number }
  // `following` is added as it is sent: the commands that have gathered behind it, which share its trip.
  | { type: 'keystore'; command: KeystoreCommand; following?: NumberedCommand[] }
  // `again` counts the times that a target has asked anew, having been let through when it could not begin.
  | { type: 'throttle'; rule: ThrottleRule; ticket: number; again?: number }
  | ({ type: 'lease'; rule: ThrottleRule; ticket: number } & LeaseRequest)
  | { type: 'resolve'; workflow: string; version?: number }
  | { type: 'segment'; file: number; index: number; text: string; sealed: boolean }
  | { type: 'dropFile'; file: number }
  | { type: 'dropUpload'; upload: string }
  | { type: 'dropSource'; copy: number };

/** What a run asks of the world itself, without the outbox. */
export type Attempt =
  | // `extents` numbers the copy that notes how far the written files that it sends had got.
  { type: 'request'; request: HttpRequest; depth: number; secrets?: string; extents?: number }
  | {
      type: 'save';
      request: HttpRequest;
      depth: number;
      secrets?: string;
      extents?: number;
      copy: number;
      sealed: boolean;
      progress?: Json;
    }
  | {
      type: 'email';
      email: Email;
      smtp: Record<string, string>;
      id: string;
      owner: ListOwner;
      cause?: { depth: number; email: boolean };
      progress?: EmailProgress;
    }
  | { type: 'open'; stream: StreamSettings; copy: number; depth: number; progress?: Json }
  | { type: 'rows'; source: JsonObject; cursor: Json };

/** `token` comes back with the result; a result whose token is no longer awaited is dropped. */
export type Effect = { token: number } & (Attempt | (Message & { seq: number }));

export interface Results {
  request: HttpReply | Unreachable | Failed;
  /** An `HttpReply` when the server answered other than 2xx. */
  save: SavedReply | { progress: Json } | HttpReply | Unreachable | Failed;
  email: EmailReply | { progress: EmailProgress } | Unreachable | Failed;
  /** An `HttpReply` when the file's server answered other than 2xx, and `progress` after a slice of a download. */
  open: OpenedStream | { progress: Json } | HttpReply | Unreachable | (Failed & Accompanied);
  rows: Portion | Failed;
  start: null | Failed;
  notify: { forestalled: true } | null;
  /** `following` answers as many of the effect's as the keystore took, from the first on. */
  keystore: KeystoreAnswer & { following?: KeystoreAnswer[] };
  /** When not released at once, a `released` notice follows. */
  throttle: { released: boolean };
  /** With no grant at once, a `granted` notice follows. */
  lease: { grant: SlotGrant | null };
  resolve: { version: number } | Failed;
  segment: null;
  dropFile: null;
  dropUpload: null;
  dropSource: null;
}

export type Result = Results[keyof Results];
