import { describe, expect, test } from "vitest";
import {
  applyOf,
  box,
  dataDisks,
  deleteOf,
  deletes,
  diskOf,
  protect,
  refusals,
  sent,
} from "../../support/deletes.js";
import { deployment, template, vmNames, withAnnotation } from "../../support/fleets.js";
import { azureCluster, machine, withData } from "../../support/manifests.js";
import { withCluster } from "../../support/with-cluster.js";

const ann = box("ann");
const keeping = box("ann", { "keep-data-disks": "true" });
const everyOrder = ["012", "021", "102", "120", "201", "210"];

/** Answers with the world, and whether the data disk is still the one that it was. */
async function afterDelivery(start, events, order) {
  const world = await withCluster();
  await world.provision(start);
  const disk = diskOf(world, "ann");
  const deliveries = await sent(world, ...events);
  for (const index of order) await deliveries[index](0.3);
  await world.clock.advance(400);
  return { world, hasDisk: diskOf(world, "ann") === disk };
}

test.each(everyOrder)(
  "a delete between a protection and its end is refused, in the order %s",
  async (order) => {
    const { world } = await afterDelivery(ann, [applyOf(protect(ann)), deleteOf(ann), applyOf(ann)], order);
    expect(deletes(world)).toEqual([]);
    expect(refusals(world)).toHaveLength(1);
  },
);

test.each(everyOrder)(
  "a delete between keep-data-disks and its end keeps them, in the order %s",
  async (order) => {
    const { world, hasDisk } = await afterDelivery(
      ann,
      [applyOf(keeping), deleteOf(ann), applyOf(ann)],
      order,
    );
    expect(deletes(world)).toContain("DELETE virtualMachines/ann");
    expect(hasDisk).toBe(true);
    const { metadata, status } = await world.get(ann);
    expect([status.phase, metadata.annotations?.["millwright/keep-data-disks"]]).toEqual([
      "Ready",
      undefined,
    ]);
  },
);

test("a delete after the end of keep-data-disks takes them, though that overtook its start", async () => {
  const { world } = await afterDelivery(ann, [applyOf(keeping), applyOf(ann), deleteOf(ann)], "120");
  expect(dataDisks(world)).toEqual([]);
});

test("a second delete does not drop a protected machine that is to follow the first", async () => {
  const world = await withCluster();
  await world.provision(ann);
  await world.command("delete", ann);
  await world.apply(protect(ann));
  await expect(world.command("delete", ann)).rejects.toThrow("is protected");
  await world.untilPhase(ann, "Ready");
});

test.each([
  ["its Machine", [machine("ann"), ann], protect(machine("ann"))],
  ["its cluster", [ann], protect(azureCluster())],
  ["its deployment", [template("small", withData), deployment("pool", 1)], protect(deployment("pool", 1))],
  [
    "its deployment's template",
    [template("small", withData), deployment("pool", 1)],
    deployment("pool", 1, { passed: { annotations: { "millwright/protect": "true" } } }),
  ],
])(
  "a machine's data disk is saved by a protection of %s that comes when the VM is going",
  async (_, all, owner) => {
    const world = await withCluster();
    await world.provision(...all);
    const before = dataDisks(world);
    const [apply, remove] = await sent(world, applyOf(owner), deleteOf(owner, { cascade: true }));
    await remove(10);
    await apply(900);
    expect(dataDisks(world)).toEqual(before);
    expect((await world.get(owner)).status.message).toContain("goes no further");
  },
);

describe("an apply that is sent a second before a machine's ttl ends", () => {
  async function deliveredAfter(seconds, edit) {
    const world = await withCluster();
    const { metadata } = await world.provision(box("ann", { ttl: "10m" }));
    await world.clock.advance((Date.parse(metadata.creationTimestamp) - world.clock.now()) / 1000 + 599);
    const [late] = await sent(world, applyOf(edit));
    await world.clock.advance(seconds);
    await late(300);
    return world;
  }

  test("and delivered just after it, gives the machine longer", async () => {
    const world = await deliveredAfter(1.5, box("ann", { ttl: "1h" }));
    expect(deletes(world)).toEqual([]);
    expect((await world.get(ann)).status.phase).toBe("Ready");
  });

  test("and delivered when the VM is going, saves the data disk until a command deletes it", async () => {
    const world = await deliveredAfter(10, ann);
    expect(dataDisks(world)).toEqual(["disks/ann_data"]);
    await world.remove(ann);
    expect(dataDisks(world)).toEqual([]);
  });

  test("and leaves the ttl as it is, does not hold the delete up", async () => {
    const world = await deliveredAfter(1.5, box("ann", { ttl: "10m" }, { additionalTags: { a: "b" } }));
    expect(await world.get(ann)).toBeUndefined();
  });
});

test.for([
  [true, []],
  [false, ["ann"]],
])(
  "what is handled after its cluster has gone follows a delete that was sent later, with cascade %s",
  async ([cascade, left]) => {
    const world = await withCluster();
    const apply = applyOf(ann, template(), deployment("pool", 1));
    const [lateApply, deletion] = await sent(world, apply, deleteOf(azureCluster(), { cascade }));
    await deletion(0);
    await world.untilGone(azureCluster());
    await lateApply(60);

    await world.apply(template());
    await world.provision(azureCluster());
    await world.clock.advance(300);
    expect(vmNames(world)).toEqual(left);
  },
);

test("an apply that lifts a delete's pause and asks for a new machine takes effect, though its signal is lost", async () => {
  const world = await withCluster();
  await world.provision(ann);
  const { metadata } = await world.get(ann);
  await world.apply(withAnnotation(ann, "cluster.x-k8s.io/paused"));
  await world.command("delete", ann);
  await world.clock.advance(60);
  world.dropsSignals = true;
  await world.apply(withAnnotation(ann, "example.com/new"));
  world.dropsSignals = false;

  const isNew = (object) => object?.metadata.uid !== metadata.uid && object?.status.phase === "Ready";
  expect(await world.clock.advanceUntil(async () => isNew(await world.get(ann)), 1800)).toBe(true);
});
