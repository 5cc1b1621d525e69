import { randomUUID } from "node:crypto";
import Database from "libsql";
import type { Range, Row, Store } from "./store.js";

/** Sorts after every character that a key can hold. */
const afterAllKeys = "\u{10FFFF}";

/** The store of the embedded host: one file, synced at every write. */
export class SqliteStore implements Store {
  readonly #statements: Record<"get" | "insert" | "update" | "remove" | "list", Database.Statement>;

  constructor(file: string) {
    const database = new Database(file);
    database.exec(`
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = FULL;
      CREATE TABLE IF NOT EXISTS rows (
        collection TEXT NOT NULL,
        key TEXT NOT NULL,
        version TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (collection, key)
      );
    `);
    this.#statements = {
      get: database.prepare("SELECT key, value, version FROM rows WHERE collection = ? AND key = ?"),
      insert: database.prepare(
        "INSERT INTO rows (value, version, collection, key) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
      ),
      update: database.prepare(
        "UPDATE rows SET value = ?, version = ? WHERE collection = ? AND key = ? AND version = ?",
      ),
      remove: database.prepare("DELETE FROM rows WHERE collection = ? AND key = ? AND version = ?"),
      list: database.prepare(
        "SELECT key, value, version FROM rows WHERE collection = ? AND key >= ? AND key < ? ORDER BY key LIMIT ?",
      ),
    };
  }

  get(table: string, key: string): Promise<Row | undefined> {
    return Promise.resolve(this.#statements.get.get(table, key) as Row | undefined);
  }

  put(table: string, key: string, value: string, version: string | undefined): Promise<boolean> {
    const { changes } =
      version === undefined
        ? this.#statements.insert.run(value, randomUUID(), table, key)
        : this.#statements.update.run(value, randomUUID(), table, key, version);
    return Promise.resolve(changes === 1);
  }

  remove(table: string, key: string, version: string): Promise<boolean> {
    return Promise.resolve(this.#statements.remove.run(table, key, version).changes === 1);
  }

  list(table: string, { prefix, after = "", limit }: Range): Promise<Row[]> {
    // One lower bound, so that a late page costs no more than the first. No key holds a control character.
    const from = after < prefix ? prefix : `${after}\u0001`;
    return Promise.resolve(this.#statements.list.all(table, from, prefix + afterAllKeys, limit) as Row[]);
  }
}
