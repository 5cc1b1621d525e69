import type { VirtualMachine } from "@azure/arm-compute";
import { done, isUnfinished, type Outcome } from "../../../engine/contract/index.js";
import { attempt } from "../../arm/attempt.js";
import { findTag } from "../../resources/owner-tags.js";
import { ownershipOf } from "../../resources/ownership.js";
import type { InventoryReader } from "../../resources/resource-service.js";
import { waitIfNew, waitIfStale } from "../../resources/stale-reads.js";
import { mergeTags, setTags } from "../../resources/tags.js";
import { read, targetIn } from "../../resources/target.js";
import { virtualMachine } from "../../resources/types/compute.js";
import type { MachineStep } from "../define-service.js";
import { deallocateOnce } from "../power/deallocate.js";
import { explainOutage } from "../power/eviction.js";
import type { MachineScope } from "../scope.js";
import { powerStateOf } from "../services/power.js";
import { tagsOf } from "../services/tags.js";
import type { CarriedOver } from "./state.js";

// A new VM gets two things from the old that no manifest says: other people's tags, and being off.

/** With what an earlier rebuild has yet to give to this VM. */
export async function carriedOverFrom(
  actual: VirtualMachine | undefined,
  machine: MachineScope,
  inventory: InventoryReader,
): Promise<CarriedOver> {
  const { vmId, state } = machine;
  const ours = mergeTags(inventory.find(vmId)?.tags, tagsOf(machine, vmId));
  const others = Object.entries(actual?.tags ?? {}).filter(
    ([name]) => !findTag(ours, name) && !name.toLowerCase().startsWith("millwright-"),
  );
  const wasOff = actual && (await isOffByChoice(actual, machine));
  return {
    tags: mergeTags(state.carriedOver?.tags, Object.fromEntries(others)),
    wasOff: wasOff ? { word: state.power?.word } : state.carriedOver?.wasOff,
  };
}

/** Nobody chose an eviction, a create that failed or is under way, or the deallocation for an edit. */
async function isOffByChoice(actual: VirtualMachine, machine: MachineScope): Promise<boolean> {
  const { spec, state } = machine;
  // Azure cannot deallocate a VM with an ephemeral OS disk.
  if (spec.osDisk.diffDiskSettings) return false;
  if (state.power?.state) return state.power.state === "deallocated";
  const isMade = state.vm ?? (state.rebuiltAt !== undefined && actual.provisioningState === "Succeeded");
  const powerState = powerStateOf(actual) ?? "running";
  const isUnchosen = !isMade || state.loss !== undefined || state.pendingEdit?.downtime?.wasRunning;
  if (powerState === "running" || isUnchosen) return false;
  // No check may have seen the eviction yet, nor even the VM that the last rebuild made.
  const { vm = { isSpot: actual.priority === "Spot" || undefined, createdAt: state.rebuiltAt } } = state;
  const seen = { ...state, vm: { ...vm, powerState } };
  const { cause, refusal } = (await explainOutage(machine, seen)) ?? {};
  // A log that is down now is not asked again, and an eviction is the likelier cause.
  const isLogDown = cause === undefined && refusal !== undefined && refusal !== "AuthorizationFailed";
  return cause !== "evicted" && !isLogDown;
}

export async function restoreCarriedOver(
  machine: MachineScope,
  step: MachineStep,
  { tags, wasOff }: CarriedOver,
): Promise<Outcome> {
  if (wasOff && wasOff.word === machine.state.power?.word) {
    const outcome = await deallocateOnce(machine, step);
    if (isUnfinished(outcome)) return outcome;
    await step.update(({ state }) => delete state.carriedOver?.wasOff);
  }
  if (Object.keys(tags).length === 0 || step.dryRun) return done;

  const { vmId: id, vmName } = machine;
  const target = targetIn(machine, step, virtualMachine, id);
  return attempt(`give VM ${vmName} its old tags`, id, async () => {
    const actual = await read(target);
    if (!actual) return waitIfStale(target, actual) ?? done;
    if ((await ownershipOf(target, actual, step.find(id))) !== "ours") return waitIfNew(target) ?? done;
    const lacking = Object.entries(tags).filter(([name]) => !findTag(actual.tags, name));
    if (lacking.length > 0) await setTags(target, actual, Object.fromEntries(lacking));
    return done;
  });
}
