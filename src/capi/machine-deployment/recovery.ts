import type {
  Finding,
  FleetRecovery,
  Instruction,
  ObjectContext,
  RelatedObjects,
  ResolveContext,
  UnrecordedMachine,
} from "../../engine/contract/index.js";
import type { RelatedMachine } from "../fleet/member.js";
import { isMemberName, parentNameOf, prefixOf } from "../fleet/names.js";
import {
  censusOf,
  machinesAmong,
  mayBeShortenedFrom,
  shortenedBeyondReach,
  unrecordedMachines,
} from "../fleet/recovery.js";
import { machineSchema, machineSetSchema, type MachineDeployment } from "../schema/index.js";
import { ownedSetOf, type OwnedSet, type RelatedSet } from "./owned-sets.js";
import { decideRollout } from "./rollout.js";

/** The newest set that the deployment has made since the backup, as its machines' names tell. */
export function unrecordedSetOf(
  deployment: string,
  sets: readonly OwnedSet[],
  unrecorded: readonly UnrecordedMachine[],
): string | undefined {
  return unrecorded
    .map(({ name }) => parentNameOf(name))
    .find(
      (set) => set !== undefined && isMemberName(deployment, set) && !sets.some(({ name }) => name === set),
    );
}

/** It takes back only one set that it has made since. */
export async function wouldDouble(
  deployment: ObjectContext<MachineDeployment, unknown>,
  related: RelatedObjects,
  unrecorded: readonly UnrecordedMachine[],
): Promise<UnrecordedMachine[]> {
  const { ref, manifest } = deployment;
  const found: RelatedSet[] = await related.members(machineSetSchema, prefixOf(ref.name));
  const sets = found.map(ownedSetOf);
  const machines = machinesAmong(unrecorded, manifest.spec.clusterName);
  const newest = unrecordedSetOf(ref.name, sets, machines);
  const isOfOlder = (machine: UnrecordedMachine): boolean =>
    machine.hasVm && (unrecordedSetOf(ref.name, sets, [machine]) ?? newest) !== newest;
  return [...machines.filter(isOfOlder), ...shortenedBeyondReach(deployment, unrecorded)];
}

/** Brings each set down to the machines that it still has. An old one would otherwise make what the rollout has deleted. */
export async function recoverDeployment(
  { ref, manifest }: ObjectContext<MachineDeployment, unknown>,
  related: RelatedObjects,
  { now, restartedAt }: ResolveContext,
  gone: ReadonlyMap<string, Finding>,
): Promise<FleetRecovery> {
  const found: RelatedSet[] = await related.members(machineSetSchema, prefixOf(ref.name));
  const sets = found.map(ownedSetOf);
  const unrecorded = await unrecordedMachines(related, manifest.spec.clusterName);
  const { create, current, bounds } = decideRollout(manifest, sets, now, restartedAt);

  const next = create && unrecordedSetOf(ref.name, sets, unrecorded);
  if (gone.size === 0 && next === undefined) return { instructions: [], isShort: false };

  const machines: RelatedMachine[] = await related.all(machineSchema);
  let total = unrecorded.filter(({ name }) => next !== undefined && isMemberName(next, name)).length;
  let hasCurrentLost = false;
  const instructions: Instruction[] = [];
  for (const own of sets) {
    const { ref, uid, marks, manifest } = own.set;
    const { deletions, size, unmade } = censusOf(ref, machines, unrecorded, gone, next !== undefined);
    total += size + unmade;
    if (deletions.length === 0 && (next === undefined || size >= own.wanted)) continue;
    hasCurrentLost ||= own === current && deletions.length > unmade;
    instructions.push(...deletions);
    const spec = { ...manifest.spec, replicas: Math.min(own.wanted, size) };
    if (marks) instructions.push({ action: "update", objects: [{ ref, uid, marks, spec }] });
  }
  // A rollout accounts for its old machines, though it may have been caught between a delete and a create.
  const shortened = unrecorded.filter((machine) => mayBeShortenedFrom(ref.name, machine));
  const slack = hasCurrentLost ? 0 : bounds.unavailable + shortened.length;
  return { instructions, isShort: total < bounds.replicas - slack };
}
