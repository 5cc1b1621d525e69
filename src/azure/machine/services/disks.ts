import type { Disk } from "@azure/arm-compute";
import { done, isUnfinished, type Outcome } from "../../../engine/contract/index.js";
import { attempt } from "../../arm/attempt.js";
import { adopt } from "../../resources/adopt.js";
import { isSame } from "../../resources/compare.js";
import { disk } from "../../resources/types/compute.js";
import { waitIfStale } from "../../resources/stale-reads.js";
import { notOwned, ownershipOf } from "../../resources/ownership.js";
import { remove } from "../../resources/remove.js";
import { each, type InventoryReader } from "../../resources/resource-service.js";
import { describe } from "../../resources/resource-type.js";
import { noteTagsSeen } from "../../resources/tags.js";
import { read, targetIn } from "../../resources/target.js";
import { listedOrRead } from "../../resources/list-polling.js";
import {
  absenceOf,
  declaredDisks,
  isDataDisk,
  dataDiskIds,
  diskMismatchOf,
  retainedIn,
  type DeclaredDisk,
  type DiskFault,
} from "../disks/declared-disks.js";
import { checkDiskEdits } from "../catalogue/disk-edit-check.js";
import { checkDisksToAdopt } from "../disks/disk-check.js";
import { evictionHazard, keepDisk, keepDroppedDisks, wasKept } from "../disks/kept-disks.js";
import { diskEditOf, isBeingAdded } from "../edits/pending-edit.js";
import type { MachineFacts, MachineScope } from "../scope.js";
import { machineService, type MachineService, type MachineStep } from "../define-service.js";

function disksToRecord(machine: MachineFacts): DeclaredDisk[] {
  const all = declaredDisks(machine);
  // A VM that is adopted has the disks that it has.
  const { found } = machine.state;
  return found ? all.filter(({ id }) => found.disks.some((attached) => isSame(attached, id))) : all;
}

/** Whether the disk is older than the VM that is to be made, which then attaches it rather than making it. */
export function isThereAlready(inventory: InventoryReader, id: string): boolean {
  const entry = inventory.find(id);
  return entry !== undefined && entry.made && entry.madeWith === undefined;
}

const removal = machineService({ name: "disks", condition: "DisksReady", wanted: () => [] });

/** The VM's write makes the disks, and its delete leaves them. This service puts them on record, and deletes them. */
export const disks: MachineService = {
  ...removal,

  check: (machine) =>
    attempt(
      machine.state.vm ? "check the edit of its disks" : "read the disks of the VM to adopt",
      machine.vmId,
      async () =>
        machine.options.adopts && !machine.hasMadeAnything
          ? checkDisksToAdopt(machine)
          : ((await keptDiskHazard(machine)) ?? (await checkDiskEdits(machine)) ?? done),
    ),

  async reconcile(machine, step) {
    const { state } = machine;
    // With no VM, there is nothing to detach them from first.
    const keeping = (step.find(machine.vmId) ?? state.found) ? done : await keepDroppedDisks(machine, step);
    if (isUnfinished(keeping)) return keeping;
    // What an edit adds to a VM that exists is provided along with the rest of that edit.
    const isLeftToEdit = ({ id }: DeclaredDisk): boolean =>
      state.vm !== undefined && diskEditOf(state, id)?.attaches === true;
    return (
      (await keptDiskHazard(machine)) ??
      each(disksToRecord(machine), false, (declared) =>
        // A VM write that may have been made has made the disks too, and they must not pass for older ones.
        isLeftToEdit(declared) || (step.find(declared.id) && (state.isClearing ?? step.find(machine.vmId)))
          ? Promise.resolve(done)
          : reserve(machine, step, declared),
      )
    );
  },

  async delete(machine, step) {
    const toKeep = retainedIn(machine, step.own).filter(({ unwanted }) => unwanted);
    const keeping = await each(toKeep, false, ({ id }) =>
      keepDisk(machine, targetIn(machine, step, disk, id)),
    );
    if (isUnfinished(keeping)) return keeping;
    const outcome = await removal.delete(machine, step);
    return outcome.state === "skipped" ? keeping : outcome;
  },
};

/** A VM that exists already has its eviction policy for good, and keeping its disks is then the way to another. */
async function keptDiskHazard(machine: MachineScope): Promise<Outcome | undefined> {
  const [id] = machine.options.keepsDataDisks ? dataDiskIds(machine) : [];
  const hasVm = machine.hasVmOnRecord || (machine.state.vm ?? machine.state.found) !== undefined;
  const hazard = id === undefined || hasVm ? undefined : evictionHazard(machine, id);
  // After a restore, it may have a VM to take back.
  return hazard && !(await machine.leftovers.get(machine.vmId))?.unrecorded ? hazard : undefined;
}

/** What the machine is to do about a disk that has the name of one of its own. */
async function assess(
  machine: MachineScope,
  inventory: InventoryReader,
  declared: DeclaredDisk,
  actual: Disk,
): Promise<"ours" | "Reclaimed" | "Adopted" | Omit<DiskFault, "id">> {
  const { state } = machine;
  const { id } = declared;
  if ((await ownershipOf({ ...machine, type: disk, id }, actual, inventory.find(id))) === "ours")
    return "ours";

  const isKept = await wasKept(machine, id, actual);
  const hasItsVm = state.found !== undefined || isSame(actual.managedBy, machine.vmId);
  // An OS disk comes only with its VM. A new VM cannot be made over one, and a failed create would clear it away.
  const isOfUse = hasItsVm || isDataDisk(declared);
  if (!isKept && !(isOfUse && (await machine.mayAdopt(id, actual))))
    return { failure: notOwned(disk, id), fields: [] };

  // Until it is on record, a delete of this machine cannot harm it.
  const hazard = hasItsVm ? undefined : evictionHazard(machine, id);
  if (hazard) return { failure: hazard, fields: [] };
  return diskMismatchOf(declared, id, actual, false) ?? (isKept ? "Reclaimed" : "Adopted");
}

/** A machine takes all the disks that wait for it, or none: a delete to correct its manifest would destroy those that it had. */
async function firstDiskFailure(
  machine: MachineScope,
  inventory: InventoryReader,
): Promise<Outcome | undefined> {
  for (const declared of disksToRecord(machine)) {
    const actual = await machine.readCache.read(machine.arm, disk, declared.id);
    const verdict = actual && (await assess(machine, inventory, declared, actual));
    if (typeof verdict === "object") return verdict.failure;
  }
  return undefined;
}

/** Whether the disk is, or was, one that a VM has run with. */
function holdsData({ state }: MachineFacts, inventory: InventoryReader, declared: DeclaredDisk): boolean {
  const { id } = declared;
  const isYetToBeMade = isBeingAdded(state, id) && !inventory.find(id)?.made;
  return (
    isDataDisk(declared) && ((state.vm !== undefined && !isYetToBeMade) || isThereAlready(inventory, id))
  );
}

function reserve(machine: MachineScope, step: MachineStep, declared: DeclaredDisk): Promise<Outcome> {
  const { id } = declared;
  const target = targetIn(machine, step, disk, id);
  return attempt(`look for ${describe(disk, id)}`, id, async () => {
    const actual = await read(target);
    if (!actual && holdsData(machine, step, declared))
      return waitIfStale(target, actual) ?? absenceOf(declared).failure;
    const stale = actual && waitIfStale(target, actual);
    if (stale) return stale;

    const verdict = actual ? await assess(machine, step, declared, actual) : "ours";
    if (typeof verdict === "object") {
      if (verdict.fields.length > 0)
        step.dryRun?.note({ resource: id, action: "update", fields: verdict.fields });
      return verdict.failure;
    }
    if (actual && verdict !== "ours")
      return (await firstDiskFailure(machine, step)) ?? adopt(target, actual, verdict);
    await step.updateIfCurrent((inventory) => {
      const madeWith = actual ? undefined : machine.vmId;
      Object.assign(inventory.resource(id), {
        made: actual !== undefined,
        madeWith,
        fingerprint: actual?.uniqueId,
      });
      if (actual) inventory.state.diskZone = actual.zones?.[0];
    });
    if (actual) await step.removeLeftover(id);
    return done;
  });
}

/**
 * Readies the disks for a new VM, once the last is gone. The OS disk goes, and so does a data disk that
 * was made for a VM that never ran. The rest are attached again, but for any that an edit has dropped.
 */
export async function clearDisks(machine: MachineScope, step: MachineStep): Promise<Outcome> {
  const keeping = await keepDroppedDisks(machine, step);
  if (isUnfinished(keeping)) return keeping;
  return each(declaredDisks(machine), false, async (declared) => {
    const { id } = declared;
    // No read shows a disk that a dry run has only noted.
    if (step.dryRun?.changeTo(id)?.action === "create") return done;
    const entry = step.find(id);
    if (entry && (entry.made || entry.replaced) && !holdsData(machine, step, declared)) {
      const outcome = await remove(targetIn(machine, step, disk, id));
      if (outcome.state !== "done") return outcome;
      await step.update((inventory) =>
        Object.assign(inventory.resource(id), { made: false, replaced: undefined }),
      );
    }
    // Whichever service first names a resource is the one to delete it.
    if (!entry) await step.updateIfCurrent((inventory) => (inventory.resource(id).service = disks.name));
    return reserve(machine, step, declared);
  });
}

/** To be called once the VM has made its disks. From then on each can be told from another of its name. */
export function fingerprintDisks(machine: MachineScope, step: MachineStep): Promise<Outcome> {
  const { vmId } = machine;
  return attempt("read its disks", undefined, async () => {
    for (const { id } of step.resources.filter(
      (entry) => entry.madeWith === vmId && entry.fingerprint === undefined,
    )) {
      const isAttached = (found?: Disk): found is Disk => isSame(found?.managedBy, vmId);
      // A listing may still show the disk of the VM that this one replaces.
      const actual = await listedOrRead(
        targetIn(machine, step, disk, id),
        (listed) => isAttached(listed) && !step.wasJustDeleted(id) && machine.state.loss === undefined,
      );
      if (!isAttached(actual)) continue;
      await step.update((inventory) => {
        const entry = Object.assign(inventory.resource(id), { fingerprint: actual.uniqueId });
        noteTagsSeen(entry, actual, step.pass);
      });
    }
    return done;
  });
}
