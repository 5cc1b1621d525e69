import { subjectOf } from "../../api/objects.js";
import type { Stamp } from "../contract/command.js";
import { isBefore } from "../state/command-order.js";
import type { Engine } from "../state/engine.js";
import { isFleet, roleOf } from "../state/kinds.js";
import { ownersOf } from "../state/owner-references.js";
import type { LiveRecord, ObjectRecord } from "../state/record.js";
import { addHistory } from "../state/records.js";
import { startDeletion } from "./delete.js";
import { isStandalone, refusalToDelete } from "./protection.js";

/** Far longer than a loop takes to begin, and too short for anyone to have put a machine to use. */
const newMs = 120_000;

/**
 * A cluster's delete may have ended before an apply that was sent earlier is handled. In order, it would have taken
 * what that apply makes, which would otherwise wait to be built in the next cluster. Answers whether its delete has begun.
 */
export async function deleteIfLate(engine: Engine, record: LiveRecord): Promise<boolean> {
  const { ref, live } = record;
  const now = engine.clock.now();
  const isMachine = isStandalone(engine, record);
  if (live.steered || now > live.created.at + newMs) return false;
  if (!isMachine && !isFleet(engine, ref)) return false;

  for (const by of ownersOf(engine, record).filter((owner) => roleOf(engine, owner) === "cluster")) {
    const cluster = await engine.records.get(by);
    const stamp = isMachine ? cluster?.stamps.cascade : cluster?.stamps.delete;
    if (!cluster || !stamp || !hasOvertaken(stamp, cluster, record)) continue;
    const terms = { stamp, by, actor: cluster.deletedBy };
    if ((await refusalToDelete(engine, record, terms)) !== undefined) continue;

    startDeletion(record, terms, now);
    record.stamps.delete = stamp;
    const message = `Requested with ${subjectOf(by)}`;
    addHistory(record, now, { action: "DeleteRequested", actor: terms.actor, message });
    return true;
  }
  return false;
}

/** A delete that is still under way is passed on by the cluster itself, and one that found no cluster takes nothing. */
function hasOvertaken(stamp: Stamp, cluster: ObjectRecord, { stamps, live }: LiveRecord): boolean {
  const hasEnded = cluster.history.some(
    ({ action, at }) => action === "Deleted" && Date.parse(at) >= stamp.at,
  );
  const isGone = !cluster.live || isBefore(stamp, cluster.live.created.stamp);
  const isLate = stamps.apply !== undefined && isBefore(stamps.apply, stamp) && live.created.at >= stamp.at;
  return hasEnded && isGone && isLate;
}
