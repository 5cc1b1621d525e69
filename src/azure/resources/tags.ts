import { isDeepStrictEqual } from "node:util";
import type { ResourceChange } from "../../api/plan.js";
import {
  done,
  tagChanges,
  type Inventory,
  type Outcome,
  type OwnedResource,
  type Tags,
} from "../../engine/contract/index.js";
import type { Arm } from "../arm/arm.js";
import { submit, type Running } from "../arm/operations.js";
import { sdk } from "../arm/sdk.js";
import { ownerTag } from "../schema/tags.js";
import { clusterTagPrefix, findTag, isOwnTagName, roleTag } from "./owner-tags.js";
import { describe, type ArmModel } from "./resource-type.js";
import { expecting, waitIfStale } from "./stale-reads.js";
import type { Target } from "./target.js";

const { updateAtScope } = sdk.tagsOperations;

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
    [clusterTagPrefix + clusterName]: "owned",
    ...(role && { [roleTag]: role }),
    ...(name && { Name: name }),
  };
}

/** Whether the resource has had just these tags applied in full. Any write of them since is then a repair. */
function wereInSync(wanted: Tags, entry: OwnedResource | undefined): boolean {
  return entry?.tagsSettled === true && isDeepStrictEqual(entry.tags, wanted);
}

/** Saves a second read in this pass, if the tags that were last applied are still those that are wanted. */
export function noteTagsSeen(entry: OwnedResource, actual: ArmModel, pass: number): void {
  const isWhole =
    entry.tags &&
    Object.keys(tagChanges({ wanted: entry.tags, actual: actual.tags }, findTag).set).length === 0;
  entry.tagsSeenIn = isWhole ? pass : undefined;
}

export function wereSeen(wanted: Tags, entry: OwnedResource | undefined, pass: number): boolean {
  return entry?.tagsSeenIn === pass && isDeepStrictEqual(entry.tags, wanted);
}

/** Goes through the tags API, because a write to the resource itself would replace everyone else's tags too. */
export async function syncTags(
  target: Target,
  actual: ArmModel,
  wanted: Tags,
  mayBeApplied?: Tags,
): Promise<Outcome> {
  const { step, id } = target;
  const entry = step.find(id);
  const lastApplied = mergeTags(mayBeApplied, entry?.tags);
  const { set, remove } = tagChanges({ wanted, actual: actual.tags, lastApplied }, findTag);
  // Once in a pass: a policy that rewrites a tag as it is set must not start an endless run of writes.
  const wereSet = entry?.tagsSetIn === step.pass;
  const hasAdditions = !wereSet && Object.keys(set).length > 0;
  const hasRemovals = Object.keys(remove).length > 0;

  const stale = wereSet || !(hasAdditions || hasRemovals) ? waitIfStale(target, actual) : undefined;
  if (stale) return stale;
  if (hasAdditions || hasRemovals) {
    const change: TagsChange = hasAdditions
      ? { operation: "Merge", tags: set }
      : { operation: "Delete", tags: remove };
    const seconds = (await applyTagsChange(target, actual, wanted, change))?.seconds;
    // Each write has a read of its own, by which a later read that lags behind it can be told.
    if (seconds !== undefined || (hasAdditions && hasRemovals))
      return { state: "waiting", reason: `Tagging ${describe(target.type, id)}`, seconds: seconds ?? 0 };
  }
  await step.update((inventory) =>
    Object.assign(inventory.resource(id), { tags: wanted, tagsSettled: true }),
  );
  return done;
}

export interface TagsChange {
  operation: "Merge" | "Delete";
  tags: Tags;
}

function applyTagsChange(
  target: Target,
  actual: ArmModel,
  wanted: Tags,
  change: TagsChange,
): Promise<Running | undefined> {
  const { step, type, id } = target;
  const verb = change.operation === "Merge" ? "Set" : "Removed";
  const message = `${verb} tags of ${describe(type, id)}: ${Object.keys(change.tags).join(", ")}`;
  const isRepair = wereInSync(wanted, step.find(id));
  const fields = Object.entries(change.tags).map(([name, value]) => ({
    path: isOwnTagName(name) ? `tags.${name}` : `spec.additionalTags.${name}`,
    property: `tags.${name}`,
    from: findTag(actual.tags, name)?.[1],
    to: change.operation === "Merge" ? value : undefined,
  }));
  return changeTags(target, actual, change, {
    change: { resource: id, action: "update", fields, drift: isRepair || undefined },
    intent(inventory) {
      // Both sets, so that an edit that overtakes this one still knows all that may have been applied.
      const entry = inventory.resource(id);
      Object.assign(entry, { tags: mergeTags(entry.tags, wanted), tagsSettled: isRepair || undefined });
      delete entry.tagsSeenIn;
    },
    result(inventory) {
      if (isRepair) inventory.addRepair(id, message);
      else inventory.addHistory({ action: "Tagged", resource: id, message });
      if (change.operation === "Merge") inventory.resource(id).tagsSetIn = step.pass;
    },
  });
}

/** Sets these tags and leaves the rest. The resource goes on record first. */
export async function setTags(
  target: Target,
  actual: ArmModel,
  tags: Tags,
  parts: Parts = {},
): Promise<void> {
  await changeTags(target, actual, { operation: "Merge", tags }, parts);
}

interface Parts {
  change?: ResourceChange;
  intent?: (inventory: Inventory<unknown>) => void;
  result?: (inventory: Inventory<unknown>) => void;
}

export function changeTags(
  target: Target,
  actual: ArmModel,
  { operation, tags }: TagsChange,
  { change, intent, result }: Parts = {},
): Promise<Running | undefined> {
  const { arm, step, id } = target;
  const others = Object.fromEntries(
    Object.entries(actual.tags ?? {}).filter(([name]) => !findTag(tags, name)),
  );
  return step.write({
    change,
    expected: { ...actual, tags: operation === "Merge" ? { ...others, ...tags } : others },
    ...expecting(target, actual, (inventory) => {
      inventory.resource(id);
      intent?.(inventory);
    }),
    call: () => sendTags(arm, id, { operation, tags }),
    result,
  });
}

export function sendTags(
  arm: Arm,
  id: string,
  { operation, tags }: TagsChange,
): Promise<Running | undefined> {
  return submit("update", (options) =>
    updateAtScope(arm.resources, id, { operation, properties: { tags } }, options),
  );
}
