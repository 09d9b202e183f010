const MiB = 1024 * 1024;

export const LIMITS = {
  bodyBytes: MiB,
  definitionBytes: MiB,
  rowBytes: MiB,
  /** Of a page, once it is filled in. */
  pageBytes: 64 * 1024,
  replyBytes: 4 * MiB,
  dataBytes: 16 * MiB,
  fileBytes: 1024 * MiB,
  workbookBytes: 50 * MiB,
  /** Of one sheet, as XML and as cells. It is unpacked in one invocation. */
  sheetBytes: 256 * MiB,
  /** Of the XML of a workbook's shared strings, which are held in memory. */
  sharedTextBytes: 48 * MiB,
  /** Of one part of an upload. R2 takes 5 MiB at least, and most zones take 100 MB in a request. */
  partBytes: 8 * MiB,
  /** The most that `maxUploadBytes` may be. Most zones take no more in one request. */
  uploadBytes: 100_000_000,
  /** The default `maxUploadBytes` of a workflow with a page that asks for a file. */
  pageUploadBytes: 25_000_000,
  /** The largest email that Email Routing takes, and room for the headers that it adds. */
  inboxBytes: 25 * MiB + 64 * 1024,
  /** Of those that an instance writes, and again of those that it receives or saves. */
  files: 1000,
  attachmentBytes: 10 * MiB,
  logBytes: 16 * MiB,
  logLines: 20_000,
  /** Of the input of a `code` action, and of its result. */
  codeDataBytes: 4 * MiB,
  codeMemoryBytes: 48 * MiB,
  codeOperations: 20_000_000,
  /** That one run of code may log, and the characters in each. */
  codeLines: 50,
  codeLineLength: 2000,
  nesting: 64,
  /** Of the elements, rows or fields in a text that a function reads. Each takes far more memory than its text. */
  markupParts: 250_000,
  digits: 300,
  steps: 100_000,
  requests: 10_000,
  /** Of a `forEach`, and of all that are nested in one step's rows. */
  rows: 10_000_000,
  batchRows: 10_000,
  /** A batch ends early once its rows are this large. */
  batchBytes: 4 * MiB,
  workflowDepth: 16,
  /** Of one `parallel`. */
  branches: 100,
  /** That may be open together under a `parallel` that leads back to its own step. */
  recursiveBranches: 1000,
  /** Of one step's rows, and of all the rows that are at work in one instance. */
  concurrency: 1000,
  /** That one invocation may have awaiting an answer, on Cloudflare. */
  connections: 6,
  redirects: 5,
  timeoutSeconds: 120,
  /** Long enough for a daily quota. A server that asks for more is tried again after this. */
  retryAfterSeconds: 86_400,
  delaySeconds: 10 * 366 * 86_400,
} as const;
