import { describeFreeze } from "../../api/freeze.js";
import { subjectOf } from "../../api/objects.js";
import type { Next, Requeue } from "../state/activities.js";
import type { Engine } from "../state/engine.js";
import { expiryOf, holdDeadline } from "../state/expiry.js";
import { viewOfFreeze, type Freeze, type Unfreeze } from "../state/freeze.js";
import { isLive, type LiveObject, type LiveRecord } from "../state/record.js";
import { notifyWatchers } from "../status/watchers.js";
import { idleMs, waitForOthersMs } from "./backoff.js";
import { whilePaused } from "./pause.js";

/**
 * All that a loop does while the app is frozen: it takes note of a pause or of its end. It then sleeps, and stays due,
 * which is how an unfreeze and the sweep know to wake it.
 */
export async function whileFrozen(engine: Engine, record: LiveRecord, freeze: Freeze): Promise<Next> {
  const { live } = record;
  const now = engine.clock.now();
  live.leases = live.leases.filter(({ until }) => until > now);
  live.dueAt = Math.min(live.dueAt, now);
  holdDeadline(live);
  // A fleet does not read its members now, and a cloud that was busy will be given its time afresh.
  delete live.quietUntil;
  delete live.pass?.patientUntil;
  delete live.upkeep?.round?.patientUntil;

  const cause = live.pause?.cause;
  const pausing = await whilePaused(engine, record);
  if (live.pause?.cause !== cause) notifyWatchers(engine, record);
  if (pausing && pausing.state !== "paused") return pausing;
  return { state: "paused", until: now + idleMs, reason: describeFreeze(viewOfFreeze(freeze)) };
}

/** How long after an unfreeze a member looks up to its fleets first. Far longer than a fleet takes to sync. */
const fleetsFirstMs = 10 * 60 * 1000;

/**
 * A user may have mended a fleet during the freeze, as by taking a `ttl` off its template, or deleted it. Its members must hear of
 * that before they act on what they had. Undefined if the object is free to go on.
 */
export async function waitForFleets(
  engine: Engine,
  record: LiveRecord,
  unfreeze: Unfreeze | undefined,
): Promise<Requeue | undefined> {
  const now = engine.clock.now();
  if (!unfreeze || !record.live.steered) return undefined;
  // A large fleet takes longer to reach all its members, and a lifetime that has ended cannot be taken back.
  const time = Math.min(now, expiryOf(engine, record)?.at ?? Infinity);
  const end = (unfreeze.wokenAt ?? now) + fleetsFirstMs;
  if (time >= end) return undefined;
  const fleet = await fleetBehind(engine, record);
  // A fleet may be in no hurry to delete a member, as while it drains another.
  if (!fleet || (now >= end && isLeaving(fleet.live))) return undefined;
  const until = (record.live.dueAt =
    now + Math.min(Math.max((now - unfreeze.at) / 2, 1000), waitForOthersMs));
  return { state: "waiting", until, reason: `Waiting for ${subjectOf(fleet.ref)} to pass on a command` };
}

/** A fleet above the object that has yet to pass on an edit, a delete or a release. Each is read after the one above it, which may edit it. */
async function fleetBehind(engine: Engine, { live }: LiveRecord): Promise<LiveRecord | undefined> {
  if (!live.steered) return undefined;
  const { by, uid } = live.steered;
  let fleet = await engine.records.get(by);
  if (isLive(fleet, uid) && fleet.live.steered) {
    const above = await fleetBehind(engine, fleet);
    if (above) return above;
    fleet = await engine.records.get(by);
  }
  if (!isLive(fleet, uid)) return undefined;
  if (isLeaving(fleet.live)) return isLeaving(live) ? undefined : fleet;
  return fleet.live.isUpdating || fleet.live.observedGeneration < fleet.live.generation ? fleet : undefined;
}

function isLeaving({ deletion, release }: LiveObject): boolean {
  return (deletion ?? release) !== undefined;
}
