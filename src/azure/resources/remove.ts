import type { VirtualMachine } from "@azure/arm-compute";
import { done, slowly, type Fate, type Outcome } from "../../engine/contract/index.js";
import { ArmError, unlessNotFound } from "../arm/arm-error.js";
import { defaultPollSeconds, submit } from "../arm/operations.js";
import { uidIn } from "../schema/tags.js";
import { isSame } from "./compare.js";
import { transitionalStateOf, waitOutState } from "./deadlines.js";
import { follow } from "./follow.js";
import { withListPolling } from "./list-polling.js";
import { ownerTagIn } from "./owner-tags.js";
import { disputed, markMade, ownershipOf } from "./ownership.js";
import { typeOf } from "./registry.js";
import { describe, parentId, parseId, type ArmModel, type Cascade } from "./resource-type.js";
import { expecting, waitForReads, waitIfNew, waitIfStale } from "./stale-reads.js";
import { noteStarted, read, targetIn, underWay, type Target } from "./target.js";
import { disksOf } from "./types/cascading-delete.js";

/** Why one of our own resources should stay for good. */
export interface KeepReason {
  reason: string;
  /** It may be something that Millwright has deleted, and that reads still show. */
  mayBeGone: boolean;
  /** What is done in place of leaving it as an orphan. */
  instead?: (target: Target) => Promise<Outcome>;
}

const cascadeDisabled = "Unbound";

/** Takes one resource a step nearer to gone. `done` means that nothing of ours is left at its ID. */
export async function remove(
  target: Target,
  reasonToKeep?: (actual: ArmModel) => Promise<KeepReason | undefined>,
): Promise<Outcome> {
  const { step, type, id } = target;
  const { operation } = step.find(id) ?? {};
  let wasCascadeDisabled = false;
  if (operation && (operation.action === "delete" || operation.note?.action === cascadeDisabled)) {
    const progress = await follow(target, operation);
    if (progress.state === "running") return underWay(target, operation.action, progress.seconds);
    if (
      progress.state === "failed" &&
      !(operation.action === "delete" && (await giveUpForce(target, progress.error)))
    )
      throw progress.error;
    if (progress.state === "succeeded" && operation.action === "delete") return done;
    wasCascadeDisabled = progress.state === "succeeded";
  }

  if (step.find(id)?.made) target.arm.requireRoom("DELETE", id);
  const actual = await read(target);
  if (!actual && operation?.action === "create") return confirmAbsence(target);
  if (!actual) return waitIfStale(target, actual) ?? noteAbsence(target);
  const entry = step.find(id);
  const ownership = await ownershipOf(target, actual, entry);
  if (ownership === "disputed") return waitIfNew(target) ?? disputed(type, id, actual);
  if (ownership === "theirs") return waitIfNew(target) ?? leaveForeign(target);
  const ofParent = await checkParent(target);
  if (ofParent) return ofParent;

  if (!entry?.made) await step.update((inventory) => markMade(inventory, id));
  if (transitionalStateOf(target, actual) === "Deleting") return waitOutState(target, "Deleting");
  const keep = await reasonToKeep?.(actual);
  if (!keep) {
    // A plan shows only the delete.
    const cascade = step.dryRun ? undefined : type.cascade?.(target.arm, parseId(id), actual);
    if (!cascade) return mayForce(target, actual) ? forceDelete(target) : startDelete(target);
    return (
      waitIfStale(target, actual) ??
      (wasCascadeDisabled ? stillCascades(target, cascade) : disableCascade(target, actual, cascade))
    );
  }
  const taggedFor = uidIn(ownerTagIn(actual.tags) ?? "");
  const isInDoubt = keep.mayBeGone && (await step.isInDoubt(id));
  return isInDoubt
    ? waitForReads(target)
    : (keep.instead?.(target) ?? leave(target, keep.reason, { taggedFor }));
}

/** A later step reads the resource again, and deletes it. */
async function disableCascade(target: Target, actual: ArmModel, cascade: Cascade): Promise<Outcome> {
  const { step, type, id } = target;
  const note = {
    action: cascadeDisabled,
    message: `Set ${cascade.names.join(", ")} to outlast ${describe(type, id)}`,
  };
  const running = await step.write({
    ...expecting(target, actual, () => undefined),
    call: () => cascade.disable(),
    result: (inventory, running) => noteStarted(inventory, target, "update", running, note),
  });
  return underWay(target, "update", running?.seconds ?? defaultPollSeconds);
}

function stillCascades({ type, id }: Target, { names }: Cascade): Outcome {
  const message = `a delete of ${describe(type, id)} would take ${names.join(", ")} with it`;
  const advice =
    "Something, such as a policy, sets deleteOption back to Delete. Detach them, or exempt them from it.";
  return { state: "failed", problem: { code: "InUse", message, advice, resource: id }, retry: slowly };
}

/** Microsoft warns against force where a disk is to be used again, so each must have been made with the VM and go with it. */
function mayForce({ step, type, id, retained = [] }: Target, actual: ArmModel): boolean {
  if (!type.forceDelete || step.find(id)?.refusesForce) return false;
  return disksOf(actual as VirtualMachine).every(({ createOption, managedDisk }) => {
    const entry = step.find(managedDisk?.id ?? "");
    const isGoing = entry?.unwanted && !retained.some((other) => isSame(other, entry.id));
    return isGoing && entry.madeWith === id && !isSame(createOption, "Attach");
  });
}

async function forceDelete(target: Target): Promise<Outcome> {
  try {
    return await startDelete(target, true);
  } catch (error) {
    if (!(await giveUpForce(target, error))) throw error;
    return startDelete(target);
  }
}

/** Answers whether a plain delete is worth a try, as it is for a VM under maintenance control. That is so only once. */
async function giveUpForce({ step, type, id }: Target, error: unknown): Promise<boolean> {
  if (!(error instanceof ArmError) || !type.forceDelete || step.find(id)?.refusesForce) return false;
  // Compute's rate limit has that code too.
  const isRefusal = error.codes.includes("OperationNotAllowed")
    ? error.status !== 429
    : /force ?delet/i.test(error.message);
  if (isRefusal) await step.update((inventory) => (inventory.resource(id).refusesForce = true));
  return isRefusal;
}

/** The reply to its delete may have been lost, and the next read may come from a replica that still has it. */
async function noteAbsence({ step, id }: Target): Promise<Outcome> {
  if (step.find(id)?.made) await step.update((inventory) => inventory.noteDeleted(id));
  return done;
}

/** A child has no owner tag, so it is someone else's if they have replaced its parent. */
async function checkParent(target: Target): Promise<Outcome | undefined> {
  const { step } = target;
  const entry = step.find(parentId(target.id));
  if (!entry) return undefined;
  const parent = targetIn(target, step, typeOf(entry.id), entry.id);
  const actual = await read(parent);
  if (!actual) return undefined;
  const ownership = await ownershipOf(parent, actual, entry);
  if (ownership === "ours") return undefined;
  return ownership === "theirs" ? leaveForeign(target) : disputed(parent.type, parent.id, actual);
}

/** A read can lag behind a create, so while one is running a 404 proves nothing. */
async function confirmAbsence(target: Target): Promise<Outcome> {
  const operation = target.step.find(target.id)?.operation;
  const progress = operation && (await follow(target, operation));
  return underWay(target, "delete", progress?.state === "running" ? progress.seconds : defaultPollSeconds);
}

export async function startDelete(target: Target, isForced = false): Promise<Outcome> {
  const { arm, step, type, id } = target;
  const method = isForced && type.forceDelete ? type.forceDelete.bind(type) : type.delete.bind(type);
  const running = await step.write({
    change: { resource: id, action: "delete", fields: [] },
    // From now on its absence is no surprise.
    intent: (inventory) => delete inventory.resource(id).replaced,
    call: withListPolling(target, "delete", () =>
      unlessNotFound(submit("delete", (options) => method(arm, parseId(id), options))),
    ),
    // Whatever operation was running is of no more interest.
    result: (inventory, running) => noteStarted(inventory, target, "delete", running),
  });
  return running ? underWay(target, "delete", running.seconds) : done;
}

export function leaveForeign(target: Target): Promise<Outcome> {
  return leave(target, "it is not ours", { isForeign: true });
}

async function leave({ step, type, id }: Target, reason: string, fate: Fate): Promise<Outcome> {
  if (type.takesTags) await step.addLeftover(id, fate);
  const message = `Left ${describe(type, id)} in place: ${reason}`;
  await step.update((inventory) => inventory.addHistory({ action: "Left", resource: id, message }));
  return done;
}
