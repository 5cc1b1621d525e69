import {
  done,
  isUnfinished,
  type Outcome,
  type OwnedResource,
  type Tags,
} from "../../../engine/contract/index.js";
import { attempt } from "../../arm/attempt.js";
import { ownershipOf } from "../../resources/ownership.js";
import { typeOf } from "../../resources/registry.js";
import { each } from "../../resources/resource-service.js";
import { describe, parseId } from "../../resources/resource-type.js";
import { waitIfStale } from "../../resources/stale-reads.js";
import { mergeTags, ownTags, syncTags, wereSeen } from "../../resources/tags.js";
import { read, targetIn } from "../../resources/target.js";
import { availabilitySet, disk } from "../../resources/types/compute.js";
import { publicIPAddress } from "../../resources/types/network.js";
import { adoptsAsIs } from "../adoption.js";
import type { MachineFacts, MachineScope } from "../scope.js";
import type { MachineService, MachineStep } from "../define-service.js";

/** By which Kubernetes' cloud provider knows its cluster's resources. */
export function cloudProviderTag({ clusterName }: MachineFacts): Tags {
  return { [`kubernetes.io_cluster_${clusterName}`]: "owned" };
}

function additionalTags({ state, spec }: MachineFacts): Tags {
  return mergeTags(state.clusterTags, spec.additionalTags);
}

/** The tags of one of the machine's resources: the cluster's, then the machine's, then Millwright's own. */
export function tagsOf(machine: MachineFacts, id: string): Tags {
  const { owner, clusterName, vmId, role } = machine;
  // Azure copies the VM's tags to its disks, and any difference would cost a write for each.
  if (typeOf(id) === disk) return tagsOf(machine, vmId);
  // What someone else has set up may have a `Name` tag of theirs.
  const name = adoptsAsIs(machine) ? undefined : parseId(id).name;
  return mergeTags(
    additionalTags(machine),
    typeOf(id) === publicIPAddress ? undefined : cloudProviderTag(machine),
    ownTags(owner, clusterName, { name, role: id === vmId ? role : undefined }),
  );
}

/** Keeps the tags of the machine's resources in step with the manifests, and leaves other people's tags alone. */
export const tags: MachineService = {
  name: "tags",
  condition: "TagsReady",

  async reconcile(machine, step) {
    const all = taggedIn(step.resources);
    const seen = all.filter((id) => wereSeen(tagsOf(machine, id), step.find(id), step.pass));
    const unseen = all.filter((id) => !seen.includes(id));
    const outcome = await each(unseen, false, (id) => tag(machine, step, id));
    if (isUnfinished(outcome)) return outcome;
    await step.update((inventory) => {
      for (const id of seen) inventory.resource(id).tagsSettled = true;
      inventory.state.lastAppliedTags = mergeTags(additionalTags(machine), cloudProviderTag(machine));
    });
    return done;
  },
};

/** A shared availability set carries only the cluster's tags, which its own service sees to. */
function taggedIn(resources: readonly OwnedResource[]): string[] {
  return resources
    .filter(
      ({ id, made, unwanted }) => made && !unwanted && typeOf(id).takesTags && typeOf(id) !== availabilitySet,
    )
    .map(({ id }) => id);
}

function tag(machine: MachineScope, step: MachineStep, id: string): Promise<Outcome> {
  const target = targetIn(machine, step, typeOf(id), id);
  return attempt(`${step.dryRun ? "read" : "tag"} ${describe(target.type, id)}`, id, async () => {
    const actual = await read(target);
    if (!actual) return waitIfStale(target, actual) ?? done;
    if ((await ownershipOf(target, actual, step.find(id))) !== "ours") return done;
    return syncTags(target, actual, tagsOf(machine, id), machine.state.mayHaveTags);
  });
}
