import type { VirtualMachine } from "@azure/arm-compute";
import pMap, { pMapSkip } from "p-map";
import {
  findResource,
  type Leftover,
  type ObjectContext,
  type UnrecordedMachine,
} from "../../engine/contract/index.js";
import type { Manifest } from "../../manifests/schema.js";
import type { AzureDependencies } from "../dependencies.js";
import { looksShortened } from "../machine/placement/names.js";
import { isKept } from "../orphans/evidence.js";
import { groupOf, type Listed } from "../orphans/search.js";
import { areTagsOf, clusterTagPrefix, ownerTagIn } from "../resources/owner-tags.js";
import { taggedTypeOf } from "../resources/registry.js";
import { parseId, type ArmModel, type ResourceType } from "../resources/resource-type.js";
import { virtualMachine } from "../resources/types/compute.js";
import { networkInterface, publicIPAddress } from "../resources/types/network.js";
import { installationOf, uidIn } from "../schema/tags.js";
import type { Snapshot } from "./snapshot.js";

const readsAtOnce = 32;

/** What bears this installation's tag and its own name, and is on no record. */
export async function unrecordedIn(
  snapshot: Snapshot,
  { leftovers }: AzureDependencies,
  installation: string,
  objects: AsyncIterable<ObjectContext<Manifest, unknown>>,
): Promise<Leftover[]> {
  const [uids, ids, groups] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for await (const { uid, resources } of objects) {
    uids.add(uid);
    for (const { id, made, madeWith = id } of resources) {
      const wasSent = findResource(resources, madeWith)?.newUntil !== undefined;
      if (made || wasSent) ids.add(id.toLowerCase());
      groups.add(groupOf(id));
    }
  }

  const judge = async (listed: Listed): Promise<Leftover | typeof pMapSkip> => {
    const { id, tags } = listed;
    const type = taggedTypeOf(id);
    const tagValue = ownerTagIn(tags) ?? "";
    const owner = uidIn(tagValue);
    if (!type || owner === undefined || installationOf(tagValue) !== installation) return pMapSkip;
    const isReplica = uids.has(owner) && !groups.has(groupOf(id));
    // With the tag of an object that is on no record, it was made again under a name that is.
    const isOnRecord = uids.has(owner) && ids.has(id.toLowerCase());
    if (isOnRecord || isKept({ id, tags }) || isReplica) return pMapSkip;

    const known = await leftovers.get(id);
    const hasChangedHands = known?.fingerprint !== undefined && known.owner !== owner;
    const isCandidate = known && !known.unrecorded ? hasChangedHands : areTagsOf(type, { id, tags });
    const actual = isCandidate || known?.unrecorded ? await snapshot.read(id) : undefined;
    if (!actual) return pMapSkip;
    const unrecorded = { machine: machineOf(type, listed, actual) };
    return { id, owner, made: true, fingerprint: type.fingerprint?.(actual), unrecorded };
  };
  return pMap(snapshot.listed, judge, { concurrency: readsAtOnce });
}

/** How the machine's name shows in those of the parts that are made up to its VM. */
const machineNames = new Map<ResourceType, RegExp>([
  [virtualMachine, /^(.+)$/],
  [networkInterface, /^(.+)-nic(?:-\d+)?$/],
  [publicIPAddress, /^pip-(.+)$/],
]);

function machineOf(
  type: ResourceType,
  { id, tags = {}, createdAt }: Listed,
  actual: ArmModel,
): UnrecordedMachine | undefined {
  const name = machineNames.get(type)?.exec(parseId(id).name)?.[1];
  const clusterTag = Object.keys(tags).find((tag) => tag.startsWith(clusterTagPrefix));
  if (name === undefined || clusterTag === undefined) return undefined;
  const vm = type === virtualMachine ? (actual as VirtualMachine) : undefined;
  const isShortened = vm?.storageProfile?.osDisk?.osType === "Windows" && looksShortened(name);
  return {
    name,
    clusterName: clusterTag.slice(clusterTagPrefix.length),
    createdAt: createdAt === undefined ? 0 : Date.parse(createdAt),
    hasVm: vm !== undefined,
    stem: isShortened ? name.slice(0, name.lastIndexOf("-")) : undefined,
    zone: vm?.zones?.[0],
  };
}
