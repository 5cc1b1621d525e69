import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { refuseOtherFormats, stampFolder } from "./folder-format.js";
import { OperationError, UsageError } from "./terminal.js";

/** These two have no file in common, so one of each may share a folder. */
type Tenant = "host" | "simulator";

/**
 * Comes before all other use of a data folder. Makes it if need be, refuses one that this release cannot
 * read or that is in use, and answers how to let it go.
 */
export function claimFolder(folder: string, tenant: Tenant): () => void {
  createFolder(folder);
  refuseOtherFormats(folder);
  const release = lock(folder, tenant);
  stampFolder(folder);
  return release;
}

function createFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw unusable(folder, error);
  }
}

/** SQLite's lock on an empty file. The system drops it when its process dies, so unlike a PID file it is never stale. */
function lock(folder: string, tenant: Tenant): () => void {
  let file: Sqlite.Database | undefined;
  try {
    file = new Sqlite(join(folder, `${tenant}.lock`));
    file.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return file.close.bind(file);
  } catch (error) {
    file?.close();
    if (!(error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY")) throw unusable(folder, error);
    throw new OperationError(`Another ${tenant} is already using the data folder ${folder}.`);
  }
}

function unusable(folder: string, cause: unknown): UsageError {
  return new UsageError(`Cannot use ${folder} as the data folder: ${(cause as Error).message}`, { cause });
}
