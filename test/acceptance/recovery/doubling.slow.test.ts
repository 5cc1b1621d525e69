import { expect, test } from "vitest";
import { deployment, list, machineSet, template, withAnnotation } from "../../support/fleets.js";
import { annotationsOf, azureCluster } from "../../support/manifests.js";
import { aCheck, withCluster } from "../../support/with-cluster.js";
import { unfreeze } from "../freeze/freezing.js";
import { denyVmPatches, expectHeld, planAll, restoredAfter, vmGuids } from "./losing.js";

test.each([
  ["deployment", deployment],
  ["set", machineSet],
])(
  "a Windows %s that was applied since is paused, where it would make its machines again",
  async (_, fleet) => {
    const lost = await withCluster();
    const windows = template("small", { osDisk: { osType: "Windows" }, sshPublicKey: undefined });
    const pool = fleet("windows-pool", 1);
    const world = await restoredAfter(lost, () => lost.provision(windows, pool));
    await world.apply(windows, pool);
    await expectHeld(world, pool, "may be its own");
  },
);

test("a deployment that has machines of two rollouts since is paused", async () => {
  const lost = await withCluster();
  const later = [template("second"), template("third"), deployment("pool", 2, { from: "third" })];
  const world = await restoredAfter(lost, async () => {
    await lost.provision(later[0], deployment("pool", 2, { from: "second" }));
    await lost.apply(...later);
    while (Object.keys(vmGuids(lost)).length < 3) await lost.clock.advance(5);
  });
  await world.apply(...later);
  await expectHeld(world, later[2], "may be its own");
});

const heldCluster = withAnnotation(azureCluster({ additionalTags: { a: "b" } }), "cluster.x-k8s.io/paused");

test.for([2, 0])(
  "a deployment that was rolled out since makes no old machine, with %i yet to be made",
  async (members) => {
    const lost = await withCluster();
    const rolled = [template("next"), deployment("pool", 2, { from: "next" })];
    if (members === 0) await lost.remove(azureCluster());
    await lost.apply(heldCluster);
    await lost.apply(template(), deployment("pool", 2));
    expect([(await list(lost, "MachineSet")).length, (await list(lost, "Machine")).length]).toEqual([
      1,
      members,
    ]);
    const world = await restoredAfter(lost, () => lost.provision(azureCluster(), ...rolled));
    await expectTakenBack(world, rolled);
  },
);

test("a member that was yet to be made gives way to the one that has taken its place", async () => {
  const lost = await withCluster();
  const pool = machineSet("pool", 1);
  await lost.apply(heldCluster);
  await lost.apply(template(), pool);
  expect(await list(lost, "AzureMachine")).toHaveLength(1);
  const world = await restoredAfter(lost, async () => {
    await lost.remove((await list(lost, "Machine"))[0]);
    await lost.provision(azureCluster(), pool);
  });
  await expectTakenBack(world, [pool]);
});

async function expectTakenBack(world, manifests) {
  const guids = vmGuids(world);
  await world.apply(azureCluster(), ...manifests);
  await unfreeze(world);
  await world.untilPhase(manifests.at(-1), "Ready");
  expect(world.cloud.takeWrites().filter((write) => !write.endsWith(" tags"))).toEqual([]);
  expect(vmGuids(world)).toEqual(guids);
}

test("no ready-deadline ends a member that may have been ready, and cannot be taken back", async () => {
  const lost = await withCluster();
  const passed = { annotations: annotationsOf({ "ready-deadline": "8m" }) };
  const manifests = [template(), machineSet("pool", 1, { passed })];
  const world = await restoredAfter(lost, () => lost.provision(...manifests));
  const guids = vmGuids(world);
  denyVmPatches(world);
  await world.apply(...manifests);
  await unfreeze(world);
  await world.clock.advance(aCheck + 600);
  expect(world.cloud.takeWrites().filter((write) => !write.endsWith(" tags"))).toEqual([]);
  expect([vmGuids(world), (await list(world, "Machine")).map(({ metadata }) => metadata.name)]).toEqual([
    guids,
    Object.keys(guids),
  ]);
});

test("the plan does not call it a replacement where one member goes and another is taken back", async () => {
  const lost = await withCluster();
  const rolled = [template("next"), deployment("pool", 1, { from: "next" })];
  await lost.provision(template(), deployment("pool", 1));
  const world = await restoredAfter(lost, async () => {
    await lost.apply(...rolled);
    while (Object.keys(vmGuids(lost)).length < 2) await lost.clock.advance(5);
  });
  await world.apply(...rolled);
  const actions = new Set((await planAll(world)).changes.map(({ action }) => action));
  expect([actions.has("delete"), actions.has("replace")]).toEqual([true, false]);
});
