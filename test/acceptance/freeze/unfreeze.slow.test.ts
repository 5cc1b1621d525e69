import { expect, test } from "vitest";
import { deployment, list, template, vmNames, vms } from "../../support/fleets.js";
import { annotationsOf, azureMachine, secret } from "../../support/manifests.js";
import { withQuietCluster } from "../../support/with-cluster.js";
import { World } from "../../support/world.js";
import { freeze, unfreeze } from "./freezing.js";

test("a lifetime that is taken off a frozen deployment's template ends none of its machines", async () => {
  const world = await withQuietCluster();
  await world.provision(
    template(),
    deployment("pool", 3, { passed: { annotations: annotationsOf({ ttl: "20m" }) } }),
  );
  const before = vmNames(world);
  await freeze(world);
  await world.clock.advance(1800);
  await world.apply(deployment("pool", 3));
  expect((await world.http("POST", "plan/all")).body).toMatchObject({ changes: [], deletes: [] });

  await unfreeze(world);
  await world.clock.advance(900);
  expect(vmNames(world)).toEqual(before);
});

test("the machines of a deployment that was deleted in a freeze repair nothing first", async () => {
  const world = await withQuietCluster();
  const pool = deployment("pool", 2);
  const renaming = { operation: "Merge", properties: { tags: { Name: "other" } } };
  await world.provision(template(), pool);
  await freeze(world);
  for (const { id } of vms(world))
    world.cloud.call("PATCH", `${id}/providers/Microsoft.Resources/tags/default`, renaming);
  for (const machine of await list(world, "AzureMachine")) await world.command("refresh", machine);
  await world.command("delete", pool);
  world.cloud.takeWrites();

  await unfreeze(world);
  await world.untilGone(pool);
  expect(world.cloud.takeWrites().filter((write) => !write.startsWith("DELETE"))).toEqual([]);
});

test("an unfreeze whose signals are all lost is finished by the sweep", async () => {
  const world = await withQuietCluster();
  await freeze(world);
  await world.apply(azureMachine("web"));
  await world.clock.advance(60);
  world.dropsSignals = true;
  await unfreeze(world);
  world.dropsSignals = false;
  await world.restart();
  await world.clock.advance(700);
  expect(vmNames(world)).toEqual(["web"]);
});

test("an unfreeze leaves alone the loops that slept through the freeze", async () => {
  const world = await withQuietCluster();
  await world.provision(azureMachine("web"));
  await freeze(world);
  await world.clock.advance(900);
  world.invocations = [];
  await unfreeze(world);
  await world.clock.advance(900);
  expect(world.invocations).toEqual([]);
});

test("a slow unfreeze answers early, and after a crash the sweep goes on from where it had come", async () => {
  const world = await World.create();
  await freeze(world);
  const names = Array.from({ length: 520 }, (_, index) => `s${String(index).padStart(3, "0")}`);
  await world.apply(...names.map((name) => secret(name, { value: "x" })));
  await world.clock.advance(1);

  // Each signal seems to take a second.
  const { engine } = world.host;
  const [raise, now] = [engine.raiseEvent.bind(engine), world.clock.now.bind(world.clock)];
  let signals = 0;
  engine.raiseEvent = (...given) => (signals++, raise(...given));
  world.clock.now = () => now() + signals * 1000;
  const { body } = await world.http("POST", "unfreeze");
  world.clock.now = now;
  expect([body, signals]).toEqual([{ frozen: false, isWaking: true }, 500]);

  await world.restart();
  await world.clock.advance(300);
  expect((await world.http("GET", "freeze")).body).toEqual({ frozen: false, isWaking: false });
  const records = (await world.rows("objects")).map(({ value }) => JSON.parse(value));
  expect(records.filter(({ live }) => live.ready)).toHaveLength(520);
});

test("going on with the waking ends no freeze that has come since", async () => {
  const world = await World.create();
  await freeze(world);
  expect((await world.http("POST", "unfreeze?wakeOnly=true")).body.frozen).toBe(true);
});
