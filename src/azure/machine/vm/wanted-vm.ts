import type { DataDisk, OSDisk, VirtualMachine } from "@azure/arm-compute";
import { isSame, overlay } from "../../resources/compare.js";
import { virtualMachine } from "../../resources/types/compute.js";
import type { InventoryReader } from "../../resources/resource-service.js";
import type { Wanted } from "../../resources/wanted.js";
import { sizeOf } from "../capacity/choice.js";
import { powerSeen } from "../power/eviction.js";
import { stopSeen } from "../power/stopped.js";
import { imageNameOf } from "./image-name.js";
import { readVmSecrets } from "./launch-secrets.js";
import { isAdopted, lossFailure } from "./loss.js";
import type { MachineState } from "../state.js";
import type { MachineScope } from "../scope.js";
import { withoutDroppedIdentities } from "../services/identities.js";
import { powerStateOf } from "../services/power.js";
import { vmBody } from "./vm-body.js";

export function wantedVm(
  machine: MachineScope,
  inventory: InventoryReader,
): Wanted<VirtualMachine, MachineState> {
  const { arm, location, vmId, state } = machine;
  const vmSize = sizeOf(machine);
  const hasRun = state.vm !== undefined || isAdopted(state);
  const body = async (): Promise<VirtualMachine> =>
    vmBody(machine, (await arm.skus.in(location)).size(vmSize), await readVmSecrets(machine), inventory);

  return {
    type: virtualMachine,
    id: vmId,
    body,
    enforced: { hardwareProfile: { vmSize } },
    sources: { hardwareProfile: "spec.vmSize" },
    restartsVm: (actual) => powerStateOf(actual) !== "deallocated",
    // A VM whose create failed needs its secrets again, since a read leaves them out.
    rewrite: hasRun
      ? undefined
      : async (actual) => createdAgain(withoutDroppedIdentities(actual, state), await body()),
    isLost: state.loss === "deleted",
    ifAbsent: hasRun ? lossFailure("deleted", machine) : undefined,
    // A VM that finds no room before it has run is deleted with its disks. This one has run, if only since an edit.
    isObservedFirst: ({ provisioningState }) => !hasRun && provisioningState === "Succeeded",
    observe(actual, state) {
      // A listing may come without the power state. A VM that has just been made is running.
      const lastKnown = state.vm ? state.vm.powerState : "running";
      const powerState = actual.instanceView ? powerStateOf(actual) : lastKnown;
      // A spot VM that is off when it is adopted may be off on purpose.
      const isParked = state.vm ? state.vm.isParked : isAdopted(state) || undefined;
      const isSpot = actual.priority === "Spot" || undefined;
      state.vm = {
        size: actual.hardwareProfile?.vmSize,
        zone: actual.zones?.[0],
        image: machine.spec.image && imageNameOf(actual.storageProfile?.imageReference),
        isSpot,
        createdAt: isSpot && actual.timeCreated?.getTime(),
        ...powerSeen(state.vm, powerState, arm.clock.now()),
        stop: stopSeen(state.vm, actual, arm.clock.now()),
        isParked: powerState === "deallocated" ? isParked : undefined,
        principalId: actual.identity?.principalId,
      };
    },
  };
}

/**
 * A VM's image and the place of its OS disk cannot change, though the manifest or the defaults may have since the VM was
 * begun. Nor does its write change a disk's size or type: the edit does, once the VM is made.
 */
function withStorageOf(
  { storageProfile: begun, plan }: VirtualMachine,
  body: VirtualMachine,
): VirtualMachine {
  const wanted = body.storageProfile;
  const osDisk = wanted?.osDisk && {
    ...asBegun(wanted.osDisk, begun?.osDisk),
    diffDiskSettings: begun?.osDisk?.diffDiskSettings,
  };
  const dataDisks = wanted?.dataDisks?.map((disk) =>
    asBegun(
      disk,
      begun?.dataDisks?.find(({ name }) => isSame(name, disk.name)),
    ),
  );
  return {
    ...body,
    plan,
    storageProfile: { ...wanted, imageReference: begun?.imageReference, osDisk, dataDisks },
  };
}

function asBegun<Disk extends OSDisk | DataDisk>(wanted: Disk, begun: Disk | undefined): Disk {
  return begun ? { ...wanted, diskSizeGB: begun.diskSizeGB, managedDisk: begun.managedDisk } : wanted;
}

/**
 * A write that names an identity needs a right on it, which Millwright lacks for one that a policy has added.
 * One that leaves identities out is taken to keep them. Azure does not promise that, so it is done only then.
 */
function createdAgain(actual: VirtualMachine, body: VirtualMachine): VirtualMachine {
  const { type = "", userAssignedIdentities = {} } = body.identity ?? {};
  const present = Object.keys(actual.identity?.userAssignedIdentities ?? {});
  const ours = Object.keys(userAssignedIdentities);
  const hasOursAndMore =
    (actual.identity?.type ?? "").includes(type) &&
    ours.every((id) => present.some((other) => isSame(other, id))) &&
    present.length > ours.length;
  // Azure refuses another SSH key than the first. One that was edited meanwhile is put in by a script.
  const osProfile = { ...body.osProfile, linuxConfiguration: undefined };
  const whole = overlay(actual, withStorageOf(actual, { ...body, osProfile, tags: undefined }));
  return hasOursAndMore ? { ...whole, identity: undefined } : whole;
}
