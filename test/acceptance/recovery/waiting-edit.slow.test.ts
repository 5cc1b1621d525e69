import { expect, test } from "vitest";
import { azureCluster, azureMachine, withData } from "../../support/manifests.js";
import { withCluster } from "../../support/with-cluster.js";
import { World } from "../../support/world.js";
import { freeze, unfreeze } from "../freeze/freezing.js";
import { keyNumber, scriptsSent } from "../guest/guest.js";
import { restoredAfter } from "./losing.js";

const withOsDisk = (diskSizeGB) => azureMachine("web", { osDisk: { osType: "Linux", diskSizeGB } });

test("a VM that an edit has deallocated since the backup is started again", async () => {
  const lost = await withCluster();
  const [web, grown] = [withOsDisk(30), withOsDisk(64)];
  await lost.provision(web);
  await lost.command("pause", web);
  await lost.apply(grown);
  const world = await restoredAfter(lost, async () => {
    await lost.command("resume", web);
    const hasDeallocated = () => lost.cloud.writes.some(({ path }) => path.endsWith("/deallocate"));
    expect(await lost.clock.advanceUntil(hasDeallocated, 600)).toBe(true);
  });
  await unfreeze(world);
  await world.command("resume", web);

  const { status } = await world.untilPhase(web, "Ready");
  expect(world.cloud.find("disks/web_OSDisk").properties.diskSizeGB).toBe(64);
  expect(status.powerState).toBe("running");
});

test("an edit that comes before a machine has seen the VM which was made since is made to that VM", async () => {
  const lost = await withCluster();
  const web = azureMachine("web", { sshPublicKey: keyNumber(1), allocatePublicIP: true, ...withData });
  await lost.apply(web);
  await freeze(lost);
  const world = await restoredAfter(lost, async () => {
    await unfreeze(lost);
    await lost.untilPhase(web, "Ready");
  });
  await world.command("pause", web);
  await unfreeze(world);
  await world.apply(azureMachine("web", { sshPublicKey: keyNumber(2), allocatePublicIP: true }));
  await world.command("resume", web);

  await world.untilPhase(web, "Ready");
  expect(world.cloud.find("virtualMachines/web").properties.storageProfile.dataDisks).toEqual([]);
  expect((await world.http("GET", "disks")).body.items).toHaveLength(1);
  expect(scriptsSent(world)).toHaveLength(1);
});

test("a security rule that was made since goes, though it is dropped before its group has been taken back", async () => {
  const rule = { protocol: "Tcp", direction: "Inbound", priority: 100, destinationPorts: "443" };
  const rulesOf = ({ cloud }, role) =>
    cloud.find(`networkSecurityGroups/demo-${role}-nsg`).properties.securityRules;
  const withRule = (name) =>
    azureCluster({
      networkSpec: {
        subnets: [
          { role: "control-plane" },
          { role: "node", securityGroup: { securityRules: [{ ...rule, name }] } },
        ],
      },
    });
  const lost = await World.create();
  await lost.apply(withRule("old"));
  const world = await restoredAfter(lost, async () => {
    await lost.untilPhase(azureCluster(), "Ready");
    const [{ name, properties }] = rulesOf(lost, "node");
    const { id, location, tags } = lost.cloud.find("networkSecurityGroups/demo-controlplane-nsg");
    const securityRules = [...rulesOf(lost, "controlplane"), { name, properties }];
    await lost.cloud.change("PUT", id, { location, tags, properties: { securityRules } });
  });
  await world.command("pause", azureCluster());
  await unfreeze(world);
  await world.apply(withRule("new"));
  await world.command("resume", azureCluster());

  await world.untilPhase(azureCluster(), "Ready");
  expect(rulesOf(world, "node").map(({ name }) => name)).toEqual(["new"]);
  // Someone else's, of that name in another group.
  expect(rulesOf(world, "controlplane").map(({ name }) => name)).toContain("old");
});

test("a kept disk that was declared again since is no longer listed as kept", async () => {
  const lost = await withCluster();
  const web = azureMachine("web", withData);
  await lost.provision(web);
  await lost.provision(azureMachine("web"));
  const world = await restoredAfter(lost, () => lost.provision(web));
  await world.apply(web);
  await unfreeze(world);
  await world.untilPhase(web, "Ready");
  expect((await world.http("GET", "disks")).body.items).toEqual([]);
});
