import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OperationError, UsageError } from "./terminal.js";

/** What `serve --json` prints, and leaves in its data folder for the other commands. */
export interface Endpoints {
  api: string;
  key: string;
  serviceBus: string;
  /** Absent when the cloud is real. */
  arm?: string;
}

/** Chosen when a data folder is first used. */
export interface Identity {
  cloud: "simulator" | "azure";
  key: string;
  secretKey: string;
}

/** The form of the folder and of every file in it. docs/stored-data.md says when it rises. */
export const folderFormat = 1;

export const files = {
  format: "format.json",
  keys: "keys.json",
  endpoints: "server.json",
  store: "store.db",
  host: "host.db",
  simulator: "simulator.db",
} as const;

export function readEndpoints(folder: string): Endpoints | undefined {
  return readJson(folder, files.endpoints) as Endpoints | undefined;
}

export function writeEndpoints(folder: string, endpoints: Endpoints): void {
  writeJson(folder, files.endpoints, endpoints);
}

/** The folder's keys, made if it has none. */
export function identityOf(folder: string, cloud: Identity["cloud"]): Identity {
  const stored = readJson(folder, files.keys) as Partial<Identity> | undefined;
  if (!stored) {
    if (existsSync(join(folder, files.store))) {
      throw new UsageError(
        `${join(folder, files.keys)} is missing, and no new key would open the stored secrets.`,
      );
    }
    const identity = {
      cloud,
      key: randomBytes(32).toString("hex"),
      secretKey: randomBytes(32).toString("base64"),
    };
    writeJson(folder, files.keys, identity);
    return identity;
  }
  const { key, secretKey } = stored;
  if (!key || !secretKey || !stored.cloud) throw new UsageError(`${join(folder, files.keys)} is damaged.`);
  // Rehearsed machines must not turn real, nor real ones be "deleted" in a simulator and forgotten.
  if (stored.cloud !== cloud) {
    const use = stored.cloud === "azure" ? "Azure" : "a simulator";
    throw new UsageError(`The data folder ${folder} has been used with ${use}. Choose another with --data.`);
  }
  return { cloud, key, secretKey };
}

export function cannotStart(data: string, cause: unknown): OperationError {
  return new OperationError(`Could not start from the data in ${data}: ${(cause as Error).message}`, {
    cause,
  });
}

export function readJson(folder: string, name: string): unknown {
  const path = join(folder, name);
  try {
    return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  } catch (error) {
    // The parser's own message would quote the file, which holds keys.
    throw new UsageError(`Cannot read ${path}: it is damaged, or is not yours to read`, { cause: error });
  }
}

/** Whole or not at all, and for the owner's eyes only. */
export function writeJson(folder: string, name: string, value: object): void {
  const path = join(folder, name);
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, `${JSON.stringify({ format: folderFormat, ...value }, null, 2)}\n`, {
    mode: 0o600,
    flush: true,
  });
  renameSync(draft, path);
}
