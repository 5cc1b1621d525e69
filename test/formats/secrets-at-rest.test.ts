import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { ServiceBusClient } from "@azure/service-bus";
import { describe, expect, onTestFinished, test } from "vitest";
import { applyEvent, Client, publish, waitFor } from "../../dist/client/index.js";
import { Vault } from "../../src/engine/vault.js";
import { Broker } from "../../src/local/bus/broker.js";
import { Database } from "../../src/local/database.js";
import { SqliteStore } from "../../src/store/sqlite.js";
import { Table } from "../../src/store/table.js";
import { systemClock } from "../../src/time/clock.js";
import { refOf } from "../end-to-end/installation.js";
import { topology } from "../local/test-host.js";
import { azureCluster, azureMachine, extension, secret } from "../support/manifests.js";
import { scratchFolder, startServer } from "../support/processes.js";
import { filesHolding } from "./folder-contents.js";

const marker = "a-marker-that-no-file-may-hold";

test("no file of the data folder holds a secret that was applied, rejected or dead-lettered", async () => {
  const data = scratchFolder();
  const { api, key, serviceBus, stop } = await startServer(["serve", "--data", data, "--speed", "200"]);
  const bus = new ServiceBusClient(serviceBus);
  onTestFinished(() => bus.close());

  const invalid = secret("Not a name", { value: marker });
  await bus.createSender("machine-events").sendMessages({ body: invalid, applicationProperties: { marker } });
  const rejected = bus.createReceiver("machine-events-rejected");
  const [message] = await rejected.receiveMessages(1);
  expect(message.body).toEqual(invalid);
  await rejected.deadLetterMessage(message, { deadLetterReason: marker, deadLetterErrorDescription: marker });
  expect(filesHolding(data, marker)).toEqual([]);

  const machine = azureMachine(
    "searchable-machine-name",
    { vmExtensions: [extension("Script", { protectedSettings: { command: marker } })] },
    { annotations: { "millwright/bootstrap-secret": "boot" } },
  );
  await publish(serviceBus, [applyEvent([secret("boot", { value: marker }), azureCluster(), machine])]);
  await waitFor(new Client({ server: api, key }), [refOf(machine)], "ready", { timeoutMs: 80_000 });
  await bus.close();
  await stop("SIGKILL");

  expect(filesHolding(data, marker)).toEqual([]);
  const searched = filesHolding(data, machine.metadata.name).map((name) => name.replace("-wal", ""));
  expect(new Set(searched)).toEqual(new Set(["host.db", "simulator.db", "store.db"]));
  expect(statSync(join(data, "keys.json")).mode & 0o077).toBe(0);
});

test("a broker with another key does not start on stored messages, which the right key still opens", () => {
  const database = new Database(":memory:");
  const open = (secretKey) => new Broker({ database, topology, clock: systemClock, secretKey });
  open("first").send("orders", { body: Buffer.from(marker) });

  expect(() => open("second")).toThrow(/encrypted with another key: \w{16}, where the host has \w{16}/);
  expect(open("first").peek("orders")).toMatchObject([{ body: Buffer.from(marker) }]);
});

describe("a sealed value", () => {
  async function sealed() {
    const store = new SqliteStore(":memory:");
    const vault = new Vault(store, systemClock, randomBytes(32));
    const key = await vault.declare(refOf(secret("boot")), { data: { value: marker } });
    return { store, vault, key, table: new Table(store, "secrets") };
  }

  test("names its key, so that another is reported as such", async () => {
    const { store, key, table } = await sealed();
    const { keyId } = await table.get(key);
    await expect(new Vault(store, systemClock, randomBytes(32)).declared(key)).rejects.toThrow(
      new RegExp(`Secret/default/boot were encrypted with another key: ${keyId}, where the app has \\w{16}$`),
    );
  });

  test.each(["data", "tag"])("whose %s is cut short is reported as damaged", async (part) => {
    const { vault, key, table } = await sealed();
    await table.update(key, ({ value }) => (value[part] = value[part].slice(0, 16)));
    await expect(vault.declared(key)).rejects.toThrow("Secret/default/boot are damaged");
  });
});
