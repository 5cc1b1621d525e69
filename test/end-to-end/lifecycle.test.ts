import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ServiceBusClient } from "@azure/service-bus";
import { expect, onTestFinished, test } from "vitest";
import { applyEvent, Client, commandEvent, publish, waitFor } from "../../dist/client/index.js";
import { shortName } from "../support/cloud.js";
import { everyService, writesOfItsCreate, writesOfItsDelete } from "../support/every-service.js";
import { azureCluster, azureMachine } from "../support/manifests.js";
import { scratchFolder, startServer } from "../support/processes.js";

// Real processes: the built app on the embedded host, reached by the real Service Bus client, and the simulator over HTTP.

const speed = ["--speed", "100"];
const patience = { timeoutMs: 60_000 };
const refOf = ({ kind, metadata }) => ({ kind, namespace: "default", name: metadata.name });

class Installation {
  data = scratchFolder();
  #writesSeen = 0;

  /** With a cluster that is ready, in a region without zones. */
  static async start({ ownSimulator = false } = {}) {
    const installation = new Installation();
    installation.cloud = ownSimulator ? [] : ["--arm", (await startServer(["simulate", ...speed])).arm];
    await installation.serve();
    await installation.apply(azureCluster({ location: "westcentralus" }));
    await installation.until(azureCluster(), "ready");
    await installation.takeWrites();
    return installation;
  }

  async serve() {
    this.server = await startServer(["serve", "--data", this.data, ...this.cloud, ...speed]);
    this.client = new Client({ server: this.server.api, key: this.server.key });
  }

  apply(manifest) {
    return publish(this.server.serviceBus, [applyEvent(manifest)]);
  }

  command(command, manifest) {
    return publish(this.server.serviceBus, [commandEvent(command, refOf(manifest))]);
  }

  until(manifest, goal) {
    return waitFor(this.client, [refOf(manifest)], goal, patience);
  }

  async simulator(path, method = "GET", body = undefined) {
    const response = await fetch(`${this.server.arm}/_sim/${path}`, {
      method,
      body: body && JSON.stringify(body),
    });
    expect(response.ok).toBe(true);
    return method === "GET" ? (await response.json()).value : undefined;
  }

  async names() {
    return (await this.simulator("resources")).map(({ id }) => shortName(id)).sort();
  }

  /** The writes since this was last asked. */
  async takeWrites() {
    const writes = (await this.simulator("requests")).filter(({ method }) => method !== "GET");
    const fresh = writes
      .slice(this.#writesSeen)
      .map(({ method, url }) => `${method} ${shortName(decodeURIComponent(url.split("?")[0]))}`);
    this.#writesSeen = writes.length;
    return fresh;
  }

  /** Keeps a create from getting past its VM, so that a test does not depend on being quick enough. */
  async holdAtTheVm(manifest) {
    const fault = {
      method: "GET",
      url: "/Microsoft.Compute/locations/",
      status: 429,
      code: "RetryableError",
      times: 100_000,
    };
    await this.simulator("faults", "POST", fault);
    await this.apply(manifest);
    await expect
      .poll(async () => (await this.client.get(refOf(manifest)))?.status.vmState, { timeout: 60_000 })
      .toBe("Creating");
  }

  release() {
    return this.simulator("faults", "DELETE");
  }

  receiver(...entity) {
    const bus = new ServiceBusClient(this.server.serviceBus);
    onTestFinished(() => bus.close());
    return bus.createReceiver(...entity);
  }
}

test("a machine event becomes a VM, a second one writes nothing, and a delete leaves nothing", async () => {
  const millwright = await Installation.start();
  const network = await millwright.names();
  const machine = everyService;

  await millwright.apply(machine);
  await millwright.until(machine, "ready");
  expect(await millwright.takeWrites()).toEqual(writesOfItsCreate);

  // Any write of the second apply would show ahead of the deletes.
  await millwright.apply(machine);
  await sleep(1000);
  expect((await millwright.client.get(refOf(machine))).metadata.generation).toBe(1);
  await millwright.command("delete", machine);
  await millwright.until(machine, "deleted");
  expect(await millwright.takeWrites()).toEqual(writesOfItsDelete);
  expect(await millwright.names()).toEqual(network);

  const topic = millwright.receiver("machine-status", "all");
  const announced = async () =>
    (await topic.peekMessages(10)).map(({ body }) => `${body.type} ${body.subject}`);
  const events = [];
  await expect.poll(async () => events.push(...(await announced())), { timeout: 30_000 }).toBe(3);
  expect(events).toEqual([
    "millwright.ready AzureCluster/default/demo",
    "millwright.ready AzureMachine/default/cp",
    "millwright.deleted AzureMachine/default/cp",
  ]);
});

test("nothing is written while a machine is paused, and resume finishes the create", async () => {
  const millwright = await Installation.start();
  const machine = everyService;
  await millwright.holdAtTheVm(machine);
  await millwright.command("pause", machine);
  await millwright.until(machine, "paused");
  await millwright.release();
  await millwright.takeWrites();

  // Five minutes of the cloud's time, in which the rest of the create would have run twice over.
  await sleep(3000);
  expect(await millwright.takeWrites()).toEqual([]);

  await millwright.command("resume", machine);
  await millwright.until(machine, "ready");
  const services = (await millwright.takeWrites()).map((write) => write.split("/")[0]);
  expect(services).toEqual(["PUT roleAssignments", "PUT extensions", "PATCH disks", "PATCH disks"]);
});

test.each([
  ["apart from it", false],
  ["inside it", true],
])("a kill -9 in mid-create, with the simulator %s, ends with one VM", async (_, ownSimulator) => {
  const millwright = await Installation.start({ ownSimulator });
  const network = await millwright.names();
  const machine = azureMachine("web", { allocatePublicIP: true });
  await millwright.holdAtTheVm(machine);
  const vmId = async () =>
    (await millwright.simulator("resources")).find(({ type }) => type.endsWith("/virtualMachines")).properties
      .vmId;
  const before = { vmId: await vmId(), key: millwright.server.key };

  await millwright.server.stop("SIGKILL");
  await millwright.serve();
  await millwright.release();
  await millwright.until(machine, "ready");

  expect({ vmId: await vmId(), key: millwright.server.key }).toEqual(before);
  const made = (await millwright.names()).filter((name) => !network.includes(name));
  expect(made).toEqual([
    "disks/web_OSDisk",
    "networkInterfaces/web-nic",
    "publicIPAddresses/pip-web",
    "virtualMachines/web",
  ]);
});

test("the queue refuses a wrong key, passes on an invalid message whole, and takes plain YAML", async () => {
  const millwright = await Installation.start();
  const { serviceBus, key } = millwright.server;
  await expect(
    publish(serviceBus.replace(key, "wrong"), [applyEvent(azureMachine("intruder"))]),
  ).rejects.toThrow();

  const bus = new ServiceBusClient(serviceBus);
  onTestFinished(() => bus.close());
  const invalid = Buffer.from('{ "apiVersion": "v1",  "kind": "Secret", "big": 12345678901234567890 }');
  await bus
    .createSender("machine-events")
    .sendMessages([
      { body: invalid, messageId: "17", correlationId: "order", applicationProperties: { team: "web" } },
      { body: readFileSync("examples/cluster.yaml", "utf8").replace("name: demo", "name: second") },
    ]);

  const rejected = millwright.receiver("machine-events-rejected", { skipParsingBodyAsJson: true });
  const [message] = await rejected.receiveMessages(1);
  expect(Buffer.from(message.body)).toEqual(invalid);
  expect(message).toMatchObject({
    messageId: "17",
    correlationId: "order",
    applicationProperties: { team: "web" },
  });
  expect(message.applicationProperties.reason).toContain("big: is an unknown field");
  await millwright.until(azureCluster({}, "second"), "ready");
  expect(await millwright.client.list("AzureMachine")).toEqual([]);
});
