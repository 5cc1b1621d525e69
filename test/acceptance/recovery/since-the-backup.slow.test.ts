import { expect, test } from "vitest";
import { compute, network, shortName } from "../../support/cloud.js";
import { everyService, writesOfItsDelete } from "../../support/every-service.js";
import {
  deployment,
  kubeadmControlPlane,
  list,
  machineSet,
  scale,
  template,
  vmNames,
  vmPuts,
} from "../../support/fleets.js";
import {
  azureCluster,
  azureMachine,
  cluster,
  edited,
  extension,
  machineWith,
  secret,
  spot,
  withData,
} from "../../support/manifests.js";
import { aCheck, noZones, withCluster } from "../../support/with-cluster.js";
import { subjectOf, World } from "../../support/world.js";
import { freeze, unfreeze } from "../freeze/freezing.js";
import { imported, nic, settle, vm, withShop } from "../import/estate.js";
import { denyVmPatches, expectHeld, planAll, restoredAfter, vmGuids } from "./losing.js";

const web = azureMachine("web");
const large = template("large", { vmSize: "Standard_D4s_v3" });

const image = {
  marketplace: { publisher: "Canonical", offer: "ubuntu-24_04-lts", sku: "server", version: "latest" },
};

const writesButTags = (world) => world.cloud.takeWrites().filter((write) => !write.endsWith(" tags"));
const fates = ({ unrecorded }) =>
  Object.fromEntries(unrecorded.map(({ id, takenBackBy }) => [shortName(id), takenBackBy ?? "left"]));

async function post(world, manifest, action, body = undefined) {
  const reply = await world.http("POST", `objects/${subjectOf(manifest)}/${action}`, body);
  expect(reply.status, reply.body?.detail).toBeLessThan(300);
  return reply.body;
}

test("a create that has finished since is taken back whole, with what takes no tags, and its deadline does not end it", async () => {
  const lost = await withCluster(noZones);
  const before = lost.cloud.names();
  const machine = {
    ...everyService,
    metadata: { ...everyService.metadata, annotations: { "millwright/ready-deadline": "8m" } },
  };
  await lost.apply(machine);
  const world = await restoredAfter(lost, () => lost.untilPhase(machine, "Ready"));

  await unfreeze(world);
  await world.untilPhase(machine, "Ready");
  await world.clock.advance(aCheck);
  expect(world.cloud.takeWrites()).toEqual([]);
  await world.remove(machine);
  expect(world.cloud.takeWrites()).toEqual(writesOfItsDelete);
  expect(world.cloud.names()).toEqual(before);
});

test.for([
  ["are its own", {}],
  ["are to be kept", { "keep-data-disks": "true" }],
])("a spot VM that an eviction deletes is taken back, with disks that %s", async ([, options]) => {
  const spec = { ...spot("Delete"), ...withData };
  const world = await restoredAfter(await withCluster(), (lost) => lost.provision(azureMachine("web", spec)));
  const before = vmGuids(world);
  await unfreeze(world);
  await world.provision(machineWith("web", options, spec));
  expect([vmGuids(world), writesButTags(world)]).toEqual([before, []]);
});

test("a tag that a VM was made with since goes, though it is dropped before the machine is ready again", async () => {
  const lost = await withCluster();
  const tagged = (tag) =>
    azureMachine("web", { additionalTags: { [tag]: "1" }, vmExtensions: [extension("A")] });
  await freeze(lost);
  await lost.apply(tagged("old"));
  const world = await restoredAfter(lost, async () => {
    await unfreeze(lost);
    await lost.clock.advance(30);
  });
  await unfreeze(world);
  await world.clock.advanceUntil(() => world.cloud.find("extensions/A"), 600);
  await world.provision(tagged("new"));
  const tags = ["virtualMachines/web", "disks/web_OSDisk"].map((name) => world.cloud.find(name).tags);
  expect(tags.map((all) => [all.old, all.new])).toEqual(Array(2).fill([undefined, "1"]));
});

test("a VM that was adopted since is adopted again, as it is", async () => {
  const lost = await withShop({});
  vm(lost, "web", { nics: [nic(lost, "web-eth")] });
  await settle(lost);
  const [shop, machine] = (await imported(lost, { name: "web" })).manifests;
  await lost.provision(shop);
  await lost.command("pause", shop);
  await lost.apply(machine);
  const world = await restoredAfter(lost, async () => {
    await lost.command("resume", shop);
    await lost.untilPhase(machine, "Ready");
  });
  await unfreeze(world);
  await world.command("resume", shop);
  await world.untilPhase(machine, "Ready");
  expect(writesButTags(world)).toEqual([]);
});

test("a cluster that was half made has its subnets on record again", async () => {
  const lost = await World.create();
  await lost.apply(azureCluster());
  const world = await restoredAfter(lost, () => lost.untilPhase(azureCluster(), "Ready"));
  await unfreeze(world);
  await world.untilPhase(azureCluster(), "Ready");
  expect(world.cloud.takeWrites()).toEqual([]);
  await world.remove(azureCluster());
  expect(world.cloud.names()).toEqual([]);
});

test("a cluster, its fleets and its machine that were applied since are taken back by their manifests, and are no orphans meanwhile", async () => {
  const lost = await World.create();
  await lost.provision(azureCluster({}, "first"));
  const before = lost.cloud.names();
  const manifests = [
    azureCluster(noZones),
    cluster(),
    template(),
    template("ubuntu", { image }),
    secret("cp", { value: "#cloud-config" }),
    kubeadmControlPlane("cp", 1, { from: "ubuntu" }),
    deployment("pool", 2),
    azureMachine("db", withData),
  ];
  const world = await restoredAfter(lost, () => lost.provision(...manifests));
  const [guids, all] = [vmGuids(world), world.cloud.names()];
  const orphans = async (method) => (await world.http(method, "orphans?grace=1s")).body.items;
  expect(new Set(Object.values(fates(await planAll(world))))).toEqual(new Set(["left"]));
  expect(await orphans("GET")).toEqual([]);

  await unfreeze(world);
  expect([await orphans("DELETE"), world.cloud.takeWrites()]).toEqual([[], []]);
  expect(fates(await planAll(world))).toMatchObject({
    "virtualMachines/db": "left",
    "resourceGroups/demo": "left",
  });

  await world.provision(...manifests);
  expect([vmGuids(world), world.cloud.names(), writesButTags(world)]).toEqual([guids, all, []]);
  expect([(await planAll(world)).unrecorded, await world.rows("leftovers")]).toEqual([[], []]);
  await world.remove(cluster(), { cascade: true });
  expect(world.cloud.names()).toEqual(before);
});

test("the plan names who takes each resource back, and a resource that takes its place later is refused, tags and all", async () => {
  const lost = await withCluster();
  const other = azureMachine("other");
  const world = await restoredAfter(lost, () => lost.provision(web, other));
  await world.apply(web);
  const plan = await planAll(world);
  expect(fates(plan)).toEqual({
    "virtualMachines/web": "AzureMachine/default/web",
    "networkInterfaces/web-nic": "AzureMachine/default/web",
    "disks/web_OSDisk": "AzureMachine/default/web",
    "virtualMachines/other": "left",
    "networkInterfaces/other-nic": "left",
    "disks/other_OSDisk": "left",
  });
  expect(plan.changes.map(({ action }) => action)).toEqual(["update", "update", "update"]);
  await unfreeze(world);
  await world.untilPhase(web, "Ready");

  const id = `${network}/networkInterfaces/other-nic`;
  const { location, tags, properties } = world.cloud.call("GET", id);
  await world.cloud.change("DELETE", `${compute}/virtualMachines/other`);
  await world.cloud.change("DELETE", id);
  const ipConfigurations = [
    { name: "copy", properties: { subnet: properties.ipConfigurations[0].properties.subnet } },
  ];
  await world.cloud.change("PUT", id, { location, tags, properties: { ipConfigurations } });
  world.cloud.takeWrites();
  await world.apply(other);
  expect((await world.untilPhase(other, "Failed")).status.problem.code).toBe("NotOwned");
  expect(world.cloud.takeWrites()).toEqual([]);
});

test("a set takes back the replacement of a replacement, and what it was scaled up by once it is scaled again", async () => {
  const lost = await withCluster();
  const set = machineSet("pool", 1);
  await lost.provision(template(), set);
  const world = await restoredAfter(lost, async () => {
    for (let times = 0; times < 2; times++) {
      await lost.remove((await list(lost, "Machine"))[0]);
      await lost.until(set, ({ status }) => status.readyReplicas === 1);
    }
    await scale(lost, set, 2);
  });
  const guids = vmGuids(world);
  await unfreeze(world);
  await world.clock.advance(aCheck);
  expect([(await world.get(set)).status.phase, vmGuids(world)]).toEqual(["Ready", guids]);
  await scale(world, set, 2);
  expect([vmGuids(world), writesButTags(world)]).toEqual([guids, []]);
});

test("a set does not replace a machine that it fails to take back", async () => {
  const lost = await withCluster();
  const manifests = [template(), machineSet("pool", 1)];
  const world = await restoredAfter(lost, () => lost.provision(...manifests));
  const guids = vmGuids(world);
  denyVmPatches(world);
  await world.apply(...manifests);
  await unfreeze(world);
  await world.clock.advance(aCheck);
  expect([vmGuids(world), writesButTags(world)]).toEqual([guids, []]);
  expect((await world.get(manifests[1])).status.problem.code).toBe("PolicyDenied");
});

test("a deployment that was rolled out since is paused and doubles nothing, and goes on with today's manifests", async () => {
  const lost = await withCluster();
  const rolled = deployment("pool", 2, { from: "large" });
  await lost.provision(template(), deployment("pool", 2));
  const world = await restoredAfter(lost, () => lost.provision(large, rolled));
  const guids = vmGuids(world);
  await expectHeld(world, rolled, "2 of its machines are gone");

  await world.apply(large, rolled);
  await world.command("resume", rolled);
  await world.clock.advance(aCheck);
  expect([(await world.get(rolled)).status.phase, vmGuids(world), vmPuts(world)]).toEqual([
    "Ready",
    guids,
    [],
  ]);
});

test("an old set does not replace what the rollout has deleted, however long the new takes to be taken back", async () => {
  const lost = await withCluster();
  const rolled = deployment("pool", 1, { from: "large" });
  await lost.provision(template(), deployment("pool", 1));
  await lost.apply(large, rolled);
  const world = await restoredAfter(lost, () => lost.untilPhase(rolled, "Ready"), { seconds: 60 });
  const guids = vmGuids(world);
  await world.http("POST", `objects/AzureMachine/default/${vmNames(world)[0]}/pause`);
  await unfreeze(world);
  await world.clock.advance(300);
  expect([vmGuids(world), world.cloud.takeWrites()]).toEqual([guids, []]);
});

test("a rollout of Windows machines, whose VMs' names tell no set, goes on by itself", async () => {
  const lost = await withCluster();
  const windows = { osDisk: { osType: "Windows" }, sshPublicKey: undefined };
  const rolled = deployment("windows-pool", 1, { from: "next" });
  await lost.provision(template("small", windows), template("next", windows), deployment("windows-pool", 1));
  await lost.http("POST", "freeze", {});
  await lost.apply(rolled);
  const world = await restoredAfter(lost, async () => {
    await unfreeze(lost);
    await lost.provision(rolled);
  });
  const guids = vmGuids(world);
  await unfreeze(world);
  await world.untilPhase(rolled, "Ready");
  expect([vmGuids(world), world.cloud.takeWrites()]).toEqual([guids, []]);
});

test("a set that was scaled down since keeps the machine that is left", async () => {
  const lost = await withCluster();
  await lost.provision(template(), machineSet("pool", 3));
  // Not the one that a scale-down would keep.
  const [kept] = vmNames(lost);
  const world = await restoredAfter(lost, async () => {
    await lost.command("pause", machineSet("pool", 3));
    for (const machine of await list(lost, "Machine"))
      if (machine.metadata.name !== kept) await lost.command("delete", machine);
    await lost.apply(machineSet("pool", 1));
    await lost.command("resume", machineSet("pool", 1));
    await lost.clock.advance(600);
  });
  await world.apply(machineSet("pool", 1));
  expect((await planAll(world)).changes).toEqual([]);
  await unfreeze(world);
  await world.clock.advance(aCheck);
  expect([vmNames(world), world.cloud.takeWrites(), (await list(world, "Machine")).length]).toEqual([
    [kept],
    [],
    1,
  ]);
});

test("a machine that was deleted since does not come back", async () => {
  const lost = await withCluster();
  const machine = machineWith("web", { "on-missing": "recreate" });
  await lost.provision(machine);
  const world = await restoredAfter(lost, () => lost.remove(machine));
  await expectHeld(world, machine, "VM web is gone");
  await world.command("delete", machine);
  await world.command("resume", machine);
  await world.untilGone(machine);
  expect(world.cloud.takeWrites()).toEqual([]);
});

test("a cluster that was deleted since does not come back, and one pause holds all of it", async () => {
  const lost = await World.create();
  await lost.provision(azureCluster(), cluster(), template(), deployment("pool", 1), web);
  const world = await restoredAfter(lost, () => lost.remove(cluster(), { cascade: true }));
  await expectHeld(world, cluster(), "resource group demo is gone");
  await world.command("delete", cluster(), { cascade: true });
  await world.command("resume", cluster());
  await world.untilGone(cluster());
  expect([world.cloud.takeWrites(), await list(world, "AzureMachine")]).toEqual([[], []]);
});

test("a cluster that was deleted since, and again while frozen, just goes", async () => {
  const lost = await withCluster();
  await lost.provision(web);
  const world = await restoredAfter(lost, () => lost.remove(azureCluster(), { cascade: true }));
  await world.command("delete", azureCluster(), { cascade: true });
  await unfreeze(world);
  await world.untilGone(azureCluster());
  expect(world.cloud.takeWrites()).toEqual([]);
});

test("a machine that was released since is neither tagged again nor deleted by its lifetime", async () => {
  const lost = await withCluster();
  const machine = machineWith("web", { ttl: "10m" });
  await lost.provision(machine);
  const world = await restoredAfter(lost, async () => {
    await post(lost, machine, "release");
    await lost.untilGone(machine);
  });
  await expectHeld(world, machine, "no longer has this object's tag");
  await post(world, machine, "release");
  await world.command("resume", machine);
  await world.untilGone(machine);
  expect([vmNames(world), world.cloud.takeWrites()]).toEqual([["web"], []]);
});

test("a machine that was deleted and made again is paused, and a resume takes the new VM", async () => {
  const lost = await withCluster();
  const before = lost.cloud.names();
  const machine = azureMachine("web", withData);
  await lost.provision(machine);
  const world = await restoredAfter(lost, async () => {
    await lost.remove(machine);
    await lost.provision(machine);
  });
  const guids = vmGuids(world);
  await expectHeld(world, machine, "is not the one on record");
  await world.command("resume", machine);
  await world.untilPhase(machine, "Ready");
  expect([vmGuids(world), writesButTags(world)]).toEqual([guids, []]);
  await world.remove(machine);
  expect(world.cloud.names()).toEqual(before);
});

test("a machine that was resized since is not resized back", async () => {
  const lost = await withCluster();
  const resized = edited(web, { vmSize: "Standard_D4s_v3" });
  await lost.provision(web);
  const world = await restoredAfter(lost, () => lost.provision(resized));
  await expectHeld(world, web, "is a Standard_D4s_v3");
  await world.apply(resized);
  await world.command("resume", web);
  await world.untilPhase(web, "Ready");
  expect(world.cloud.takeWrites()).toEqual([]);
});

test("a disk and an extension that were added since are taken back by today's manifest", async () => {
  const lost = await withCluster();
  const before = lost.cloud.names();
  const grown = edited(web, { ...withData, vmExtensions: [extension("CustomScript")] });
  await lost.provision(web);
  const world = await restoredAfter(lost, () => lost.provision(grown));
  await world.apply(grown);
  await unfreeze(world);
  await world.untilPhase(web, "Ready");
  expect(world.cloud.takeWrites()).toEqual([]);
  await world.remove(web);
  expect(world.cloud.names()).toEqual(before);
});

test("a member's disk that was kept since outlasts the member", async () => {
  const lost = await withCluster();
  const keeping = { passed: { annotations: { "millwright/keep-data-disks": "true" } } };
  await lost.provision(template("small", withData), machineSet("pool", 1));
  const [name] = vmNames(lost);
  const world = await restoredAfter(lost, async () => {
    await lost.provision(machineSet("pool", 1, keeping));
    await lost.provision(machineSet("pool", 0, keeping));
  });
  await world.apply(machineSet("pool", 0));
  await unfreeze(world);
  await world.untilGone(azureMachine(name));
  expect(world.cloud.names()).toContain(`disks/${name}_data`);
});

test.each([0, 20, 50])(
  "a rebuild that was %i s old in the backup, and has been made, is not made again",
  async (seconds) => {
    const lost = await withCluster();
    const before = lost.cloud.names();
    const machine = azureMachine("web", withData);
    await lost.provision(machine);
    if (seconds === 0) await lost.http("POST", "freeze", {});
    await post(lost, machine, "rebuild");
    await lost.clock.advance(seconds);
    const isRebuilt = ({ status }) => status.rebuild.state === "done" && status.phase === "Ready";
    const world = await restoredAfter(lost, async () => {
      await unfreeze(lost);
      await lost.until(machine, isRebuilt);
    });
    await unfreeze(world);
    await world.until(machine, isRebuilt);
    expect(world.cloud.takeWrites()).toEqual([]);
    await world.remove(machine);
    expect(world.cloud.names()).toEqual(before);
  },
);

test("a restart and a run that were waiting in the backup are not made again, and those that are asked for since are", async () => {
  const lost = await withCluster();
  const other = azureMachine("other");
  await lost.provision(web, other);
  await lost.command("pause", web);
  await post(lost, web, "restart");
  await post(lost, web, "run", { id: "once", command: ["true"] });
  const world = await restoredAfter(
    lost,
    async () => {
      await lost.command("resume", web);
      await lost.clock.advance(120);
    },
    { seconds: 0 },
  );
  await world.command("resume", web);
  await post(world, other, "restart");
  await unfreeze(world);
  await world.clock.advance(600);
  expect(world.cloud.takeWrites()).toEqual(["POST other/restart"]);
  expect((await world.get(web)).status.restart.message).toContain("may have been made since");
  expect((await world.get(web, "/runs/once")).state).toBe("unknown");
});

test("a delete that was withdrawn since destroys nothing", async () => {
  const lost = await withCluster();
  await lost.provision(web);
  await lost.http("POST", "freeze", {});
  await lost.command("delete", web);
  const world = await restoredAfter(lost, async () => {
    await post(lost, web, "undelete");
    await unfreeze(lost);
  });
  await expectHeld(world, web, "undelete it");
  await post(world, web, "undelete");
  await world.command("resume", web);
  await world.untilPhase(web, "Ready");
  expect(world.cloud.takeWrites()).toEqual([]);
});

test("the app stays frozen while the cloud cannot be read, unless what is there is paused", async () => {
  const lost = await withCluster();
  await lost.provision(web);
  const world = await restoredAfter(lost, () => undefined);
  world.cloud.intercept = () => ({
    status: 403,
    headers: {},
    body: JSON.stringify({ error: { code: "AuthorizationFailed", message: "No" } }),
  });
  expect((await planAll(world)).obstacles[0]).toMatchObject({
    state: "failed",
    message: expect.stringContaining("Could not search"),
  });
  expect((await world.http("POST", "unfreeze")).status).toBe(502);
  expect((await world.http("GET", "freeze")).body.frozen).toBe(true);
  await world.command("pause", azureCluster());
  await unfreeze(world);
});
