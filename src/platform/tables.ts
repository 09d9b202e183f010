const FORMAT_KEY = 'format';

type SqlRow = Record<string, SqlStorageValue>;

export interface ObjectStorage
  extends Pick<DurableObjectStorage, 'transactionSync' | 'sync' | 'getAlarm' | 'deleteAlarm' | 'deleteAll'> {
  sql: { exec(query: string, ...values: SqlStorageValue[]): Iterable<SqlRow> };
  kv: Pick<SyncKvStorage, 'get' | 'put' | 'delete' | 'list'>;
  setAlarm(time: number): Promise<void>;
}

/**
 * An object's formats, oldest first. The first makes format 1 from nothing, and each later one makes its format from
 * the one before. Each is SQL or a function. A released one never changes: add another.
 */
export type Formats = readonly (string | ((storage: ObjectStorage) => void))[];

/** An object's tables and values. They are made by the first write, so that reading an unknown name stores nothing. */
export class Tables {
  /** 0 while nothing is stored. */
  #format: number;

  constructor(
    private readonly storage: ObjectStorage,
    private readonly formats: Formats,
  ) {
    this.#format = this.#holdsAnything() ? (storage.kv.get<number>(FORMAT_KEY) ?? 1) : 0;
    if (this.#format > formats.length) throw new Error(`Stored format ${this.#format} needs a newer Stepwell.`);
    if (this.exist) this.create();
  }

  get exist(): boolean {
    return this.#format > 0;
  }

  /** Makes the tables, or brings them to the newest format. */
  create(): void {
    if (this.#format < this.formats.length) this.transaction(() => undefined);
  }

  /** Stores all that `work` writes or none of it, together with the tables if they are new. */
  transaction(work: () => void): void {
    const { storage, formats } = this;
    const due = formats.slice(this.#format);
    const before = this.#format;
    try {
      storage.transactionSync(() => {
        for (const step of due) {
          if (typeof step !== 'string') step(storage);
          else if (step) storage.sql.exec(step);
        }
        // The number of format 1 is not stored, which saves each instance a billed row.
        if (due.length > 0 && formats.length > 1) storage.kv.put(FORMAT_KEY, formats.length);
        this.#format = formats.length;
        work();
      });
    } catch (error) {
      this.#format = before;
      throw error;
    }
  }

  /** Reads only as far as it is iterated. There are no rows while the tables don't exist. */
  rows<Row extends SqlRow>(sql: string, ...values: SqlStorageValue[]): Iterable<Row> {
    return this.exist ? (this.storage.sql.exec(sql, ...values) as Iterable<Row>) : [];
  }

  query<Row extends SqlRow>(sql: string, ...values: SqlStorageValue[]): Row[] {
    return [...this.rows<Row>(sql, ...values)];
  }

  /** The first column of the first row. */
  number(sql: string, ...values: SqlStorageValue[]): number | null {
    const [row = {}] = this.query<Record<string, number | null>>(sql, ...values);
    return Object.values(row)[0] ?? null;
  }

  get<Value>(key: string): Value | undefined {
    return this.storage.kv.get<Value>(key);
  }

  put(key: string, value: unknown): void {
    const { storage, formats } = this;
    const isReady = this.#format === formats.length || (formats.length === 1 && formats[0] === '');
    // One write is atomic by itself, and a transaction around it would take as long again.
    if (isReady) storage.kv.put(key, value);
    else this.transaction(() => storage.kv.put(key, value));
    this.#format = formats.length;
  }

  delete(key: string): void {
    this.storage.kv.delete(key);
  }

  /** Only deleting everything ends an object's bill. */
  async drop(): Promise<void> {
    this.#format = 0;
    await this.storage.deleteAll();
  }

  #holdsAnything(): boolean {
    const { sql, kv } = this.storage;
    // The platform's own tables begin with an underscore.
    const tables = sql.exec("SELECT 1 FROM sqlite_master WHERE substr(tbl_name, 1, 1) != '_' LIMIT 1");
    return [...tables].length > 0 || [...kv.list({ limit: 1 })].length > 0;
  }
}
