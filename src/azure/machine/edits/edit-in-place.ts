import { done, isUnfinished, soon, type Outcome } from "../../../engine/contract/index.js";
import { attempt } from "../../arm/attempt.js";
import { missing } from "../../resources/ownership.js";
import { each } from "../../resources/resource-service.js";
import { virtualMachine } from "../../resources/types/compute.js";
import { hardwareLacksSize, obstacleToMove } from "../catalogue/hardware-cluster.js";
import type { MachineStep } from "../define-service.js";
import { keepDroppedDisks } from "../disks/kept-disks.js";
import type { MachineScope } from "../scope.js";
import { isTransient } from "../transient.js";
import { provideDisks } from "./added-disks.js";
import { attach, detach } from "./attachments.js";
import {
  deallocationCauseOf,
  mustBeDetached,
  obstacleTo,
  updateDisk,
  updatesOf,
  type DiskUpdate,
} from "./disk-updates.js";
import { beginDowntime, closeDowntime, endDowntime } from "./downtime.js";
import { surveyDisks, surveyVm, type EditedDisk } from "./survey.js";
import { patchVm, type Context } from "./vm-operations.js";

/** At the pace for passing faults, this many keep the VM off for about a minute more. */
const mostFailuresWhileOff = 4;

/** Brings the VM's own properties, its size among them, into line. */
type EnsureVm = () => Promise<Outcome>;

/** Carries out what edits have asked of the size and the disks of a VM that exists, with one deallocation at most. */
export async function editInPlace(
  machine: MachineScope,
  step: MachineStep,
  ensureVm: EnsureVm,
): Promise<Outcome> {
  if (!step.state.pendingEdit) return ensureVm();
  const change = (): Promise<Outcome> =>
    attempt(`read VM ${machine.vmName} and its disks`, machine.vmId, () =>
      makeChanges(machine, step, ensureVm),
    );
  if (step.dryRun) return change();

  if (!step.state.pendingEdit.downtime?.isEnding) {
    const outcome = await change();
    if (outcome.state === "waiting") return outcome;
    const failure = outcome.state === "failed" ? outcome : undefined;
    if (!step.state.pendingEdit.downtime) return failure ?? finish(step);
    const mayPass = failure?.retry && isTransient(failure.problem);
    if (mayPass && step.progress.failures < mostFailuresWhileOff) return outcome;
    await closeDowntime(step, failure);
  }
  const ending = await endDowntime(machine, step);
  if (isUnfinished(ending)) return ending;
  // A refresh or a crash may have come between, so only another look shows that nothing is left.
  return step.state.pendingEdit.refusal ?? editInPlace(machine, step, ensureVm);
}

async function finish(step: MachineStep): Promise<Outcome> {
  await step.updateIfCurrent(({ state }) => delete state.pendingEdit);
  return done;
}

async function makeChanges(machine: MachineScope, step: MachineStep, ensureVm: EnsureVm): Promise<Outcome> {
  const { operation } = step.find(machine.vmId) ?? {};
  // The resize is followed by what sent it.
  if (operation?.pass === step.pass && operation.note?.action === undefined) {
    const outcome = await ensureVm();
    if (isUnfinished(outcome)) return outcome;
  }
  const found = await surveyVm(machine, step);
  if (!found) return explainAbsence(machine, step, ensureVm);
  if (!("vm" in found)) return found;

  const context = { machine, step, ...found };
  const providing = await provideDisks(context);
  if (isUnfinished(providing)) return providing;
  const disks = await surveyDisks(context);
  if (!Array.isArray(disks)) return disks;
  // One that was attached since a backup is still noted as kept.
  for (const { id, edit, attachment } of disks)
    if (edit.isReclaimed && attachment) await step.removeLeftover(id);
  const updates = updatesOf(context, disks);
  const obstacle = updates.map(obstacleTo).find(Boolean);
  if (obstacle) return obstacle;

  for (const stage of stagesOf(context, disks, updates, ensureVm)) {
    const outcome = await stage();
    if (isUnfinished(outcome)) return outcome;
  }
  return done;
}

/** The VM's own write finds out what has become of it, but reads it only once in a pass. The edit must not pass for made. */
async function explainAbsence(
  machine: MachineScope,
  step: MachineStep,
  ensureVm: EnsureVm,
): Promise<Outcome> {
  const outcome = await ensureVm();
  if (step.dryRun || isUnfinished(outcome)) return outcome;
  const advice = "Millwright reads the VM again, and says what has become of it.";
  return { ...missing(virtualMachine, machine.vmId, advice), retry: soon, startsOver: true };
}

/**
 * In an order that Azure accepts: the VM gives up what its new size cannot carry before the resize, and gets what its
 * old size could not carry after it. A stage with nothing to do is done, and a live one that writes ends the run.
 */
function stagesOf(
  context: Context,
  disks: EditedDisk[],
  updates: DiskUpdate[],
  ensureVm: EnsureVm,
): (() => Promise<Outcome>)[] {
  const update = (some: DiskUpdate[]): Promise<Outcome> =>
    each(some, true, (one) => updateDisk(context, one));
  // One that is detached for its change must be able to go back, should the resize be refused.
  const toPremium = updates.filter(
    ({ attachment, edit, storage }) => (attachment ?? edit.detachedFrom) && storage?.startsWith("Premium"),
  );
  const others = updates.filter((one) => !toPremium.includes(one));
  const dropped = disks.filter(({ edit, attachment }) => edit.drops && attachment);
  const setAside = updates.filter(mustBeDetached);
  const arriving = disks.filter(
    ({ edit, declared, attachment }) => declared && !attachment && (edit.attaches ?? edit.detachedFrom),
  );
  const { additionalCapabilities } = context.vm;
  const ultra = additionalCapabilities?.ultraSSDEnabled
    ? undefined
    : arriving.find(({ declared, actual }) => (declared?.storage ?? actual.sku?.name) === "UltraSSD_LRS");

  return [
    () => update(others.filter(({ attachment }) => !attachment)),
    () => deallocateIfNeeded(context, updates, ultra),
    () => detach(context, [...dropped, ...setAside]),
    () => keepDroppedDisks(context.machine, context.step),
    () => update(others.filter(({ attachment }) => attachment)),
    ensureVm,
    () => update(toPremium),
    () => enableUltraDisks(context, ultra),
    () => attach(context, [...arriving, ...setAside]),
  ];
}

async function deallocateIfNeeded(
  context: Context,
  updates: DiskUpdate[],
  ultra: EditedDisk | undefined,
): Promise<Outcome> {
  const { machine, step, vm } = context;
  if (step.state.vm?.powerState === "deallocated") return done;
  // Once in a pass: a size that Azure takes and reports otherwise must not stop the VM over and over.
  const isResizeDue = step.state.pendingEdit?.resizes && step.find(machine.vmId)?.settledIn !== step.pass;
  if (isResizeDue && (await hardwareLacksSize(machine, vm)))
    return (await obstacleToMove(machine, vm)) ?? beginDowntime(context, "spec.vmSize");
  if (updates.length === 0 && !ultra) return done;
  const size = (await machine.arm.skus.in(machine.location)).size(vm.hardwareProfile?.vmSize ?? "");
  const cause =
    updates.map((update) => deallocationCauseOf(update, size)).find(Boolean) ?? ultra?.declared?.path;
  return cause === undefined ? done : beginDowntime(context, cause);
}

function enableUltraDisks(context: Context, ultra: EditedDisk | undefined): Promise<Outcome> {
  if (!ultra) return Promise.resolve(done);
  const fields = [{ path: "additionalCapabilities.ultraSSDEnabled", to: true }];
  const message = `Enabled ultra disks on VM ${context.machine.vmName}`;
  return patchVm(
    context,
    { additionalCapabilities: { ultraSSDEnabled: true } },
    { message, change: { fields } },
  );
}
