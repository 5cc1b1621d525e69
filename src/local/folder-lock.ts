import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { messageOf } from "./log.js";
import { HostStartError } from "./start-error.js";

/**
 * Claims a data folder, and answers how to let it go. The claim is SQLite's lock on an empty file: the
 * system drops that when its process dies, so unlike a PID file it is never stale.
 */
export function lockFolder(folder: string): () => void {
  let lock: Sqlite.Database | undefined;
  try {
    // History and messages hold whatever the app put in them, so the folder is its owner's alone.
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    lock = new Sqlite(join(folder, "host.lock"));
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return lock.close.bind(lock);
  } catch (error) {
    lock?.close();
    const isHeld = error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY";
    const message = isHeld
      ? `Another host is already using the data folder ${folder}.`
      : `The data folder ${folder} cannot be used: ${messageOf(error)}`;
    throw new HostStartError(message, { cause: error });
  }
}
