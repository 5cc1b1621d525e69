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

test("a deployment that was rolled out since does not make the old machines that were yet to be made", async () => {
  const lost = await withCluster();
  const rolled = [template("next"), deployment("pool", 2, { from: "next" })];
  await lost.apply(withAnnotation(azureCluster({ additionalTags: { a: "b" } }), "cluster.x-k8s.io/paused"));
  await lost.apply(template(), deployment("pool", 2));
  expect(await list(lost, "AzureMachine")).toHaveLength(2);
  const world = await restoredAfter(lost, () => lost.provision(azureCluster(), ...rolled));
  const guids = vmGuids(world);
  await world.apply(azureCluster(), ...rolled);
  await unfreeze(world);
  await world.untilPhase(rolled[1], "Ready");
  expect(world.cloud.takeWrites().filter((write) => !write.endsWith(" tags"))).toEqual([]);
  expect(vmGuids(world)).toEqual(guids);
});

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
