import type { Disk } from "@azure/arm-compute";
import type { NetworkInterface } from "@azure/arm-network";
import { findResource, type ObjectContext, type ObjectLister } from "../../engine/contract/index.js";
import type { AzureDependencies } from "../dependencies.js";
import { isUnrecorded } from "../resources/adopt.js";
import { isSame } from "../resources/compare.js";
import { ownerTagIn, otherInstallationOf } from "../resources/owner-tags.js";
import type { ArmModel } from "../resources/resource-type.js";
import { typeOf } from "../resources/registry.js";
import { availabilitySet } from "../resources/types/compute.js";
import { optionsOf } from "./options.js";
import type { AzureMachine } from "./schema/index.js";
import { namesExistingVm } from "./schema/named-parts.js";
import { vmIdOf, type MachineFacts } from "./scope.js";
import type { MachineState } from "./state.js";

/** Whether the VM was set up by someone else, and is taken as it is: nothing is added to it for the sake of the cluster. */
export function adoptsAsIs({ options, state }: Pick<MachineFacts, "options" | "state">): boolean {
  return namesExistingVm(options.parts) && (options.adopts || state.found !== undefined);
}

/** The VM, other than this one, to which a disk or a NIC is attached. */
export function otherVmOf(actual: ArmModel, vmId: string): string | undefined {
  const { managedBy, managedByExtended = [], virtualMachine } = actual as Disk & NetworkInterface;
  const holders = [virtualMachine?.id, managedBy, ...managedByExtended];
  return holders.find((holder) => holder && !isSame(holder, vmId));
}

/** Other VMs may come to use such a disk, so no machine owns one. */
export function isShared(actual: ArmModel): boolean {
  return ((actual as Disk).maxShares ?? 1) > 1;
}

/** Whether the machine may take this resource over: because it is told to, or as what it made after a backup. */
export async function mayAdopt(
  { objects, leftovers }: AzureDependencies,
  machine: ObjectContext<AzureMachine, MachineState>,
  id: string,
  actual: ArmModel,
): Promise<boolean> {
  const { manifest, state, isRecovering } = machine;
  // Every member has its set on record, and the first to come to it gives it their cluster's tag.
  if (typeOf(id) === availabilitySet && (await isUnrecorded(leftovers, id, actual))) return true;
  const madeIt = async (): Promise<boolean> =>
    typeOf(id).takesTags
      ? isUnrecorded(leftovers, id, actual)
      : isRecovering || (await leftovers.get(vmIdOf(state.placement)))?.unrecorded !== undefined;
  return (optionsOf(manifest).adopts || (await madeIt())) && isFreeToAdopt(objects, machine, id, actual);
}

/** Whether a machine that adopts may take this resource. Two objects that took one from each other would never stop. */
async function isFreeToAdopt(
  objects: ObjectLister,
  { uid, resources, state }: Pick<ObjectContext<AzureMachine, MachineState>, "uid" | "resources" | "state">,
  id: string,
  actual: ArmModel,
): Promise<boolean> {
  const vmId = vmIdOf(state.placement);
  if (!isSame(id, vmId) && otherVmOf(actual, vmId) !== undefined) return false;
  const isAnother = (owner: string): boolean => owner !== uid;
  if ((await objects.indexedOwnersOf(id)).some(isAnother)) return false;
  // If it had been settled, another installation has taken it from this machine.
  if (otherInstallationOf(typeOf(id), actual, state.placement.owner) !== undefined)
    return findResource(resources, id)?.settledIn === undefined;
  // The index lacks what an object has made until its first pass has ended.
  return ownerTagIn(actual.tags) === undefined || !(await objects.scanOwnersOf(id)).some(isAnother);
}
