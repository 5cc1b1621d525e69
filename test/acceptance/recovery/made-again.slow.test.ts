import { expect, test } from "vitest";
import { deployment, template } from "../../support/fleets.js";
import { azureCluster, controlPlane } from "../../support/manifests.js";
import { noZones, withCluster } from "../../support/with-cluster.js";
import { restoredAfter, vmGuids } from "./losing.js";

test("a delete in the backup leaves the NAT rule of the machine that has been made since", async () => {
  const lost = await withCluster();
  const cp = controlPlane("cp");
  await lost.provision(cp);
  await lost.command("pause", cp);
  await lost.command("delete", cp);
  const world = await restoredAfter(lost, async () => {
    await lost.command("resume", cp);
    await lost.untilGone(cp);
    await lost.provision(cp);
  });
  const before = vmGuids(world);
  await world.apply(cp);
  expect((await world.http("POST", "unfreeze")).status).toBe(200);
  await world.command("resume", cp);

  await world.untilPhase(cp, "Ready");
  expect(vmGuids(world)).toEqual(before);
  expect(world.cloud.takeWrites().filter((write) => !write.endsWith(" tags"))).toEqual([]);
});

test.for(["fleet", "cluster"])(
  "an availability set that was made again is taken back, after a delete of its %s",
  async (what) => {
    const [cluster, pool] = [azureCluster(noZones), deployment("pool", 2)];
    const lost = await withCluster(noZones);
    await lost.apply(template());
    await lost.provision(pool);
    const world = await restoredAfter(lost, async () => {
      await lost.remove(pool);
      await lost.remove(cluster);
      await lost.provision(cluster);
      await lost.apply(template());
      await lost.provision(pool);
    });
    const before = vmGuids(world);
    const deleted = what === "fleet" ? pool : cluster;
    await world.command("delete", deleted, { cascade: true });
    expect((await world.http("POST", "unfreeze")).status).toBe(200);
    await world.command("resume", cluster);
    await world.untilGone(deleted);

    await world.apply(cluster, template());
    await world.provision(pool);
    expect(vmGuids(world)).toEqual(before);
    await world.remove(pool);
    expect(world.cloud.names().filter((name) => name.startsWith("availabilitySets"))).toEqual([]);
  },
);

test("a resource group that a restored cluster has taken back and then left goes with the next cluster", async () => {
  const cluster = azureCluster();
  const lost = await withCluster();
  const world = await restoredAfter(lost, async () => {
    await lost.remove(cluster);
    await lost.provision(cluster);
  });
  expect((await world.http("POST", "unfreeze")).status).toBe(200);
  world.cloud.fail({
    method: "GET",
    url: "/virtualNetworks/demo-vnet",
    status: 500,
    code: "InternalServerError",
    times: 4,
  });
  await world.command("resume", cluster);
  await world.clock.advanceUntil(() => world.cloud.writes.length > 0, 600);
  expect(world.cloud.takeWrites()).toEqual(["PATCH resourceGroups/demo tags"]);
  await world.remove(cluster);

  await world.provision(cluster);
  await world.remove(cluster);
  expect(world.cloud.names()).toEqual([]);
});
