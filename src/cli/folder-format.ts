import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { cannotStart, files, folderFormat, readJson, writeJson } from "./data-folder.js";
import { packageJson } from "./package-files.js";
import { OperationError } from "./terminal.js";

/** As SQLite's description of its file format has them. */
const header = { magic: "SQLite format 3\0", userVersionAt: 60, bytes: 100 };

/** Only reads. Each file is asked too, since it may have been copied in from another folder. */
export function refuseOtherFormats(folder: string): void {
  // The folder's own number comes first: in a newer format, the other files may be anything.
  for (const name of [files.format, files.keys, files.endpoints]) {
    const { format, release } = (readJson(folder, name) ?? {}) as { format?: number; release?: string };
    if (format !== undefined) refuseNewer(join(folder, name), format, release);
  }
  for (const name of [files.store, files.host, files.simulator]) {
    const path = join(folder, name);
    const format = formatOfDatabase(path);
    if (format === 0) throw new OperationError(`${path} is damaged, or is not from a release of Millwright.`);
    if (format !== undefined) refuseNewer(path, format);
  }
}

export function stampFolder(folder: string): void {
  if (!existsSync(join(folder, files.format)))
    writeJson(folder, files.format, { release: packageJson().version });
}

/** Makes the database if there is none. Until it has a write-ahead log, the number goes straight to its header. */
export function stampDatabase(path: string): void {
  let database: Sqlite.Database | undefined;
  try {
    database = new Sqlite(path);
    database.exec(`PRAGMA user_version = ${folderFormat}`);
  } catch (error) {
    throw cannotStart(path, error);
  } finally {
    database?.close();
  }
}

function refuseNewer(path: string, format: number, release?: string): void {
  if (format <= folderFormat) return;
  const writer = release === undefined ? "a newer Millwright" : `Millwright ${release}`;
  throw new OperationError(
    `${path} is in data format ${format}, from ${writer}. This is Millwright ${packageJson().version}, ` +
      `which reads up to format ${folderFormat}. Nothing was changed. Upgrade, or choose another folder with --data.`,
  );
}

/**
 * Reads the header as bytes, since SQLite would recover the file's log on opening it. Closing a file drops
 * all the locks that this process has on it, so this must come before the database is opened.
 */
function formatOfDatabase(path: string): number | undefined {
  if (!existsSync(path)) return undefined;
  const bytes = Buffer.alloc(header.bytes);
  const file = openSync(path, "r");
  try {
    if (readSync(file, bytes) === 0) return undefined;
  } finally {
    closeSync(file);
  }
  return bytes.toString("latin1").startsWith(header.magic) ? bytes.readUInt32BE(header.userVersionAt) : 0;
}
