import type { VirtualMachine } from "@azure/arm-compute";
import {
  findResource,
  type Finding,
  type ObjectContext,
  type OneTimeCommands,
  type OwnedResource,
} from "../../engine/contract/index.js";
import { sizeOf } from "../machine/capacity/choice.js";
import { awaitsRebuild, isPending, latestCommands } from "../machine/commands/progress.js";
import type { Command } from "../machine/commands/state.js";
import { declaredDisks, retainedIn } from "../machine/disks/declared-disks.js";
import type { AzureMachine } from "../machine/schema/index.js";
import { machineFacts, type MachineFacts } from "../machine/scope.js";
import { disks } from "../machine/services/disks.js";
import { powerStateOf } from "../machine/services/power.js";
import { virtualMachines } from "../machine/services/virtual-machines.js";
import type { MachineState } from "../machine/state.js";
import { isSame } from "../resources/compare.js";
import { ownerTagIn } from "../resources/owner-tags.js";
import { isReplacement } from "../resources/ownership.js";
import { typeOf } from "../resources/registry.js";
import { describe, parentId } from "../resources/resource-type.js";
import { disksOf } from "../resources/types/cascading-delete.js";
import { availabilitySet, disk, virtualMachine } from "../resources/types/compute.js";
import { inboundNatRule, networkInterface, virtualNetwork } from "../resources/types/network.js";
import { resourceGroup } from "../resources/types/management.js";
import { installationOf } from "../schema/tags.js";
import type { Snapshot } from "./snapshot.js";

export type MachineObject = ObjectContext<AzureMachine, MachineState> & { commands?: OneTimeCommands };

type Cause = "deleted" | "released" | "replaced";

const evidence: Record<Cause, string> = {
  deleted: "is gone",
  released: "no longer has this object's tag",
  replaced: "is not the one on record",
};

function conflictOver(id: string, cause: Cause): Finding["conflict"] {
  return { cause, evidence: `Its ${describe(typeOf(id), id)} ${evidence[cause]}` };
}

/** What has become of a resource that was made. Unless `isExact`, a listing with the right tag is believed. */
async function fateOf(
  snapshot: Snapshot,
  owner: string,
  entry: OwnedResource,
  isExact: boolean,
): Promise<Cause | undefined> {
  const { id, made } = entry;
  const type = typeOf(id);
  if (!made || !type.takesTags || type === availabilitySet) return undefined;
  if (!isExact && ownerTagIn(snapshot.find(id)?.tags) === owner) return undefined;
  const actual = await snapshot.read(id);
  if (!actual) return "deleted";
  const tagValue = ownerTagIn(actual.tags) ?? "";
  if (installationOf(tagValue) !== installationOf(owner)) return "released";
  return tagValue !== owner || isReplacement(type, actual, entry) ? "replaced" : undefined;
}

export async function inspectCluster(
  snapshot: Snapshot,
  owner: string,
  resources: readonly OwnedResource[],
): Promise<Finding> {
  for (const entry of resources.filter(({ id }) => [resourceGroup, virtualNetwork].includes(typeOf(id)))) {
    const fate = await fateOf(snapshot, owner, entry, false);
    if (fate)
      return { conflict: conflictOver(entry.id, fate), resources: fate === "replaced" ? [] : undefined };
  }
  return {};
}

export async function inspectMachine(
  snapshot: Snapshot,
  { manifest, state: stored, resources, commands }: MachineObject,
  restoredAt: number,
): Promise<Finding> {
  const machine = machineFacts(manifest, stored);
  const state = { ...stored, ...latestCommands(stored, commands) };
  const wasPending = (command: Command | undefined): command is Command =>
    command !== undefined && isPending(command) && command.at <= restoredAt;

  const wasRebuilding = wasPending(state.rebuild) || state.isClearing === true;
  const found = await compare(snapshot, machine, resources, wasRebuilding);
  const changes: Partial<MachineState> = {};
  const notes: string[] = [];
  const end = (name: "restart" | "rebuild", result: NonNullable<Command["result"]>): void => {
    changes[name] = { at: state[name]?.at ?? 0, result };
    notes.push(result.message);
  };

  // One that had been sent is traced like any call whose answer was lost.
  if (wasPending(state.restart) && state.restart.sentAt === undefined) {
    const message =
      "The restart was waiting in the backup, and may have been made since. It is not made again";
    end("restart", { state: "failed", message });
  }
  if (found.hasVm && (await isOffForEdit(snapshot, machine))) {
    const { pendingEdit, vm } = stored;
    changes.pendingEdit = pendingEdit && { ...pendingEdit, downtime: { wasRunning: true, vmSize: vm?.size } };
    changes.vm = vm && { ...vm, isParked: true };
    notes.push(`VM ${machine.vmName} was deallocated with an edit waiting, and is started once that is made`);
  }
  if (found.conflict?.cause === "replaced") {
    // It goes on as a machine whose VM has been made, and has yet to be seen.
    const unseen = { vm: undefined, loss: undefined, replacement: undefined, isClearing: undefined };
    Object.assign(
      changes,
      unseen,
      state.replacement && { launch: state.replacement.launch, rebuiltAt: state.replacement.at },
    );
    if (wasPending(state.rebuild) && awaitsRebuild(state))
      end("rebuild", { state: "done", message: "The rebuild was made after the backup" });
  }
  return Object.keys(changes).length > 0 ? { ...found, state: { ...stored, ...changes }, notes } : found;
}

/** The edit that was waiting in the backup may have deallocated the VM since, and would take it to have been off. */
async function isOffForEdit(snapshot: Snapshot, { vmId, state }: MachineFacts): Promise<boolean> {
  if (!state.pendingEdit || state.pendingEdit.downtime || state.vm?.powerState !== "running") return false;
  const vm = (await snapshot.read(vmId)) as VirtualMachine | undefined;
  return vm !== undefined && powerStateOf(vm) === "deallocated";
}

async function compare(
  snapshot: Snapshot,
  machine: MachineFacts,
  resources: readonly OwnedResource[],
  wasRebuilding: boolean,
): Promise<Finding> {
  const { owner, vmId, state } = machine;
  const vm = (await snapshot.read(vmId)) as VirtualMachine | undefined;
  const vmEntry = findResource(resources, vmId);
  // Until there is a VM, its NIC tells.
  const witness = vmEntry?.made ? vmEntry : resources.findLast(({ id, made }) => made && isNetworking(id));
  const hasNewVm = state.isClearing && vm && !vmEntry?.made;
  const fate = hasNewVm
    ? "replaced"
    : witness && (await fateOf(snapshot, owner, witness, witness === vmEntry));
  if (!fate && !vm && !witness) return { isUnmade: true };
  if (!fate) {
    // One that it adopts is looked at first, which it would not be if it were on record.
    const isMadeSince = vm && !vmEntry && !machine.options.adopts && ownerTagIn(vm.tags) === owner;
    return {
      conflict: vm && sizeConflict(machine, vm),
      hasVm: vm?.provisioningState === "Succeeded",
      resources: isMadeSince ? withCreateOf(vm, machine, resources) : undefined,
    };
  }

  const conflict = conflictOver(hasNewVm ? vmId : (witness?.id ?? vmId), fate);
  if (fate === "released") return { conflict };
  const fates = new Map<string, Cause | undefined>();
  for (const entry of resources) fates.set(entry.id, await fateOf(snapshot, owner, entry, true));

  if (fate === "replaced") {
    // A NAT rule has no mark of its own, and goes by the NIC. A create that was only sent has no GUID on record.
    const hasNewNic = resources.some(
      ({ id }) => typeOf(id) === networkInterface && fates.get(id) === "replaced",
    );
    const isOutdated = ({ id, made }: OwnedResource): boolean =>
      fates.get(id) !== undefined ||
      isSame(parentId(id), vmId) ||
      (hasNewNic && (typeOf(id) === inboundNatRule || (!made && typeOf(id) !== availabilitySet)));
    const isExpected = wasRebuilding && ownerTagIn(vm?.tags) === owner;
    const current = resources.filter((entry) => !isOutdated(entry));
    return { conflict: conflict && { ...conflict, isExpected }, resources: current };
  }
  const hasDisks = resources.some(({ id, made }) => made && typeOf(id) === disk && !fates.get(id));
  if (wasRebuilding && hasDisks) return {};
  // A disk that has been kept since has its GUID still, and a delete would take it for the machine's.
  const retained = retainedIn(machine, resources);
  const isGivenUp = (entry: OwnedResource): boolean =>
    (fates.get(entry.id) ?? "deleted") !== "deleted" && !findResource(retained, entry.id);
  const isGone = (id: string): boolean => fates.get(id) === "deleted" || isSame(parentId(id), vmId);
  const gone = resources.map(({ id }) => id).filter(isGone);
  return { conflict, hasDisks, gone, resources: resources.filter((entry) => !isGivenUp(entry)) };
}

/** Puts on record what its create did, so that an edit from now on is made to this VM, and not left for a new one. */
function withCreateOf(
  vm: VirtualMachine,
  machine: MachineFacts,
  known: readonly OwnedResource[],
): OwnedResource[] {
  const isMadeWithVm = ({ id }: { id: string }): boolean =>
    disksOf(vm).some((one) => isSame(one.managedDisk?.id, id) && !isSame(one.createOption, "Attach"));
  const itsDisks = declaredDisks(machine)
    .filter((one) => isMadeWithVm(one) && !findResource(known, one.id))
    .map(({ id }) => ({ id, service: disks.name, made: false, madeWith: machine.vmId }));
  return [...known, ...itsDisks, { id: machine.vmId, service: virtualMachines.name, made: false }];
}

function isNetworking(id: string): boolean {
  return typeOf(id).takesTags && typeOf(id).provider !== virtualMachine.provider;
}

/** To put the size back would restart the VM. */
function sizeConflict(machine: MachineFacts, { hardwareProfile }: VirtualMachine): Finding["conflict"] {
  const { vmName, state } = machine;
  const size = hardwareProfile?.vmSize ?? "";
  if (!state.vm || isSame(size, state.vm.size) || isSame(size, sizeOf(machine))) return undefined;
  return {
    cause: "edited",
    evidence: `Its VM ${vmName} is a ${size}, where its manifest has ${sizeOf(machine)}`,
  };
}
