import type { AttachDetachDataDisksRequest, VirtualMachine, VirtualMachineUpdate } from "@azure/arm-compute";
import type { ResourceChange } from "../../../api/plan.js";
import { done, markOf, type Outcome } from "../../../engine/contract/index.js";
import { attempt } from "../../arm/attempt.js";
import { submit, type CallOptions, type SdkCall } from "../../arm/operations.js";
import { sdk } from "../../arm/sdk.js";
import { waitForOperation } from "../../resources/deadlines.js";
import { ifUnchanged } from "../../resources/read-modify-write.js";
import { parseId } from "../../resources/resource-type.js";
import { expecting } from "../../resources/stale-reads.js";
import { noteStarted, targetIn } from "../../resources/target.js";
import { virtualMachine } from "../../resources/types/compute.js";
import type { MachineStep } from "../define-service.js";
import type { MachineScope } from "../scope.js";
import { powerStateOf } from "../services/power.js";
import type { MachineState } from "../state.js";

const { attachDetachDataDisks, deallocate, start, update } = sdk.virtualMachines;

// The writes that an edit makes to the VM itself.

/** By the action that the history shows. */
export const vmActions = {
  Deallocated: { verb: "deallocate", doing: "Deallocating" },
  Started: { verb: "start", doing: "Starting" },
  Attached: { verb: "attach disks to", doing: "Attaching disks to" },
  Detached: { verb: "detach disks from", doing: "Detaching disks from" },
  Changed: { verb: "change", doing: "Changing" },
};

/** An edit, and the VM as it has just been read. */
export interface Context {
  machine: MachineScope;
  step: MachineStep;
  vm: VirtualMachine;
}

interface Details {
  /** For the history. */
  message: string;
  change?: Omit<ResourceChange, "resource" | "action">;
  intent?: (state: MachineState) => void;
  refused?: (state: MachineState) => void;
}

/** For a write that is over at once. What comes next must go by a new read. */
export function readAgain(reason: string): Outcome {
  return { state: "waiting", reason, seconds: 0 };
}

/** Stands for all that these writes change, by which a read from before one is known. Azure does not say that each changes the ETag. */
function markedView(vm: VirtualMachine): { etag: string } {
  const disks = vm.storageProfile?.dataDisks?.map(({ name }) => name);
  const facts = [
    powerStateOf(vm),
    vm.hardwareProfile?.vmSize,
    vm.additionalCapabilities?.ultraSSDEnabled,
    disks,
  ];
  return { etag: markOf(facts) };
}

export function switchVm(
  context: Context,
  action: "Deallocated" | "Started",
  details: Details,
): Promise<Outcome> {
  const call = action === "Started" ? start : deallocate;
  const { arm, vmId } = context.machine;
  const { group, name } = parseId(vmId);
  return writeVm(context, action, details, (options) => call(arm.compute, group, name, options));
}

/** Unlike a write of the VM's list of disks, this leaves alone what others have attached, and needs no right over it. */
export function moveDisks(
  context: Context,
  request: AttachDetachDataDisksRequest,
  details: Details,
): Promise<Outcome> {
  const { arm, vmId } = context.machine;
  const { group, name } = parseId(vmId);
  return writeVm(context, request.dataDisksToAttach ? "Attached" : "Detached", details, (options) =>
    attachDetachDataDisks(arm.compute, group, name, request, options),
  );
}

export function patchVm(context: Context, body: VirtualMachineUpdate, details: Details): Promise<Outcome> {
  const { arm, vmId } = context.machine;
  const { group, name } = parseId(vmId);
  return writeVm(context, "Changed", details, (options) => update(arm.compute, group, name, body, options));
}

function writeVm(
  { machine, step, vm }: Context,
  action: keyof typeof vmActions,
  { message, change, intent, refused }: Details,
  send: (options: CallOptions) => SdkCall,
): Promise<Outcome> {
  const { vmId: id, vmName } = machine;
  const { verb, doing } = vmActions[action];
  const target = targetIn(machine, step, virtualMachine, id);
  const lag = expecting(target, markedView(vm), ({ state }) => intent?.(state as MachineState));
  return attempt(`${verb} VM ${vmName}`, id, async () => {
    const running = await step.write({
      change: change && { resource: id, action: "update", ...change },
      ...lag,
      call: () => submit("update", send, action === "Changed" ? ifUnchanged(vm) : {}),
      refused(inventory) {
        lag.refused?.(inventory);
        refused?.(inventory.state);
      },
      result: (inventory, running) => noteStarted(inventory, target, "update", running, { action, message }),
    });
    if (step.dryRun) return done;
    return running ? waitForOperation(target, doing, running.seconds) : readAgain(message);
  });
}

/** Whether a VM is to run afterwards follows from its power state, so a read without one is no better than one that lags. */
export function mayBeOutdated(step: MachineStep, id: string, vm: VirtualMachine): boolean {
  return (!vm.instanceView && !step.dryRun) || step.mayPredateWrite(id, markedView(vm).etag);
}
