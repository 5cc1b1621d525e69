import { updateAtScope } from "@azure/arm-resources/api/tagsOperations";
import type { Outcome } from "../../engine/kind.js";
import { submit } from "../arm/operations.js";
import { ownerTag } from "../schema/tags.js";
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
export async function keepTagsInStep(
  { arm, ledger, type, id }: Target,
  actual: ArmModel,
  wanted: Tags,
): Promise<Outcome> {
  const lastApplied = ledger.find(id)?.tags ?? {};
  const { set, remove } = tagChanges(wanted, actual.tags, lastApplied);

  for (const [operation, tags] of [["Merge", set] as const, ["Delete", remove] as const]) {
    const names = Object.keys(tags);
    if (names.length === 0) continue;
    const running = await ledger.write({
      // Both sets, so that an edit that overtakes this one still knows all that may have been applied.
      intent: (entries) => (entries.resource(id).tags = mergeTags(lastApplied, wanted)),
      call: () =>
        submit("update", (options) =>
          updateAtScope(arm.resources, id, { operation, properties: { tags } }, options),
        ),
      result(entries) {
        const message = `${operation === "Merge" ? "Set" : "Removed"} tags of ${describe(type, id)}: ${names.join(", ")}`;
        entries.addHistory({ action: "Tagged", resource: id, message });
      },
      isOver,
    });
    if (running)
      return { state: "waiting", reason: `Tagging ${describe(type, id)}`, seconds: running.seconds };
  }

  await ledger.update((entries) => (entries.resource(id).tags = wanted));
  return { state: "done" };
}
