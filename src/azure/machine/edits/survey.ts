import type { DataDisk, Disk, OSDisk, VirtualMachine } from "@azure/arm-compute";
import { done, isUnfinished, type Outcome } from "../../../engine/contract/index.js";
import { attempt } from "../../arm/attempt.js";
import { isSame } from "../../resources/compare.js";
import { transitionalStateOf, waitForOperation, waitOutState } from "../../resources/deadlines.js";
import { follow } from "../../resources/follow.js";
import { ownershipOf } from "../../resources/ownership.js";
import { describe, hasFailed, stateOf } from "../../resources/resource-type.js";
import { each } from "../../resources/resource-service.js";
import { waitForReads, waitIfNew, waitIfStale } from "../../resources/stale-reads.js";
import { read, targetIn, underWay, type Target } from "../../resources/target.js";
import { disksOf } from "../../resources/types/cascading-delete.js";
import { disk, virtualMachine } from "../../resources/types/compute.js";
import type { MachineStep } from "../define-service.js";
import { declaredDisks, type DeclaredDisk } from "../disks/declared-disks.js";
import { powerSeen } from "../power/eviction.js";
import type { MachineScope } from "../scope.js";
import { powerStateOf, switchToWaitFor } from "../services/power.js";
import type { MachineState } from "../state.js";
import { noteOnDisk, type DiskEdit } from "./pending-edit.js";
import { mayBeOutdated, vmActions, type Context } from "./vm-operations.js";

// An edit keeps no list of what it has done. Each step reads the VM and the disks once they are at rest, and goes on from there.

/** A disk that is being edited, and that is the machine's own. */
export interface EditedDisk {
  id: string;
  edit: DiskEdit;
  /** Undefined if it is dropped. */
  declared?: DeclaredDisk;
  actual: Disk;
  attachment?: OSDisk | DataDisk;
}

/** `done` once no write to the VM or to an edited disk is under way. */
function awaitOperations(machine: MachineScope, step: MachineStep): Promise<Outcome> {
  const targets = [
    targetIn(machine, step, virtualMachine, machine.vmId),
    ...(step.state.pendingEdit?.disks ?? []).map(({ id }) => targetIn(machine, step, disk, id)),
  ];
  return each(targets, true, awaitOperation);
}

async function awaitOperation(target: Target): Promise<Outcome> {
  const { step, type, id } = target;
  const { operation } = step.find(id) ?? {};
  if (!operation) return done;
  const words = Object.entries(vmActions).find(([action]) => action === operation.note?.action)?.[1];
  return attempt(`${words?.verb ?? operation.action} ${describe(type, id)}`, id, async () => {
    const progress = await follow(target, operation);
    if (progress.state === "running")
      return words
        ? waitForOperation(target, words.doing, progress.seconds)
        : underWay(target, operation.action, progress.seconds);
    if (progress.state !== "failed") return done;

    await step.update((inventory) => {
      // It may have changed nothing, or have left the resource in need of a repair.
      Object.assign(inventory.resource(id), { replaced: undefined, settledIn: undefined });
      noteOnDisk(inventory.state as MachineState, id, { isSent: undefined });
    });
    // The failure of an earlier pass's write says nothing of what this pass wants.
    if (operation.pass === step.pass) throw progress.error;
    return done;
  });
}

/** The VM at rest, or what to wait for. Undefined if the machine has no VM of its own. */
export async function surveyVm(
  machine: MachineScope,
  step: MachineStep,
): Promise<{ vm: VirtualMachine } | Outcome | undefined> {
  const operations = await awaitOperations(machine, step);
  if (isUnfinished(operations)) return operations;

  const { arm, vmId: id } = machine;
  const target = targetIn(machine, step, virtualMachine, id);
  const vm = await read(target);
  if (!vm) return waitIfStale(target, vm);
  if ((await ownershipOf(target, vm, step.find(id))) !== "ours") return waitIfNew(target);
  if (mayBeOutdated(step, id, vm)) return waitForReads(target);
  const passing =
    transitionalStateOf(target, vm) ?? (step.dryRun ? undefined : switchToWaitFor(vm, "running"));
  if (passing !== undefined) return waitOutState(target, passing);

  // A listing may come without the power state.
  const powerState = powerStateOf(vm) ?? step.state.vm?.powerState;
  const isMended = step.find(id)?.hasFailed && !hasFailed(stateOf(virtualMachine, vm));
  const size = vm.hardwareProfile?.vmSize;
  // Otherwise the size is left for the VM's own write to note, but a rollback has none after it.
  const isResized = step.state.pendingEdit?.downtime && size !== step.state.vm?.size;
  if (powerState !== step.state.vm?.powerState || isMended || isResized) {
    await step.update((inventory) => {
      const { vm: seen } = inventory.state;
      if (isMended) delete inventory.resource(id).hasFailed;
      if (seen) Object.assign(seen, powerSeen(seen, powerState, arm.clock.now()));
      if (seen && isResized) seen.size = size;
      if (powerState !== "deallocated") delete seen?.isParked;
    });
  }
  return { vm };
}

/** A write has only what the read lacks, and a read that lags may show a value that has since been changed. */
function lacksAllOf({ grows, converts }: DiskEdit, { sizeGB, storage }: DeclaredDisk, actual: Disk): boolean {
  if (grows && actual.diskSizeGB === sizeGB) return false;
  if (converts && actual.sku?.name === storage) return false;
  return grows ?? converts ?? false;
}

/** A disk that is gone, or is not the machine's own, is left out. The check at the end of the pass reports it. */
export async function surveyDisks({ machine, step, vm }: Context): Promise<EditedDisk[] | Outcome> {
  const declarations = declaredDisks(machine);
  const disks: EditedDisk[] = [];
  for (const edit of step.state.pendingEdit?.disks ?? []) {
    const { id } = edit;
    const declared = declarations.find((other) => isSame(other.id, id));
    const attachment = disksOf(vm).find(({ managedDisk }) => isSame(managedDisk?.id, id));
    const entry = step.find(id);
    if (!entry) continue;
    // No read shows a disk that a dry run has only noted.
    if (step.dryRun?.changeTo(id)?.action === "create") {
      disks.push({ id, edit, declared, actual: { location: machine.location } });
      continue;
    }

    const target = targetIn(machine, step, disk, id);
    const actual = await read(target);
    const passing = actual && transitionalStateOf(target, actual);
    // A change that had no answer is safe to send again, and the VM may be off while reads are doubted.
    const isRetry = actual && declared && entry.writtenIn !== step.pass && lacksAllOf(edit, declared, actual);
    const wait =
      (isRetry ? undefined : waitIfStale(target, actual)) ??
      (passing === undefined ? undefined : waitOutState(target, passing));
    if (wait) return wait;
    if (actual && (await ownershipOf(target, actual, entry)) === "ours")
      disks.push({ id, edit, declared, actual, attachment });
  }
  return disks;
}
