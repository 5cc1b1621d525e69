import { expect, test } from "vitest";
import { entriesOf, plan } from "../../support/api-calls.js";
import { machineSet, template, vmNames } from "../../support/fleets.js";
import { extension, machineWith, spot, withData } from "../../support/manifests.js";
import { act, evict, notify, powerOf } from "../../support/portal.js";
import { rewriteStored } from "../../support/stored.js";
import { aCheck, withCluster } from "../../support/with-cluster.js";

const box = (options = { "on-missing": "delete" }) => machineWith("box", options, { ...spot(), ...withData });
const hour = 3600;
const isOfLog = ({ path }) => path.includes("/Microsoft.Insights/");
const readsOfLog = ({ cloud }) => cloud.requests.filter(isOfLog).length;

async function running(...manifests) {
  const world = await withCluster();
  await world.provision(...manifests);
  world.cloud.takeWrites();
  return world;
}

/** Has the Activity Log show each event only that long after it happened. */
function delayLog({ cloud, clock }, seconds) {
  cloud.intercept = (request, forward) => {
    const reply = forward();
    if (!isOfLog(request)) return reply;
    const isShown = ({ eventTimestamp }) => Date.parse(eventTimestamp) <= clock.now() - seconds * 1000;
    return { ...reply, body: JSON.stringify({ value: JSON.parse(reply.body).value.filter(isShown) }) };
  };
}

async function expectOff(world, manifest) {
  expect((await world.get(manifest))?.status).toMatchObject({ phase: "Ready", powerState: "deallocated" });
  expect(powerOf(world, manifest.metadata.name)).toBe("deallocated");
  expect(world.eventTypes(manifest)).not.toContain("missing");
  expect(world.cloud.writes).toEqual([]);
}

test.each(["report", "recreate", "delete"])(
  "a spot VM that someone deallocates is off and says so, with on-missing: %s",
  async (onMissing) => {
    const manifest = box({ "on-missing": onMissing });
    const world = await running(manifest);
    await act(world, "box", "deallocate");
    expect(await plan(world, manifest)).toMatchObject({ changes: [], obstacles: [] });
    await world.clock.advance(aCheck);
    await world.command("refresh", manifest);
    await world.clock.advance(hour);
    await expectOff(world, manifest);
    expect(await entriesOf(world, manifest, "Off")).toEqual([expect.stringContaining("no eviction")]);
  },
);

test("a set replaces the member that Azure has evicted, and not the one that someone has deallocated", async () => {
  const world = await running(template("small", spot()), machineSet("pool", 2));
  const [evicted, parked] = vmNames(world);
  evict(world, evicted);
  await act(world, parked, "deallocate");
  await notify(world, world.cloud.find(`virtualMachines/${parked}`).id, "Action");
  await world.clock.advance(hour);
  expect(vmNames(world)).toHaveLength(2);
  expect(vmNames(world)).not.toContain(evicted);
  expect(powerOf(world, parked)).toBe("deallocated");
});

test("an eviction that reaches the log twenty minutes late is acted on then, and not before", async () => {
  const world = await running(box());
  delayLog(world, 1200);
  evict(world, "box");
  await world.clock.advance(1100);
  await expectOff(world, box());
  await world.untilGone(box());
  expect(vmNames(world)).toEqual([]);
});

test.each([0, 1200])(
  "an earlier eviction is no evidence once the VM has run again, with a log that is %i s late",
  async (seconds) => {
    const world = await running(box({}));
    delayLog(world, seconds);
    evict(world, "box");
    await world.untilPhase(box(), "Failed");
    await act(world, "box", "start");
    await world.untilPhase(box(), "Ready");
    await world.provision(box());
    await act(world, "box", "deallocate");
    await world.clock.advance(hour);
    expect((await world.get(box()))?.status).toMatchObject({ phase: "Ready", powerState: "deallocated" });
  },
);

test("nor is it if the VM was started and deallocated between two checks", async () => {
  const world = await running(box());
  await world.command("pause", box());
  evict(world, "box");
  await world.until(box(), ({ status }) => !status.ready);
  await act(world, "box", "start");
  await act(world, "box", "deallocate");
  await world.command("resume", box());
  await world.clock.advance(hour);
  expect((await world.get(box()))?.status).toMatchObject({ phase: "Ready", powerState: "deallocated" });
});

test("without the right to read the log nothing counts as evicted, the history says why, and a refresh asks again", async () => {
  const world = await running(box());
  world.cloud.fail({ url: "/Microsoft.Insights/", status: 403, code: "AuthorizationFailed", times: 999 });
  evict(world, "box");
  await world.clock.advance(hour);
  await expectOff(world, box());
  expect(await entriesOf(world, box(), "Off")).toEqual([expect.stringContaining("could not be read")]);

  world.cloud.mend();
  await world.command("refresh", box());
  await world.untilGone(box());
});

test("a log that never explains why a VM is off is read only for a while", async () => {
  const world = await running(box(), machineWith("busy", {}, spot()));
  delayLog(world, Infinity);
  await act(world, "box", "deallocate");
  await world.clock.advance(hour);
  await expectOff(world, box());
  expect(readsOfLog(world)).toBeLessThan(10);
  world.cloud.takeWrites();
  await world.clock.advance(hour);
  expect(readsOfLog(world)).toBe(0);
});

test("a stored eviction that rests on no evidence does not delete its machine", async () => {
  const world = await running(box());
  await world.command("pause", box());
  await act(world, "box", "deallocate");
  await rewriteStored(world, box(), (live) => {
    Object.assign(live, { ready: false, hasDrifted: true });
    live.memory.loss = "evicted";
    live.memory.vm = { size: "Standard_D2s_v3", isSpot: true, powerState: "deallocated" };
  });
  await world.command("resume", box());
  await world.clock.advance(hour);
  await expectOff(world, box());
});

test("an eviction is noticed though it comes just before an edit's extension is deleted", async () => {
  const boxWith = (name) =>
    machineWith("box", { "on-missing": "recreate" }, { ...spot(), vmExtensions: [extension(name)] });
  const world = await running(boxWith("Old"));
  await world.apply(boxWith("New"));
  await world.clock.advanceUntil(() => world.cloud.find("extensions/New"), 600);
  await world.command("pause", box());
  await world.clock.advance(600);
  evict(world, "box");
  await world.command("resume", box());

  await world.untilPhase(box(), "Ready");
  expect([powerOf(world, "box"), world.cloud.find("extensions/Old")]).toEqual(["running", undefined]);
});
