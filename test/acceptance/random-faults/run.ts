import { expect } from "vitest";
import { World } from "../../support/world.js";
import { BurstScenario } from "./burst-scenario.js";
import { Checks } from "./checks.js";
import { finalCode, hangSeconds, CloudFaults } from "./cloud-faults.js";
import { Conditions, conditionNames } from "./conditions.js";
import { Delivery } from "./delivery.js";
import { Disk } from "./disk.js";
import { EditScenario } from "./edit-scenario.js";
import { EventGrid } from "./event-grid.js";
import { Evictions } from "./evictions.js";
import { FleetScenario } from "./fleet-scenario.js";
import { Forgetting } from "./forgetting.js";
import { HostFaults } from "./host-faults.js";
import { mixOf } from "./mix.js";
import { RacingPause } from "./racing-pause.js";
import { Random } from "./random.js";
import { Restores } from "./restores.js";
import { Scenario } from "./scenario.js";
import { User } from "./user.js";

const commands = 10;

/** Twice the longest back-off, and more than the sweep takes to clear away what a crash has left. */
const longestRecoverySeconds = 3 * 3600;

const scenarios = { machines: Scenario, edits: EditScenario, fleets: FleetScenario, burst: BurstScenario };

/**
 * One run: random commands amid faults, then recovery and a check, then the same for a delete of all.
 * `reach` is told of each thing that has really happened.
 */
export async function simulate(seed, reach) {
  const run = await begin(seed, reach);
  const { mix, random, world, scenario, user, restores, forgetting } = run;

  disturb(run, 0.5);
  await user.apply(scenario.roles);
  if (scenario.firstWrites) await untilWrites(run, scenario.firstWrites, 3600);
  for (let count = 0; mix.racingPause && count < 3; count++) await run.racingPause.give();
  const [forgetAt, backUpAt] = [random.below(commands), random.below(commands)];
  for (let count = 0; count < commands; count++) {
    await wait(run);
    disturb(run, 0.2);
    if (mix.eviction && random.chance(0.2)) await run.evictions.evict();
    if (mix.forget && count === forgetAt) await forgetting.forgetMachine();
    if (mix.restore && count >= backUpAt && (await restores.backUp())) await takeBack(run);
    await user.act();
  }
  await recover(run);

  if (restores.hasBackup) {
    await restores.loseAndRestore({ isAtRest: true });
    await recover(run);
  }

  if (scenario.endsInRelease) {
    scenario.noteRelease(world);
    disturb(run, 0.5);
    for (const role of scenario.roles) if (user.wanted[role]) await user.release(role);
    await recover(run);
  }

  await user.unprotect();
  const [expiring] = random.some(scenario.machines).filter((role) => user.wanted[role]);
  if (expiring) await user.expire(expiring);
  if (mix.forget && random.chance(0.5)) await forgetting.forgetCluster();
  const deleteAll = async () => {
    disturb(run, 0.5);
    for (const role of scenario.roles) if (user.wanted[role]) await user.delete(role, true);
    await world.clock.advance(random.below(400));
    await recover(run);
  };
  await deleteAll();
  // A delete that overtook the apply which lifts a protection was refused, and now has nothing to overtake.
  if (Object.keys(user.wanted).length > 0) await deleteAll();
  expect(user.wanted, "What could not be deleted").toEqual({});
  expect(await world.rows("claims"), "Claims that outlive their holders").toEqual([]);
}

/** Answers with the parts of a run, which reach each other through it. */
async function begin(seed, reach) {
  const mix = mixOf(seed);
  const random = new Random(seed);
  random.replaceGlobals();
  const trace = (words) => {
    if (process.env.TRACE) console.log(new Date(world.clock.now()).toISOString().slice(11, 23), words);
  };
  const setFaults = (areOn) => {
    trace(areOn ? "FAULTS ON" : "FAULTS OFF");
    cloudFaults.isDisabled = hostFaults.isDisabled = !areOn;
  };
  const run = { mix, random, trace, reach, setFaults };
  const checks = new Checks();
  const hostFaults = new HostFaults(random, trace, checks);
  const disk = new Disk(run);
  const restores = new Restores(run);
  const world = await World.create({
    store: disk.newStore(),
    azure: restores.azure,
    wrappers(world) {
      // No host starts on a full disk.
      disk.makeRoom();
      return hostFaults.wrappers(world);
    },
    settle: () => hostFaults.settle(),
  });
  const cloudFaults = new CloudFaults(world, random, trace);
  cloudFaults.mayHang = mix.hang;
  Object.assign(run, {
    world,
    checks,
    cloudFaults,
    disk,
    restores,
    delivery: new Delivery(world, random, hostFaults),
    scenario: new scenarios[mix.scenario](random, mix),
    conditions: new Conditions(run),
    evictions: new Evictions(run),
    forgetting: new Forgetting(run),
    racingPause: new RacingPause(run),
  });
  const eventGrid = mix.notifications ? new EventGrid(run) : undefined;
  run.user = new User(run);
  await checks.begin(run);

  world.cloud.intercept = (request, forward) => {
    // A search for orphans, or the comparison after a restore, is no activity.
    const { caller = { subject: "" } } = hostFaults;
    checks.watchRequest(request, caller);
    if (caller.subject.startsWith("AzureMachine/") && request.path.endsWith("/virtualMachines"))
      reach("burst: machines shared a listing");
    return cloudFaults.answer(request, () => {
      checks.watchLanding(request, caller);
      const reply = forward();
      checks.watchResult(request, reply);
      eventGrid?.notify(request, reply);
      trace(`${reply.status} ${request.method} ${request.path.split("/").slice(5).join("/")}`);
      return request.method === "GET" ? run.racingPause.hold(reply, caller) : reply;
    });
  };
  return run;
}

/** Brings on each of the seed's lasting faults with that chance. */
function disturb({ mix, random, conditions, disk }, chance) {
  for (const name of conditionNames) if (mix[name] && random.chance(chance)) conditions.impose(name);
  if (mix.fullDisk && random.chance(chance)) disk.fill();
}

/** For some time, or until just after some write, which is when a command is most likely to race with one. */
function wait(run) {
  const { random, world } = run;
  if (random.chance(0.5)) return world.clock.advance(random.pick([0, 0, 1, 10, 60, 200]));
  return untilWrites(run, 1 + random.below(8), 300);
}

function untilWrites({ world, cloudFaults }, count, seconds) {
  const awaited = cloudFaults.writes + count;
  return world.clock.advanceUntil(() => cloudFaults.writes >= awaited, seconds);
}

/** After a restore the user deletes nothing until all has been taken back, and pauses and edits only what had begun in the backup. */
async function takeBack(run) {
  const { random, scenario, user, restores } = run;
  const held = random.pick(scenario.roles.filter((role) => user.wanted[role] && restores.mayEdit(role)));
  if (held && !user.isPaused(held) && random.chance(0.3)) await user.pause(held);
  await wait(run);
  const roles = random.some(scenario.roles).filter((role) => user.wanted[role] && restores.mayEdit(role));
  if (roles.length > 0) await user.apply(roles);
  await recover(run);
}

/** Stops the faults, lets all come to rest, makes the checks, and starts the faults again. */
async function recover(run) {
  const { mix, world, scenario, user, delivery, checks, cloudFaults, evictions } = run;
  await user.resumeAll();
  await wait(run);
  run.setFaults(false);
  const limit = longestRecoverySeconds + (mix.hang ? hangSeconds : 0);
  for (let seconds = 0; seconds < limit; seconds += 300) {
    await world.clock.advance(300);
    await checks.watchWaits();
    if (
      delivery.isEmpty &&
      world.clock.now() >= cloudFaults.hangsUntil &&
      run.conditions.areOver &&
      run.disk.hasRoom &&
      (await run.forgetting.clearUp()) &&
      !(await scenario.followAdvice?.(world, user)) &&
      (await isAtRest(world, scenario, user)) &&
      (await run.restores.clearUp()) &&
      evictions.areNoticed()
    )
      break;
  }
  for (const { value } of await world.rows("objects")) run.trace(value);
  for (const { applicationProperties } of world.rejected())
    run.trace(`rejected: ${applicationProperties.reason}`);
  await checks.verify();
  expect(world.host.broker.peek("machine-events/$DeadLetterQueue"), "Dead letters").toEqual([]);
  if (mix.eviction) evictions.verify();
  run.setFaults(true);
  cloudFaults.mayHang = mix.hang;
}

/** Whether no loop has work left. Refreshes what a final fault has stopped, as its user would. */
async function isAtRest(world, scenario, user) {
  let isAtRest = true;
  for (const role of scenario.roles) {
    const record = await user.recordOf(role);
    const { live } = record;
    if (!live) continue;
    const isDenied = live.pass?.end && live.pass.problem?.cloudCode === finalCode;
    if (isDenied) await user.refresh(role);
    const isBusy =
      live.deletion ||
      live.release ||
      record.outbox.wake ||
      // A fleet's wait may be for its own members.
      (live.wait && scenario.fleets.includes(role) && scenario.isBuilt(role, user.wanted)) ||
      (!live.wait && !live.pass?.end) ||
      live.dueAt <= world.clock.now();
    if (isDenied || isBusy) isAtRest = false;
  }
  return isAtRest;
}
