import { describe, expect, test } from "vitest";
import { planText } from "../../../src/cli/output/plan.js";
import { entriesOf, plan, power } from "../../support/api-calls.js";
import { controlPlane, edited, machine, spot } from "../../support/manifests.js";
import { act, deleteBehindOurBack, namesWith, powerOf } from "../../support/portal.js";
import { attach, makeDisk } from "../../support/unowned-resources.js";
import { aCheck, noZones, withCluster, withQuietCluster } from "../../support/with-cluster.js";
import { keyNumber } from "../guest/guest.js";
import {
  box,
  data,
  diskOf,
  guidOf,
  lunsOf,
  os,
  problemOf,
  running,
  typed,
  vmOf,
  withDisks,
} from "./disk-edits.js";

const [deallocate, start, moveDisks] = ["deallocate", "start", "attachDetachDataDisks"].map(
  (verb) => `POST box/${verb}`,
);
const resize = "PATCH virtualMachines/box";
const otherHardware = { vmSize: "Standard_D2as_v5" };
const grown = box(os(128));

const untilOff = (world) => world.until(box(), () => powerOf(world, "box") === "deallocating");
const count = (writes, write) => writes.filter((other) => other === write).length;

test.each([
  ["a larger OS disk", {}, os(128), ["PATCH disks/box_OSDisk"]],
  ["a size that its hardware lacks", {}, otherHardware, [resize]],
  [
    "a larger disk on an old size",
    { vmSize: "Standard_D2_v2" },
    { dataDisks: [data("a", 16)] },
    ["PATCH disks/box_a"],
  ],
  ["a disk past 4 TiB", {}, { dataDisks: [data("a", 5000)] }, [moveDisks, "PATCH disks/box_a", moveDisks]],
  [
    "a Premium SSD v2",
    {},
    { dataDisks: [data("a", 8, typed("PremiumV2_LRS"))] },
    [moveDisks, "PATCH disks/box_a", moveDisks],
  ],
  [
    "premium disks and a size that has them",
    { vmSize: "Standard_D2_v2" },
    { vmSize: "Standard_DS2_v2", dataDisks: [data("a", 8, typed("Premium_LRS"))] },
    [resize, "PATCH disks/box_a"],
  ],
  [
    "fewer and plainer disks, and a size that takes no others",
    { vmSize: "Standard_D2_v2", dataDisks: [..."abc"].map((name) => data(name)) },
    {
      vmSize: "Standard_A1_v2",
      dataDisks: [data("a", 8, typed("StandardSSD_LRS")), data("c")],
      networkInterfaces: [{ acceleratedNetworking: false }],
    },
    [moveDisks, "PATCH disks/box_b tags", "PATCH disks/box_a", resize],
  ],
])("for %s the plan has a deallocation, and one is made", async (_, before, after, writes) => {
  const first = box({ ...before, networkInterfaces: after.networkInterfaces });
  const world = await running(first);
  const guid = guidOf(world, "a");
  const next = edited(first, after);
  const planned = await plan(world, next);
  expect(planned.obstacles).toEqual([]);
  expect(planned.changes.filter(({ deallocatesVm }) => deallocatesVm)).toMatchObject([{ restartsVm: true }]);
  expect(planText(planned)).toContain("virtualMachines/box  (deallocates the VM, restarts the VM)");

  const { status } = await world.provision(next);
  expect(world.cloud.takeWrites()).toEqual([deallocate, ...writes, start]);
  expect([status.powerState, powerOf(world, "box"), guidOf(world, "a"), lunsOf(world).box_a]).toEqual([
    "running",
    "running",
    guid,
    0,
  ]);
  expect((await plan(world, next)).changes).toEqual([]);
});

test("the first ultra disk is made before the VM stops, and attached once it can have one", async () => {
  const zonal = { failureDomain: "1" };
  const world = await running(box(zonal));
  await world.provision(box({ ...zonal, dataDisks: [data("a"), data("b", 8, typed("UltraSSD_LRS"))] }));
  expect(world.cloud.takeWrites()).toEqual(["PUT disks/box_b", deallocate, resize, moveDisks, start]);
});

test.each([
  ["deallocate", []],
  ["powerOff", [deallocate]],
])("a VM that is off after %s stays off", async (verb, stops) => {
  const world = await running();
  await act(world, "box", verb);
  expect((await plan(world, grown)).changes.filter(({ restartsVm }) => restartsVm)).toEqual([]);
  await world.provision(grown);
  expect([world.cloud.takeWrites(), powerOf(world, "box")]).toEqual([
    [...stops, "PATCH disks/box_OSDisk"],
    "deallocated",
  ]);
});

test("the plan says that a new key must wait, if the edit leaves the VM off", async () => {
  const world = await running();
  const next = box({ ...os(128), sshPublicKey: keyNumber(2) }, { power: "deallocated" });
  const waiting = { message: expect.stringContaining("to run, to change the SSH key") };
  expect((await plan(world, next)).obstacles).toMatchObject([waiting]);
  await world.apply(next);
  expect((await world.until(box(), ({ status }) => status.problem)).status.problem).toMatchObject(waiting);
});

describe("nothing is stopped for", () => {
  const ephemeral = os(30, { diffDiskSettings: { option: "Local" }, cachingType: "ReadOnly" });
  test.each([
    [
      "premium disks on a size without them",
      { vmSize: "Standard_D2_v2" },
      os(64, typed("Premium_LRS")),
      "premium disks",
    ],
    [
      "a zonal disk that is to span zones",
      { failureDomain: "1" },
      os(64, typed("Premium_ZRS")),
      "in one zone",
    ],
    ["an OS disk smaller than it has turned out to be", os(undefined), os(20), "is 30 GB"],
    [
      "a resize that would cost an ephemeral OS disk",
      ephemeral,
      { vmSize: "Standard_NC4as_T4_v3" },
      "ephemeral",
    ],
    [
      "a first ultra disk beside an ephemeral OS disk",
      { ...ephemeral, failureDomain: "1" },
      { dataDisks: [data("a"), data("b", 8, typed("UltraSSD_LRS"))] },
      "ephemeral",
    ],
  ])("%s", async (_, before, after, words) => {
    const world = await running(box(before));
    const next = box({ ...before, ...after });
    expect((await plan(world, next)).obstacles).toMatchObject([{ message: expect.stringContaining(words) }]);
    await world.apply(next);
    expect((await problemOf(world)).message).toContain(words);
    await world.provision(box(before));
    expect(world.cloud.takeWrites()).toEqual([]);
  });

  test.each([
    [
      "so many",
      [..."wxyz"],
      "Standard_LRS",
      "Standard_D4s_v3",
      "Standard_D2as_v5",
      "cannot have 5 data disks",
    ],
    ["premium ones", ["z"], "Premium_LRS", "Standard_DS2_v2", "Standard_D2_v2", "premium disks"],
  ])("a size that cannot have others' disks, being %s", async (_, names, type, from, vmSize, words) => {
    const world = await running(box({ vmSize: "Standard_D2_v2" }));
    await world.provision(box({ vmSize: from }));
    world.cloud.takeWrites();
    for (const [index, name] of names.entries()) {
      await makeDisk(world, name);
      await world.cloud.change("PATCH", world.cloud.find(`disks/${name}`).id, { sku: { name: type } });
      await attach(world, "box", name, { lun: 5 + index });
    }
    const next = box({ vmSize });
    expect((await plan(world, next)).obstacles).toMatchObject([{ message: expect.stringContaining(words) }]);
    await world.apply(next);
    expect((await problemOf(world)).message).toContain(words);
    expect(world.cloud.takeWrites()).toEqual([]);
  });

  test("a size that an availability set cannot move to while another of its VMs runs", async () => {
    const world = await withQuietCluster(noZones);
    const [one, other] = [controlPlane("box"), controlPlane("other")];
    await world.provision(one, other);
    world.cloud.takeWrites();
    await world.apply(edited(one, otherHardware));
    expect((await problemOf(world)).message).toContain("VM other holds the set");
    await act(world, "other", "deallocate");
    await world.command("refresh", one);
    await world.untilPhase(one, "Ready");
    expect(world.cloud.takeWrites()).toEqual([deallocate, resize, start]);
  });
});

describe("a change that Azure refuses", () => {
  test.each([
    ["at once", { status: 409, code: "OperationNotAllowed" }],
    ["again and again", { status: 500, code: "InternalError" }],
  ])("%s leaves the VM running with its disk, and only a refresh stops it again", async (_, fault) => {
    const world = await running(box(), withCluster);
    world.cloud.fail({ method: "PATCH", url: "/disks/", times: 1000, ...fault });
    await world.apply(withDisks(data("a", 5000)));
    expect((await problemOf(world)).cloudCode).toBe(fault.code);
    expect(powerOf(world, "box")).toBe("running");
    expect(vmOf(world).storageProfile.dataDisks).toMatchObject([{ lun: 0, caching: "ReadWrite" }]);

    await power(world, box(), "running");
    await world.clock.advance(2 * aCheck);
    expect(count(world.cloud.takeWrites(), deallocate)).toBe(1);
    world.cloud.mend();
    await world.command("refresh", box());
    await world.untilPhase(box(), "Ready");
    expect([diskOf(world, "a").properties.diskSizeGB, powerOf(world, "box")]).toEqual([5000, "running"]);
  });

  test("is tried again by a refresh of the machine's owner", async () => {
    const world = await withQuietCluster();
    const owner = machine("box");
    await world.provision(owner, box());
    world.cloud.fail({ method: "PATCH", url: "/disks/", status: 409, code: "OperationNotAllowed" });
    await world.apply(grown);
    await problemOf(world);
    await world.command("refresh", owner);
    await world.untilPhase(box(), "Ready");
    expect([diskOf(world, "OSDisk").properties.diskSizeGB, powerOf(world, "box")]).toEqual([128, "running"]);
  });

  test("to the size leaves a disk that was detached of a type that the old size takes", async () => {
    const world = await running(box({ vmSize: "Standard_D2_v2" }));
    world.cloud.fail({ method: "PATCH", url: "/virtualMachines/", status: 409, code: "OperationNotAllowed" });
    await world.apply(box({ vmSize: "Standard_DS2_v2", dataDisks: [data("a", 8, typed("PremiumV2_LRS"))] }));
    await problemOf(world);
    expect([powerOf(world, "box"), lunsOf(world)]).toEqual(["running", { box_a: 0 }]);
  });

  test("in the middle of the deallocation does not leave the VM stopped", async () => {
    const world = await running();
    world.cloud.fail({ url: "/deallocate", operation: "Failed", code: "OperationNotAllowed" });
    await world.apply(grown);
    await untilOff(world);
    await world.command("pause", box());
    await world.clock.advance(1500);
    world.cloud.call("POST", "/_sim/shutdown", { vm: "box" });
    await world.command("resume", box());
    await problemOf(world);
    expect(powerOf(world, "box")).toBe("running");
  });

  test("for lack of room is over once the VM starts, if its disks rule out the old size", async () => {
    const world = await running(box({ vmSize: "Standard_D2_v2" }));
    const vmSize = "Standard_DS2_v2";
    world.cloud.call("PUT", "/_sim/capacity", { size: vmSize });
    await world.apply(box({ vmSize, dataDisks: [data("a", 8, typed("Premium_LRS"))] }));
    await world.clock.advance(900);
    world.cloud.call("DELETE", "/_sim/capacity");
    await world.untilPhase(box(), "Ready");
    expect([powerOf(world, "box"), vmOf(world).hardwareProfile.vmSize]).toEqual(["running", vmSize]);
  });

  test("can be taken back, which is no shrinking", async () => {
    const world = await running();
    world.cloud.fail({ method: "PATCH", url: "/disks/", status: 409, code: "OperationNotAllowed" });
    await world.apply(grown);
    await problemOf(world);
    world.cloud.takeWrites();
    await world.provision(box());
    expect(world.cloud.takeWrites()).toEqual([]);
  });

  test("for lack of room at the start leaves the VM running at its old size", async () => {
    const world = await running();
    world.cloud.call("PUT", "/_sim/capacity", { size: otherHardware.vmSize });
    await world.apply(box(otherHardware));
    expect((await problemOf(world)).code).toBe("NoCapacity");
    expect([powerOf(world, "box"), vmOf(world).hardwareProfile.vmSize]).toEqual([
      "running",
      "Standard_D2s_v3",
    ]);
    expect((await world.get(box())).status).toMatchObject({
      vmState: "Succeeded",
      capacity: { vmSize: "Standard_D2s_v3" },
    });
  });
});

describe("while the VM is off for an edit", () => {
  test.each([
    ["an edit that takes it back", (world) => world.apply(box()), "running"],
    [
      "another edit that needs it off",
      (world) => world.apply(box({ ...os(256), ...otherHardware })),
      "running",
    ],
    [
      "an edit that fails its checks",
      (world) => world.apply(box({ ...os(128), vmSize: "Standard_X" })),
      "running",
    ],
    ["power off", (world) => power(world, box(), "deallocated"), "deallocated"],
    ["power on", (world) => power(world, box(), "running"), "running"],
  ])("%s costs no second deallocation, and leaves the VM as it should be", async (_, meanwhile, state) => {
    const world = await running();
    await world.apply(grown);
    await untilOff(world);
    await meanwhile(world);
    await world.clock.advance(900);
    const writes = world.cloud.takeWrites();
    expect([count(writes, deallocate), count(writes, start)]).toEqual([1, state === "running" ? 1 : 0]);
    expect([powerOf(world, "box"), (await world.get(box())).status.powerState]).toEqual([state, state]);
  });

  test.each(["deallocating", "starting"])(
    "a VM that is deleted after %s is made again, and edited",
    async (state) => {
      const manifest = (type) =>
        box({ dataDisks: [data("a", 8, typed(type))] }, { "on-missing": "recreate" });
      const world = await running(manifest("Standard_LRS"));
      const guid = guidOf(world, "a");
      await world.apply(manifest("Premium_LRS"));
      await world.until(box(), () => powerOf(world, "box") === state);
      await world.command("pause", box());
      await world.clock.advance(300);
      await deleteBehindOurBack(world, "virtualMachines/box");
      await world.command("resume", box());
      await world.untilPhase(box(), "Ready");
      expect([powerOf(world, "box"), guidOf(world, "a"), diskOf(world, "a").sku.name]).toEqual([
        "running",
        guid,
        "Premium_LRS",
      ]);
    },
  );

  test("the schedule's hour wins, even through a pause", async () => {
    const schedule = { "power-off": `0 ${(new Date().getUTCHours() + 12) % 24} * * *` };
    const world = await running();
    await world.apply(box(os(128), schedule));
    await untilOff(world);
    await world.command("pause", box());
    await world.clock.advance(86_400);
    await world.command("resume", box());
    await world.untilPhase(box(), "Ready");
    expect(world.cloud.takeWrites()).toEqual([deallocate, "PATCH disks/box_OSDisk"]);
  });

  test("a spot VM does not count as evicted", async () => {
    const manifest = (size) => box({ ...spot(), ...os(size) }, { "on-missing": "delete" });
    const world = await running(manifest(64), withCluster);
    await world.apply(manifest(128));
    await untilOff(world);
    await world.command("pause", box());
    await world.clock.advance(aCheck);
    await world.command("resume", box());
    await world.untilPhase(box(), "Ready");
    expect([powerOf(world, "box"), await entriesOf(world, box(), "Off")]).toEqual(["running", []]);
    expect(world.eventTypes(box())).not.toContain("missing");
  });
});

describe("an edit with every sort of write", () => {
  const before = withDisks(data("a"), data("b"));
  const after = box({ ...otherHardware, ...os(128), dataDisks: [data("a", 5000), data("c")] });
  const writes = [
    "PUT disks/box_c",
    deallocate,
    moveDisks,
    "PATCH disks/box_a",
    "PATCH disks/box_b tags",
    "PATCH disks/box_OSDisk",
    resize,
    moveDisks,
    start,
  ];
  const cases = writes.map((write, index) => [index + 1, write]);
  const casesAt = (...places) => cases.filter(([nth]) => places.includes(nth));

  /** Applies it, and acts as the cloud accepts the nth write. */
  async function interrupted(nth, interrupt) {
    const world = await running(before);
    let sent = 0;
    world.cloud.intercept = async ({ method }, forward) => {
      const reply = forward();
      if (method !== "GET" && ++sent === nth) await interrupt(world);
      return reply;
    };
    await world.apply(after);
    await world.until(box(), () => sent >= nth);
    return world;
  }

  function loseResult({ store }) {
    const { put } = store;
    store.put = () => {
      store.put = put;
      return Promise.reject(new Error("The store went away"));
    };
  }

  test.each(cases)("ends the same when the result of write %i, %s, is lost", async (nth) => {
    const world = await interrupted(nth, loseResult);
    await world.restart();
    await world.untilPhase(box(), "Ready");
    expect(world.cloud.takeWrites()).toEqual(writes);
    expect([powerOf(world, "box"), lunsOf(world)]).toEqual(["running", { box_a: 0, box_c: 2 }]);
  });

  test.each(casesAt(1, 2, 3, 5))(
    "stops at a pause after write %i, %s, and a delete then keeps just the dropped disk",
    async (nth) => {
      const world = await interrupted(nth, (world) =>
        world.postAtOnce("objects/AzureMachine/default/box/pause"),
      );
      await world.clock.advance(300);
      expect(world.cloud.takeWrites()).toEqual(writes.slice(0, nth));
      await world.command("delete", box());
      await world.command("resume", box());
      await world.untilGone(box());
      expect(namesWith(world, "box")).toEqual(["disks/box_b"]);
    },
  );

  test.each(casesAt(3, 5, 9))(
    "gives the dropped disk back to an edit that comes with write %i, %s",
    async (nth) => {
      const again = edited(after, { dataDisks: [data("b"), data("a", 5000)] });
      const world = await interrupted(nth, (world) => world.postAtOnce("apply", [again]));
      const guid = guidOf(world, "b");
      await world.untilPhase(box(), "Ready");
      expect([powerOf(world, "box"), lunsOf(world), guidOf(world, "b")]).toEqual([
        "running",
        { box_a: 0, box_b: 1 },
        guid,
      ]);
      expect(diskOf(world, "b").tags).toEqual(diskOf(world, "a").tags);
      expect(count(world.cloud.takeWrites(), deallocate)).toBe(1);
    },
  );

  test("attaches a disk again whose detach lands late, after it was taken back", async () => {
    const world = await running(before);
    world.cloud.intercept = ({ method }, forward) => {
      if (method !== "POST") return forward();
      world.cloud.intercept = (_, forward) => forward();
      world.clock.at(world.clock.now() + 20_000, forward);
      return { status: 504, headers: {}, body: "{}" };
    };
    await world.apply(withDisks(data("a")));
    await world.provision(before);
    expect([world.cloud.takeWrites(), lunsOf(world)]).toEqual([
      [moveDisks, moveDisks],
      { box_a: 0, box_b: 1 },
    ]);
  });

  test.each([
    ["deallocation", "/deallocate"],
    ["detach", "/attachDetachDataDisks"],
    ["growth", "/disks/box_OSDisk"],
    ["start", "/start"],
  ])("is made though its %s fails once in Azure", async (_, url) => {
    const world = await running(before);
    world.cloud.fail({ url, operation: "Failed", code: "InternalExecutionError" });
    const { status } = await world.provision(after);
    expect([status.vmState, powerOf(world, "box"), lunsOf(world)]).toEqual([
      "Succeeded",
      "running",
      { box_a: 0, box_c: 2 },
    ]);
    expect(diskOf(world, "OSDisk").properties).toMatchObject({
      diskSizeGB: 128,
      provisioningState: "Succeeded",
    });
  });

  test("is not misled by reads that lag", async () => {
    const world = await running(before);
    world.cloud.fail({ lag: 40, times: 1000 });
    await world.provision(after);
    expect(world.cloud.takeWrites()).toEqual(writes);
  });
});

test.for([deallocate, start])(
  "a VM runs again though the read before its %s has no power state",
  async (write) => {
    const world = await running(box());
    let until;
    world.cloud.intercept = ({ method, path }, forward) => {
      const reply = forward();
      const isDue =
        write === deallocate || world.cloud.writes.some((one) => one.path.endsWith("/box_OSDisk"));
      if (method !== "GET" || !path.endsWith("/virtualMachines/box") || !isDue) return reply;
      if (world.clock.now() >= (until ??= world.clock.now() + 30_000)) return reply;
      const vm = JSON.parse(reply.body);
      delete vm.properties.instanceView;
      return { ...reply, body: JSON.stringify(vm) };
    };
    await world.provision(grown);
    expect(world.cloud.takeWrites()).toEqual([deallocate, "PATCH disks/box_OSDisk", start]);
  },
);

test("disks that are edited after a create has failed are changed once the VM is made", async () => {
  const world = await withCluster();
  world.cloud.fail({
    method: "PUT",
    url: "/virtualMachines/box",
    operation: "Failed",
    code: "InternalExecutionError",
  });
  await world.apply(box({ dataDisks: [data("a")] }));
  await world.until(box(), ({ status }) => status.problem !== undefined);
  expect(vmOf(world).provisioningState).toBe("Failed");

  await world.provision(box({ ...os(128), dataDisks: [data("a", 16, typed("StandardSSD_LRS"))] }));
  const disks = ["OSDisk", "a"].map((name) => diskOf(world, name));
  expect(disks.map(({ properties }) => properties.diskSizeGB)).toEqual([128, 16]);
  expect([disks[1].sku.name, powerOf(world, "box")]).toEqual(["StandardSSD_LRS", "running"]);
});

test("a disk that is detached for its change goes back with what others had set on its attachment", async () => {
  const sized = (diskSizeGB) => box({ dataDisks: [data("a", diskSizeGB, typed("Premium_LRS"))] });
  const world = await running(sized(8));
  const theirs = { deleteOption: "Delete", writeAcceleratorEnabled: true, caching: "None" };
  const diskId = diskOf(world, "a").id;
  const action = `${world.cloud.find("virtualMachines/box").id}/attachDetachDataDisks`;
  await world.cloud.change("POST", action, { dataDisksToDetach: [{ diskId }] });
  await world.cloud.change("POST", action, { dataDisksToAttach: [{ diskId, lun: 0, ...theirs }] });
  await world.provision(sized(5000));
  expect(vmOf(world).storageProfile.dataDisks).toMatchObject([{ ...theirs, diskSizeGB: 5000 }]);
});

test("a command that comes during the deallocation is told to wait, and not to power the VM on", async () => {
  const world = await running();
  await world.apply(grown);
  await untilOff(world);
  const { status, body } = await world.http("POST", "objects/AzureMachine/default/box/run", {
    command: ["id"],
  });
  expect([status, body.detail]).toEqual([409, expect.stringContaining("off for an edit")]);
});
