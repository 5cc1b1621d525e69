import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const program = createRequire(import.meta.url).resolve("azurite/dist/src/azurite.js");
const services = ["Blob", "Queue", "Table"];
const account = "millwright";

/** Microsoft's emulator of Azure Storage: in memory, on free loopback ports, with its telemetry off. */
export async function startAzurite() {
  const key = randomBytes(32).toString("base64");
  const flags = ["--disableTelemetry", "--silent", "--inMemoryPersistence", "--skipApiVersionCheck"];
  const ports = services.flatMap((service) => [`--${service.toLowerCase()}Port`, "0"]);
  const child = spawn(process.execPath, [program, ...flags, ...ports], {
    cwd: tmpdir(),
    env: { ...process.env, AZURITE_ACCOUNTS: `${account}:${key}` },
  });
  const exit = once(child, "exit");
  const stderr = text(child.stderr);

  const endpoints = [];
  for await (const line of createInterface(child.stdout)) {
    const [, service, origin] = /Azurite (\w+) service is successfully listening at (\S+)/.exec(line) ?? [];
    if (service) endpoints.push(`${service}Endpoint=${origin}/${account}`);
    if (endpoints.length === services.length) break;
  }
  if (endpoints.length < services.length) throw new Error(`Azurite did not start: ${await stderr}`);
  child.stdout.resume();

  const credentials = ["DefaultEndpointsProtocol=http", `AccountName=${account}`, `AccountKey=${key}`];
  return {
    connectionString: [...credentials, ...endpoints].join(";"),
    async stop() {
      child.kill("SIGKILL");
      await exit;
    },
  };
}
