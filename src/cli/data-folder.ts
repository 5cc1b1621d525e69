import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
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

const identityFile = "keys.json";
const endpointsFile = "server.json";

export function readEndpoints(folder: string): Endpoints | undefined {
  return read(folder, endpointsFile) as Endpoints | undefined;
}

export function writeEndpoints(folder: string, endpoints: Endpoints): void {
  write(folder, endpointsFile, endpoints);
}

/** The folder's keys, made if it has none. */
export function identityOf(folder: string, cloud: Identity["cloud"]): Identity {
  const stored = read(folder, identityFile) as Partial<Identity> | undefined;
  if (!stored) {
    const identity = {
      cloud,
      key: randomBytes(32).toString("hex"),
      secretKey: randomBytes(32).toString("base64"),
    };
    write(folder, identityFile, identity);
    return identity;
  }
  const { key, secretKey } = stored;
  if (!key || !secretKey || !stored.cloud) throw new UsageError(`${join(folder, identityFile)} is damaged.`);
  // Rehearsed machines must not turn real, nor real ones be "deleted" in a simulator and forgotten.
  if (stored.cloud !== cloud) {
    const use = stored.cloud === "azure" ? "Azure" : "a simulator";
    throw new UsageError(`The data folder ${folder} has been used with ${use}. Choose another with --data.`);
  }
  return { cloud, key, secretKey };
}

export function createFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UsageError(`Cannot use ${folder} as the data folder: ${(error as Error).message}`, {
      cause: error,
    });
  }
}

export function cannotStart(data: string, cause: unknown): OperationError {
  return new OperationError(`Could not start from the data in ${data}: ${(cause as Error).message}`, {
    cause,
  });
}

function read(folder: string, name: string): unknown {
  const path = join(folder, name);
  try {
    return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  } catch (error) {
    // The parser's own message would quote the file, which holds keys.
    throw new UsageError(`Cannot read ${path}: it is damaged, or is not yours to read`, { cause: error });
  }
}

/** Whole or not at all, and for the owner's eyes only. */
function write(folder: string, name: string, value: object): void {
  const path = join(folder, name);
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flush: true });
  renameSync(draft, path);
}
