import { updateAtScope } from "@azure/arm-resources/api/tagsOperations";
import type { Outcome } from "../../engine/kind.js";
import { submit, type Running } from "../arm/operations.js";
import { ownerTag } from "../schema/tags.js";
import { expecting, waitIfStale } from "./lag.js";
import { findTag } from "./ownership.js";
import { describe, type ArmModel, type Tags } from "./resource-type.js";
import { isOver, type Target } from "./target.js";

/** Later sets win, even over a name in another letter case. */
export function mergeTags(...sets: (Tags | undefined)[]): Tags {
  const entries = sets.flatMap((tags) => Object.entries(tags ?? {}));
  return Object.fromEntries(new Map(entries.map((entry) => [entry[0].toLowerCase(), entry])).values());
}

/** Millwright's own tag, and those by which Cluster API's tools know a cluster's resources. */
export function ownTags(
  owner: string,
  clusterName: string,
  { name, role }: { name?: string; role?: string },
): Tags {
  return {
    [ownerTag]: owner,
    [`sigs.k8s.io_cluster-api-provider-azure_cluster_${clusterName}`]: "owned",
    ...(role && { "sigs.k8s.io_cluster-api-provider-azure_role": role }),
    ...(name && { Name: name }),
  };
}

/** What to set and what to remove. A tag that Millwright did not apply is never removed. */
function tagChanges(wanted: Tags, actual: Tags | undefined, lastApplied: Tags): { set: Tags; remove: Tags } {
  const dropped = Object.keys(lastApplied).filter((name) => !findTag(wanted, name));
  return {
    set: Object.fromEntries(
      Object.entries(wanted).filter(([name, value]) => findTag(actual, name)?.[1] !== value),
    ),
    remove: Object.fromEntries(
      dropped.map((name) => findTag(actual, name)).filter((tag) => tag !== undefined),
    ),
  };
}

/** Goes through the tags API, because a write to the resource itself would replace everyone else's tags too. */
export async function keepTagsInStep(target: Target, actual: ArmModel, wanted: Tags): Promise<Outcome> {
  const { ledger, id } = target;
  const { set, remove } = tagChanges(wanted, actual.tags, ledger.find(id)?.tags ?? {});
  const [hasAdditions, hasRemovals] = [set, remove].map((tags) => Object.keys(tags).length > 0);

  if (!hasAdditions && !hasRemovals) {
    const stale = waitIfStale(target, actual);
    if (stale) return stale;
  } else {
    const change: TagsChange = hasAdditions
      ? { operation: "Merge", tags: set }
      : { operation: "Delete", tags: remove };
    const seconds = (await writeTags(target, actual, wanted, change))?.seconds;
    // Each write has a read of its own, by which a later read that lags behind it can be told.
    if (seconds !== undefined || (hasAdditions && hasRemovals))
      return { state: "waiting", reason: `Tagging ${describe(target.type, id)}`, seconds: seconds ?? 0 };
  }
  await ledger.update((entries) => (entries.resource(id).tags = wanted));
  return { state: "done" };
}

interface TagsChange {
  operation: "Merge" | "Delete";
  tags: Tags;
}

function writeTags(
  target: Target,
  actual: ArmModel,
  wanted: Tags,
  { operation, tags }: TagsChange,
): Promise<Running | undefined> {
  const { arm, ledger, type, id } = target;
  const verb = operation === "Merge" ? "Set" : "Removed";
  const message = `${verb} tags of ${describe(type, id)}: ${Object.keys(tags).join(", ")}`;
  return ledger.write({
    ...expecting(target, actual, (entries) => {
      // Both sets, so that an edit that overtakes this one still knows all that may have been applied.
      const entry = entries.resource(id);
      entry.tags = mergeTags(entry.tags, wanted);
    }),
    call: () =>
      submit("update", (options) =>
        updateAtScope(arm.resources, id, { operation, properties: { tags } }, options),
      ),
    result: (entries) => entries.addHistory({ action: "Tagged", resource: id, message }),
    isOver,
  });
}
