import { expect, test } from "vitest";
import { machineWith, spot } from "../../support/manifests.js";
import { withCluster } from "../../support/with-cluster.js";

test("a rebuild does not take an eviction that no check has seen for a wish to be off", async () => {
  const world = await withCluster();
  const web = machineWith("web", { "on-missing": "recreate" }, spot());
  await world.provision(web);
  world.cloud.call("POST", "/_sim/evict", { vm: "web" });
  await world.command("rebuild", web);

  const { status } = await world.until(web, ({ status }) => status.rebuild?.state === "done");
  expect(status.powerState).toBe("running");
});

test("nor one that the Activity Log is too unwell to show", async () => {
  const world = await withCluster();
  const web = machineWith("web", { "on-missing": "recreate" }, spot());
  await world.provision(web);
  world.cloud.call("POST", "/_sim/evict", { vm: "web" });
  world.cloud.fail({ url: "/Microsoft.Insights/", status: 500, code: "InternalServerError", times: 100 });
  await world.command("rebuild", web);

  const { status } = await world.until(web, ({ status }) => status.rebuild?.state === "done");
  expect(status.powerState).toBe("running");
});

test("nor one of the VM that the last rebuild has only just made", async () => {
  const world = await withCluster();
  const web = machineWith("web", { "on-missing": "recreate" }, spot());
  await world.provision(web);
  await world.command("rebuild", web);
  const vm = () => world.cloud.find("virtualMachines/web")?.properties;
  await world.clock.advanceUntil(() => vm()?.provisioningState === "Creating", 600);
  await world.command("pause", web);
  await world.clock.advance(300);
  world.cloud.call("POST", "/_sim/evict", { vm: "web" });
  const evicted = vm().vmId;
  await world.command("rebuild", web);
  await world.command("resume", web);

  const { status } = await world.until(web, ({ status }) => status.rebuild?.state === "done");
  expect([status.powerState, vm().vmId === evicted]).toEqual(["running", false]);
});
