import { expect, test } from "vitest";
import {
  addPod,
  controlPlane,
  machinesOf,
  report,
  withKubernetes,
  workers,
} from "../../support/kubernetes.js";

test("a machine that has joined is drained, though Azure has yet to say that its VM is made", async () => {
  const world = await withKubernetes([controlPlane()]);
  let isMade = false;
  world.cloud.intercept = ({ method, path }, forward) => {
    if (isMade && method === "GET") return { status: 500, headers: {}, body: "{}" };
    isMade ||= method === "PUT" && path.includes("/virtualMachines/");
    return forward();
  };
  await world.apply(workers());
  await world.clock.advanceUntil(() => report(world).nodes.length === 2, 600);
  const [machine] = await machinesOf(world, "md");
  addPod(world, "web", machine.metadata.name);
  await world.command("delete", machine);
  world.cloud.intercept = (_, forward) => forward();
  await world.untilGone(machine);

  expect(report(world).departures).toMatchObject([{ wasCordoned: true, pods: [] }]);
  expect(report(world).nodes.map(({ name }) => name)).not.toContain(machine.metadata.name);
});

test.for([
  [0, []],
  [120, [{ wasCordoned: true }]],
])(
  "one that is deleted %i s after a create with no reply does not join, or is drained",
  async ([seconds, departures]) => {
    const world = await withKubernetes([controlPlane()]);
    let isMade = false;
    world.cloud.intercept = ({ method, path }, forward) => {
      if (isMade) return { status: 500, headers: {}, body: "{}" };
      isMade = method === "PUT" && path.includes("/virtualMachines/");
      const reply = forward();
      return isMade ? { status: 500, headers: {}, body: "{}" } : reply;
    };
    await world.apply(workers());
    await world.clock.advanceUntil(() => isMade, 600);
    const [machine] = await machinesOf(world, "md");
    await world.clock.advance(seconds);
    await world.apply(workers(0));
    await world.clock.advance(180);
    world.cloud.intercept = (_, forward) => forward();
    await world.untilGone(machine);
    expect(report(world).departures).toMatchObject(departures);
  },
);
