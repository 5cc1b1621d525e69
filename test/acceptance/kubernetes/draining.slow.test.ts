import { expect, test } from "vitest";
import { scale, vms } from "../../support/fleets.js";
import {
  addPod,
  controlPlane,
  expectWhole,
  kube,
  machinesOf,
  mend,
  rehearse,
  report,
  withKubernetes,
  workers,
} from "../../support/kubernetes.js";
import { cluster } from "../../support/manifests.js";

const budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";

/** Its one worker runs the pod `db`, which a budget holds, and `web`, which none does. It is being scaled to zero. */
async function held(options = {}) {
  const world = await withKubernetes([controlPlane(), workers(1, options)]);
  const [worker] = await machinesOf(world, "md");
  for (const app of ["db", "web"]) addPod(world, app, worker.metadata.name, { app });
  const spec = { minAvailable: 1, selector: { matchLabels: { app: "db" } } };
  kube(world, "POST", budgets, { metadata: { name: "db" }, spec });
  await world.clock.advance(30);
  await world.apply(workers(0, options));
  return { world, worker };
}

test("a worker's VM stays until a disruption budget lets its last pod go", async () => {
  const { world, worker } = await held();
  await world.clock.advance(1500);
  expect((await world.get(worker)).status).toMatchObject({
    message: expect.stringContaining("pod default/db may not be evicted"),
    problem: {
      code: "Stalled",
      advice: expect.stringContaining("give MachineDeployment md a nodeDrainTimeout"),
    },
  });
  expect(vms(world)).toHaveLength(2);

  kube(world, "DELETE", `${budgets}/db`);
  await world.untilGone(worker);
  expect(report(world).departures).toMatchObject([{ pods: [], wasCordoned: true }]);
  await expectWhole(world);
});

test.for([
  ["nodeDrainTimeout", { nodeDrainTimeout: "10m" }],
  ["nodeDrainTimeoutSeconds", { deletion: { nodeDrainTimeoutSeconds: 600 } }],
])("%s ends a drain when it has run out", async ([, machine]) => {
  const { world, worker } = await held({ machine });
  await world.clock.advance(590);
  expect(report(world).departures).toEqual([]);
  await world.untilGone(worker);
  expect(report(world).departures).toMatchObject([{ pods: ["default/db"] }]);
  await expectWhole(world);
});

test("a Node is deleted though the time for that has passed in a pause", async () => {
  const world = await withKubernetes([controlPlane(), workers(1)]);
  const [worker] = await machinesOf(world, "md");
  await world.apply(workers(0));
  await world.clock.advanceUntil(() => report(world).departures.length > 0, 600);
  rehearse(world, { fault: "unreachable" });
  await world.until(worker, ({ status }) => status.message.startsWith("Deleting its Node"));
  await world.command("pause", cluster());
  await world.clock.advance(1200);
  mend(world);
  await world.command("resume", cluster());
  await world.untilGone(worker);
  await expectWhole(world);
});

test("a timeout that is given later frees a drain that is held up", async () => {
  const { world, worker } = await held();
  await world.clock.advance(1200);
  await world.apply(workers(0, { machine: { nodeDrainTimeout: "10m" } }));
  await world.until(worker, (object) => object === undefined, 300);
  await expectWhole(world);
});

test("so does the delete of its AzureMachine, and the Node still goes", async () => {
  const { world, worker } = await held();
  await world.clock.advance(300);
  await world.command("delete", { ...worker, kind: "AzureMachine" });
  await world.untilGone(worker);
  await expectWhole(world);
});

test("a cluster's delete drains nothing, and needs no API server", async () => {
  const { world } = await held();
  await world.clock.advance(300);
  rehearse(world, { fault: "unreachable" });
  await world.remove(cluster(), { cascade: true });
  expect(world.cloud.resources()).toEqual([]);
});

test("no VM is deleted undrained because the API server does not answer", async () => {
  const world = await withKubernetes([controlPlane(), workers(1)]);
  rehearse(world, { fault: "unreachable" });
  await world.apply(workers(0));
  await world.clock.advance(1200);
  expect(vms(world)).toHaveLength(2);
  mend(world);
  await scale(world, workers(), 0);
  await expectWhole(world);
});

test("a pause holds a drain where it is", async () => {
  const { world, worker } = await held();
  await world.clock.advance(60);
  await world.command("pause", cluster());
  await world.until(worker, ({ status }) => status.paused);
  kube(world, "DELETE", `${budgets}/db`);
  await world.clock.advance(900);
  expect(kube(world, "GET", "/api/v1/namespaces/default/pods/db").metadata.deletionTimestamp).toBeUndefined();
  await world.command("resume", cluster());
  await world.untilGone(worker);
});

test("the Node of a worker whose VM was lost is deleted, with no wait for its pods", async () => {
  const world = await withKubernetes([controlPlane(), workers(1)]);
  const [worker] = await machinesOf(world, "md");
  addPod(world, "web", worker.metadata.name);
  await world.cloud.change("DELETE", vms(world).find(({ name }) => name === worker.metadata.name).id);
  await world.untilGone(worker);
  await world.untilPhase(workers(), "Ready");
  await expectWhole(world);
});
