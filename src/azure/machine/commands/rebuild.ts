import type { VirtualMachine } from "@azure/arm-compute";
import { done, isUnfinished, type Inventory, type Outcome } from "../../../engine/contract/index.js";
import { attempt } from "../../arm/attempt.js";
import { isSame } from "../../resources/compare.js";
import { forgetWithChildren, notOwned, ownershipOf } from "../../resources/ownership.js";
import { remove } from "../../resources/remove.js";
import { waitForReads, waitIfNew, waitIfStale } from "../../resources/stale-reads.js";
import { read, targetIn } from "../../resources/target.js";
import { virtualMachine } from "../../resources/types/compute.js";
import type { MachineStep } from "../define-service.js";
import { dataDiskIds, declaredDisks } from "../disks/declared-disks.js";
import { mayBeOutdated } from "../edits/vm-operations.js";
import { osDiskId } from "../placement/part-ids.js";
import type { MachineScope } from "../scope.js";
import { roleAssignments } from "../services/role-assignments.js";
import type { MachineState } from "../state.js";
import { copiesOf, type Copies } from "../vm/launch-secrets.js";
import { carriedOverFrom } from "./carried-over.js";
import { awaitsRebuild, endCommand, inWords, isLasting, isPending } from "./progress.js";
import { checkRebuild } from "./rebuild-check.js";
import { provideAddedDisks } from "./rebuild-disks.js";
import type { Command } from "./state.js";

/*
 * Azure cannot give a VM another image or other boot data, so a rebuild deletes it. Until the VM is gone nothing is
 * lost: the checks are made before each attempt, and the rebuild is called off if one fails or Azure refuses. Once it
 * is gone, the machine is one whose VM has yet to be made, and the VM's service clears the old OS disk away and makes it.
 */

export function isRebuildDue(state: Readonly<MachineState>): boolean {
  return awaitsRebuild(state) || state.replacement !== undefined;
}

/** `done` once the old VM is gone, or the rebuild has been called off. */
export async function deleteForRebuild(machine: MachineScope, step: MachineStep): Promise<Outcome> {
  const { vmId: id, vmName } = machine;
  const outcome = await attempt(`rebuild VM ${vmName}`, id, () => advance(machine, step));
  if (!isLasting(outcome) || isBeingDeleted(machine, step)) return outcome;

  await dropReplacement(machine, step);
  const message = `The rebuild is called off, with nothing destroyed: ${inWords(outcome.problem)}`;
  await endCommand(machine, step, "rebuild", "failed", message);
  return done;
}

async function dropReplacement(machine: MachineScope, step: MachineStep): Promise<void> {
  const { replacement } = step.state;
  await step.updateIfCurrent(({ state }) => delete state.replacement);
  if (replacement)
    await discardCopies(machine, step, { launch: replacement.launch, rebuiltAt: replacement.at });
}

/** For the secrets of a VM that is gone, or will not be made. */
async function discardCopies({ secrets }: MachineScope, step: MachineStep, copies: Copies): Promise<void> {
  if (step.dryRun || copies.rebuiltAt === step.state.rebuiltAt) return;
  for (const name of copiesOf(copies)) await secrets.replace(name, undefined);
}

export function isBeingDeleted({ vmId }: MachineScope, step: MachineStep): boolean {
  return step.find(vmId)?.operation?.action === "delete";
}

async function advance(machine: MachineScope, step: MachineStep): Promise<Outcome> {
  const { vmId: id, state } = machine;
  const target = targetIn(machine, step, virtualMachine, id);
  const actual = isBeingDeleted(machine, step) ? undefined : await read(target);

  const isUnderWay = state.replacement && (!actual || actual.provisioningState === "Deleting");
  if (!isUnderWay) {
    if (!state.rebuild || !awaitsRebuild(state)) {
      await dropReplacement(machine, step);
      return done;
    }
    const outcome =
      waitForOvertaken(machine, step, state.rebuild) ??
      waitIfStale(target, actual) ??
      (actual && mayBeOutdated(step, id, actual) ? waitForReads(target) : undefined) ??
      (actual && (await ownershipOf(target, actual, step.find(id))) !== "ours"
        ? (waitIfNew(target) ?? notOwned(virtualMachine, id))
        : await prepare(machine, step, state.rebuild, actual));
    if (outcome.state !== "done" || !step.state.replacement) return outcome;
  }

  const removal = (actual ?? step.find(id)) ? await remove(target) : done;
  if (removal.state !== "done") return removal;
  await step.updateIfCurrent((inventory) => takeUpReplacement(inventory, machine));
  await discardCopies(machine, step, state);
  return done;
}

function waitForOvertaken(
  { arm }: MachineScope,
  step: MachineStep,
  { notBefore = 0 }: Command,
): Outcome | undefined {
  const seconds = arm.listCache.secondsUntil(notBefore);
  if (seconds <= 0 || step.dryRun) return undefined;
  return { state: "waiting", reason: "Waiting for commands that were sent before the rebuild", seconds };
}

/** Makes every check, and puts on record what is to take the VM's place. */
async function prepare(
  machine: MachineScope,
  step: MachineStep,
  { at }: Command,
  actual: VirtualMachine | undefined,
): Promise<Outcome> {
  const providing = await provideAddedDisks(machine, step, actual);
  if (isUnfinished(providing)) return providing;
  const checked = await checkRebuild(machine, step, actual);
  if ("state" in checked) return checked;
  const { launch, choice, disks, secrets, description } = checked;
  if (!step.dryRun) for (const [name, value] of secrets) await machine.secrets.keep(name, value);

  const carriedOver = await carriedOverFrom(actual, machine, step);
  await step.updateIfCurrent((inventory) => {
    // Another run of this activity may have called it off.
    if (!awaitsRebuild(inventory.state)) return;
    // While they are attached is the last time that a VM which has never run can tell its disks from others'.
    for (const { id, fingerprint } of disks)
      Object.assign(inventory.resource(id), { made: true, fingerprint });
    if (inventory.state.replacement?.at !== at)
      inventory.addHistory({ action: "Rebuilding", resource: machine.vmId, message: description });
    inventory.state.replacement = { at, launch, choice, carriedOver };
  });
  if (isPending(machine.state.restart))
    await endCommand(
      machine,
      step,
      "restart",
      "failed",
      "The restart is given up, since the VM is being rebuilt",
    );
  return done;
}

function takeUpReplacement(inventory: Inventory<MachineState>, machine: MachineScope): void {
  const { state } = inventory;
  if (!state.replacement) return;
  const { at, launch, choice, carriedOver } = state.replacement;
  forgetWithChildren(inventory, machine.vmId);
  // They are now older than the VM, and so are attached to it, whether or not the last one ever ran.
  for (const entry of dataDiskIds(machine).map((id) => inventory.find(id)))
    if (entry?.fingerprint !== undefined) delete entry.madeWith;
  // The role has to follow the new VM's identity, which is then no repair of drift.
  for (const entry of inventory.resources)
    if (entry.service === roleAssignments.name) delete entry.generation;
  // An adopted VM's NICs stay as they were found.
  if (state.found) {
    const { adminUser, hostName, ...found } = state.found;
    state.found = { ...found, disks: declaredDisks(machine).map(({ id }) => id), isRebuilt: true };
  }

  // The new VM has the size and the OS disk that are declared, and owes nothing to a deallocation of the old.
  state.pendingEdit &&= {
    disks: state.pendingEdit.disks
      .filter(({ id }) => !isSame(id, osDiskId(machine)))
      .map(({ detachedFrom, ...edit }) => edit),
  };

  Object.assign(state, { rebuiltAt: at, launch, choice, carriedOver, isClearing: true });
  for (const stale of ["replacement", "vm", "loss", "refusals"] as const) state[stale] = undefined;
  inventory.markNotReady();
}
