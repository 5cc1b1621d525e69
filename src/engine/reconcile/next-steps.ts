import { subjectOf } from "../../api/objects.js";
import { carryOutBatch, storeBatch } from "../children/batch.js";
import { beginSync } from "../commands/debounce.js";
import { deleteIfLate } from "../commands/late-member.js";
import { deliverOutbox } from "../commands/outbox.js";
import type { Resolution } from "../contract/resolution.js";
import { expireIfDue } from "../gc/expire.js";
import type { LoopKey, Next, Requeue } from "../state/activities.js";
import type { Engine } from "../state/engine.js";
import { restartDeadline } from "../state/expiry.js";
import type { FreezeState, Unfreeze } from "../state/freeze.js";
import { isFleet, kindOf } from "../state/kinds.js";
import { isLive, type LiveRecord, type Pass } from "../state/record.js";
import { addHistory } from "../state/records.js";
import { endRecovery } from "../state/recovery.js";
import { indexResources } from "../state/resource-index.js";
import { about } from "../status/telemetry.js";
import { notifyWatchers } from "../status/watchers.js";
import { idleMs, waitForOthersMs } from "./backoff.js";
import { heldDelete } from "./deletion.js";
import { whileFinalizing } from "./finalizer.js";
import { syncFleet } from "./fleet.js";
import { waitForFleets, whileFrozen } from "./freeze.js";
import { currentPass, dropUnfinishedReports, failPass, finishPass, remainingWork } from "./pass.js";
import { whilePaused } from "./pause.js";
import {
  dueTasks,
  nextRoundAt,
  owesTasks,
  scheduleParentTask,
  scheduleTasks,
  withDueRuns,
  withParentTask,
} from "./periodic-tasks.js";
import { whileReleasing } from "./release.js";
import { resolve } from "./resolve.js";
import { waitForLeases } from "./step-order.js";
import { timeWaitForOthers } from "./wait-timing.js";

/** The body of the activity `Plan`: decides from the record what the loop does next, and writes what follows from that: ready, paused, deleted. */
export async function nextSteps(engine: Engine, key: LoopKey): Promise<Next> {
  let state: FreezeState = engine.isDryRun ? {} : await engine.freezes.read();
  let membersChanged: boolean | undefined;
  for (;;) {
    const { freeze, unfreeze } = state;
    if (!freeze) membersChanged ??= isFleet(engine, key.ref) && (await beginSync(engine, key));
    const { record, next, before } = await engine.records.update(key.ref, async (record) => {
      const before = record.live;
      let next: Next | undefined = { state: "deleted" };
      if (isLive(record, key.uid))
        next = await (freeze
          ? whileFrozen(engine, record, freeze)
          : decide(engine, record, membersChanged ?? false, unfreeze));
      return { record, next, before };
    });
    if (!next) {
      await carryOutBatch(engine, record);
      // A freeze may have cut the batch short.
      if (record.outbox.batch && !engine.isDryRun) state = await engine.freezes.read();
      continue;
    }
    if (freeze) {
      // An unfreeze may have passed the record over before it was marked as due.
      state = await engine.freezes.read();
      if (!state.freeze) continue;
    }

    if (next.state === "deleted") {
      await engine.secretStore.discardKept(key.ref, key.uid);
      if (before?.uid === key.uid) await engine.secretStore.discard(before.secretsKey);
    }
    try {
      await carryOutBatch(engine, record);
      await deliverOutbox(engine, record);
    } catch (error) {
      // The work goes on while the broker is down. The next run or the sweep delivers what is left.
      const message = `The news of ${subjectOf(key.ref)} will be sent later: ${String(error)}`;
      engine.log.warn("outbox.delayed", message, about(key));
    }
    return next;
  }
}

/** Undefined means: write the record, then decide again. */
async function decide(
  engine: Engine,
  record: LiveRecord,
  membersChanged: boolean,
  unfreeze: Unfreeze | undefined,
): Promise<Next | undefined> {
  // The members cannot be counted while some have yet to be made.
  if (record.outbox.batch) return undefined;

  await restartDeadline(engine, record, unfreeze?.at);
  const held = await waitForFleets(engine, record, unfreeze);
  if (held) return held;

  const { live } = record;
  const now = engine.clock.now();
  live.leases = live.leases.filter(({ until }) => until > now);

  const next = live.release
    ? await whileReleasing(engine, record, live.release)
    : await whileManaging(engine, record, membersChanged, unfreeze);
  if (next && next.state !== "deleted") {
    live.dueAt = next.state === "working" ? now : next.until;
    timeWaitForOthers(engine, record, unfreeze?.at);
    await endRecovery(engine, live);
    notifyWatchers(engine, record);
  }
  return next;
}

/** All that can make, change or delete anything. An object that is being released never comes here. */
async function whileManaging(
  engine: Engine,
  record: LiveRecord,
  membersChanged: boolean,
  unfreeze: Unfreeze | undefined,
): Promise<Next | undefined> {
  const { live } = record;
  const wasDeleting = live.deletion !== undefined;
  const held = await heldDelete(engine, record);
  const expiresAt = await expireIfDue(engine, record);
  if (live.deletion && !wasDeleting) return undefined;

  const kind = kindOf(engine, record.ref);
  let next: Next | undefined;
  if (held) {
    next = (await whilePaused(engine, record)) ?? held;
    // A fleet has not read its members, so a change in one must wake it.
    delete live.quietUntil;
  } else if (kind.sort === "parent" && kind.role === "fleet") {
    next = await syncFleet(engine, kind, record, membersChanged, unfreeze?.at);
  } else if (live.deletion) {
    next = (await whilePaused(engine, record)) ?? (await whileFinalizing(engine, record));
  } else {
    const resolution = await resolve(engine, kind, record);
    next = resolution && (await afterResolving(engine, record, resolution, expiresAt));
  }
  const isWaiting = next !== undefined && !wasDeleting && live.wait !== undefined;
  return isWaiting && (await deleteIfLate(engine, record)) ? undefined : next;
}

async function afterResolving(
  engine: Engine,
  record: LiveRecord,
  resolution: Resolution<unknown>,
  expiresAt = Infinity,
): Promise<Next | undefined> {
  const paused = await whilePaused(engine, record);
  if (paused)
    return paused.state === "paused" && resolution.result === "resolved"
      ? withDueTasks(engine, record, paused)
      : paused;
  if (resolution.changes) {
    await storeBatch(engine, record, resolution.changes);
    return undefined;
  }

  scheduleParentTask(engine, record, resolution.taskDueAt);
  let next = whileApplying(engine, record, resolution);
  if (resolution.taskDueAt !== undefined && "until" in next) next = withParentTask(engine, record, next);
  if (record.live.pass?.end) await indexResources(engine.watchIndex, record);
  if (next.state === "deleted") return next;
  const lookAgainAt = resolution.result === "resolved" ? resolution.lookAgainAt : undefined;
  const latest = Math.min(lookAgainAt ?? Infinity, expiresAt);
  return next.state === "working"
    ? { ...next, goodUntil: Math.min(next.goodUntil ?? 0, latest) }
    : { ...next, until: Math.min(next.until, latest) };
}

/** The periodic tasks that are due, or else the requeue, cut short for when the next is. */
function withDueTasks(engine: Engine, record: LiveRecord, requeue: Requeue, occasion?: string): Next {
  if (engine.isDryRun) return requeue;
  scheduleTasks(engine, record, occasion);
  return (
    dueTasks(engine, record) ?? { ...requeue, until: Math.min(requeue.until, nextRoundAt(engine, record)) }
  );
}

function whileApplying(engine: Engine, record: LiveRecord, resolution: Resolution<unknown>): Next {
  const { live } = record;
  const now = engine.clock.now();

  if (resolution.result === "waiting") {
    const { wait } = resolution;
    if (live.wait?.message !== wait.message)
      addHistory(record, now, { action: "Waiting", message: wait.message });
    dropUnfinishedReports(live);
    Object.assign(live, { wait, pass: undefined, ready: false, observedGeneration: live.generation });
    return { state: "waiting", until: now + waitForOthersMs, reason: wait.message };
  }
  delete live.wait;

  if (resolution.result === "failed") {
    const pass = currentPass(live, resolution.failure, now);
    if (!pass.end) failPass(engine, record, pass, resolution.failure, resolution.service);
    return { state: "failed", until: now + idleMs, reason: pass.problem?.message };
  }

  if (live.hasDrifted) Object.assign(live, { hasDrifted: undefined, reruns: (live.reruns ?? 0) + 1 });
  const pass = currentPass(live, resolution.inputs, now);
  const next = pass.end ? undefined : continuePass(engine, record, pass);
  if (next) return withDueRuns(engine, record, next);
  const requeue = {
    state: live.ready ? "ready" : "failed",
    until: now + idleMs,
    reason: pass.problem?.message,
  } as const;
  return withDueTasks(engine, record, requeue, `after ${pass.id}`);
}

/** Undefined once the pass has ended. */
function continuePass(engine: Engine, record: LiveRecord, pass: Pass): Next | undefined {
  const earlierWrites = record.live.leases.filter((lease) => lease.pass !== pass.id);
  const next = waitForLeases(earlierWrites) ?? remainingWork(engine, record, pass);
  // A pass can be held up for days, and the periodic tasks must not stop for that long.
  if (next?.state === "waiting" && pass.problem?.retryAt !== undefined)
    return withDueTasks(engine, record, next, `during ${pass.id}`);
  if (next) return next;

  // Whoever waits for a refresh to end expects the periodic tasks that follow a pass to have been tried too.
  scheduleTasks(engine, record, `after ${pass.id}`);
  if (!engine.isDryRun && owesTasks(engine, record)) return dueTasks(engine, record);
  finishPass(engine, record, pass);
  return undefined;
}
