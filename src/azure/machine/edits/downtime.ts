import {
  done,
  invalid,
  isUnfinished,
  slowly,
  type Failure,
  type Outcome,
} from "../../../engine/contract/index.js";
import { attempt } from "../../arm/attempt.js";
import { isSame } from "../../resources/compare.js";
import { hasFailed } from "../../resources/resource-type.js";
import type { MachineStep } from "../define-service.js";
import type { MachineScope } from "../scope.js";
import { powerStateOf } from "../services/power.js";
import type { MachineState } from "../state.js";
import { isTransient } from "../transient.js";
import { attach } from "./attachments.js";
import type { Downtime } from "./pending-edit.js";
import { surveyDisks, surveyVm } from "./survey.js";
import { patchVm, readAgain, switchVm, type Context } from "./vm-operations.js";

// Deallocating a VM for an edit, and bringing it back. A VM that was stopped but allocated stays deallocated, since only a boot leads back.

/** `cause` is the manifest's field that needs it. */
export async function beginDowntime(context: Context, cause: string): Promise<Outcome> {
  const { machine, step, vm } = context;
  const { refusal } = step.state.pendingEdit ?? {};
  if (refusal) return refusal;
  if (vm.storageProfile?.osDisk?.diffDiskSettings) {
    const message = `the edit of ${cause} takes a deallocation, which VM ${machine.vmName} with its ephemeral OS disk does not survive`;
    return invalid(message, "The VM is as it was. Take the edit back, or apply it as a new machine.");
  }

  const from = powerStateOf(vm);
  const wasRunning = from === "running" || undefined;
  const restartsVm = machine.state.power?.state === "deallocated" ? undefined : wasRunning;
  const to = restartsVm ? "deallocated, then running" : "deallocated";
  return switchVm(context, "Deallocated", {
    message: `Deallocated VM ${machine.vmName} for the edit of ${cause}`,
    change: { fields: [{ path: cause, property: "powerState", from, to }], deallocatesVm: true, restartsVm },
    intent({ pendingEdit, vm: seen }) {
      const downtime = { vmSize: vm.hardwareProfile?.vmSize, ...pendingEdit?.downtime };
      if (pendingEdit) pendingEdit.downtime = { ...downtime, ...(wasRunning && { wasRunning }) };
      // From here on, finding it off is no sign of an eviction.
      if (seen) seen.isParked = true;
    },
  });
}

/** Gives the edit up, or takes note that it has been made. All that is left is to bring the VM back. */
export function closeDowntime(step: MachineStep, failure?: Failure, facts: Downtime = {}): Promise<void> {
  return step.updateIfCurrent(({ state: { pendingEdit } }) => {
    if (!pendingEdit?.downtime) return;
    Object.assign(pendingEdit.downtime, { isEnding: true }, facts);
    if (failure) pendingEdit.refusal = asRefusal(failure);
  });
}

function asRefusal({ problem }: Failure): Failure {
  const advice = `${problem.advice} But another try would deallocate the VM again, so it waits for an edit or a refresh.`;
  // The state is not scrubbed of secrets, and an extension's error may quote them.
  const message = problem.cloudCode?.startsWith("VMExtension")
    ? `an extension failed (${problem.cloudCode})`
    : problem.message;
  return { state: "failed", problem: { ...problem, message, advice }, reason: "UpdateError" };
}

/** Gives the VM back its disks and its power. It is never given up. */
export async function endDowntime(machine: MachineScope, step: MachineStep): Promise<Outcome> {
  const outcome = await attempt(`read VM ${machine.vmName}`, machine.vmId, () => restore(machine, step));
  if (outcome.state !== "failed") return outcome;
  const { rollback, vmSize } = step.state.pendingEdit?.downtime ?? {};
  const hasNoRoom = ["NoCapacity", "QuotaExceeded"].includes(outcome.problem.code);
  const isResized =
    step.state.pendingEdit?.resizes && vmSize !== undefined && !isSame(vmSize, step.state.vm?.size);
  if (rollback === undefined && hasNoRoom && isResized)
    await closeDowntime(step, outcome, { rollback: "due" });
  // The new disks may rule out the old size, and there is then only the new one to wait for.
  else if (rollback === "due" && !isTransient(outcome.problem))
    await closeDowntime(step, undefined, { rollback: "tried" });
  else return { ...outcome, retry: outcome.retry ?? slowly, startsOver: undefined };
  return readAgain(`Bringing VM ${machine.vmName} back`);
}

/** A request for power that has come meanwhile wins. */
function isToRun({ pendingEdit, power }: MachineState): boolean {
  return pendingEdit?.downtime?.wasRunning === true && power?.state !== "deallocated";
}

async function restore(machine: MachineScope, step: MachineStep): Promise<Outcome> {
  const found = await surveyVm(machine, step);
  if (found && !("vm" in found)) return found;
  const outcome = found ? await restoreVm({ machine, step, ...found }) : done;
  if (isUnfinished(outcome)) return outcome;
  await step.updateIfCurrent(({ state: { pendingEdit, vm } }) => {
    const { rollback, vmSize } = pendingEdit?.downtime ?? {};
    // A refusal holds neither for the VM that takes a lost one's place, nor for one that has found room after all.
    if (!found || (rollback && !isSame(vmSize, vm?.size))) delete pendingEdit?.refusal;
    delete pendingEdit?.downtime;
    for (const edit of pendingEdit?.disks ?? []) delete edit.detachedFrom;
  });
  return done;
}

async function restoreVm(context: Context): Promise<Outcome> {
  const { machine, step, vm } = context;
  const { downtime: { rollback, vmSize } = {}, disks: edits = [] } = step.state.pendingEdit ?? {};
  const disks = edits.some(({ detachedFrom }) => detachedFrom) ? await surveyDisks(context) : [];
  if (!Array.isArray(disks)) return disks;
  const owed = disks.filter(({ edit, declared, attachment }) => edit.detachedFrom && declared && !attachment);
  if (owed.length > 0) return attach(context, owed);

  // A deallocation or a start that has failed can leave it stopped. Any other stop is the guest's own.
  const power = powerStateOf(vm);
  const isOff = power === "deallocated" || (power !== "running" && hasFailed(vm.provisioningState ?? ""));
  if (!isToRun(step.state) || !isOff) return done;
  if (rollback === "due" && !isSame(vm.hardwareProfile?.vmSize, vmSize)) {
    const message = `Gave VM ${machine.vmName} the size ${vmSize ?? ""} again, since it would not start with the new one`;
    return patchVm(context, { hardwareProfile: { vmSize } }, { message });
  }
  return switchVm(context, "Started", { message: `Started VM ${machine.vmName} again` });
}
