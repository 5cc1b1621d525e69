import type {
  Finding,
  FleetRecovery,
  Instruction,
  ObjectContext,
  RelatedObjects,
  UnrecordedMachine,
} from "../../engine/contract/index.js";
import { isProtected } from "../../manifests/index.js";
import { isLeaving, parentOf } from "../adoption.js";
import { machineSchema, type MachineDeployment, type MachineSet } from "../schema/index.js";
import type { RelatedMachine } from "./member.js";
import { isMemberName, prefixOf } from "./names.js";

// After a restore, a fleet's records have machines that it has deleted since, and lack those that it has made.

/** The machines of that cluster which exist only in the cloud, the newest first. */
export async function unrecordedMachines(
  related: RelatedObjects,
  clusterName: string,
): Promise<UnrecordedMachine[]> {
  return machinesAmong(await related.unrecorded(machineSchema), clusterName);
}

/** A machine is there once for each of its parts. */
export function machinesAmong(all: readonly UnrecordedMachine[], clusterName: string): UnrecordedMachine[] {
  const parts = all
    .filter((machine) => machine.clusterName === clusterName)
    .sort((a, b) => Number(b.hasVm) - Number(a.hasVm) || b.createdAt - a.createdAt);
  const byName = new Map<string, UnrecordedMachine>();
  for (const part of parts) if (!byName.has(part.name)) byName.set(part.name, part);
  return [...byName.values()];
}

/** Such a name tells no set. One that makes its members again comes to it, since their names follow from its `uid`. */
export function mayBeShortenedFrom(fleet: string, { name, stem }: UnrecordedMachine): boolean {
  if (stem === undefined || isMemberName(fleet, stem) || isMemberName(fleet, name)) return false;
  return name.startsWith(prefixOf(fleet)) || prefixOf(fleet).startsWith(stem);
}

/** A fleet that has never run may have been applied anew, and its `uid` then leads to other names. */
export function shortenedBeyondReach(
  { ref, manifest, state }: ObjectContext<MachineSet | MachineDeployment, unknown>,
  unrecorded: readonly UnrecordedMachine[],
): UnrecordedMachine[] {
  if (state !== undefined || !manifest.spec.replicas) return [];
  return machinesAmong(unrecorded, manifest.spec.clusterName).filter((one) =>
    mayBeShortenedFrom(ref.name, one),
  );
}

export interface Census {
  /** Takes those that are gone off the records. */
  deletions: Instruction[];
  /** How many it has in the cloud, on record or not. */
  size: number;
  /** How many of the deletions are of machines that were yet to be made. */
  unmade: number;
}

/**
 * Counts the machines of one set or control plane. `gone` is by the name of the infrastructure object. One that was
 * yet to be made would be made beside those that have taken its place, in this set or, if `isReplaced`, in the next.
 */
export function censusOf(
  parent: { kind: string; name: string },
  machines: readonly RelatedMachine[],
  unrecorded: readonly UnrecordedMachine[],
  gone: ReadonlyMap<string, Finding>,
  isReplaced = false,
): Census {
  const members = machines.filter(({ manifest, status }) => {
    const { kind, name } = parentOf(manifest) ?? {};
    return kind === parent.kind && name === parent.name && !isLeaving(status);
  });
  const since = unrecorded.filter(({ name }) => isMemberName(parent.name, name));
  const findingOf = ({ manifest }: RelatedMachine): Finding | undefined =>
    gone.get(manifest.spec.infrastructureRef.name);
  const lost = members.filter((member) => {
    const finding = findingOf(member);
    if (!finding?.isUnmade) return finding !== undefined;
    return (isReplaced || since.length > 0) && !isProtected(member.manifest);
  });
  // A control plane destroys no disk of its own accord.
  const mayGo = (member: RelatedMachine): boolean =>
    !isProtected(member.manifest) && (parent.kind === "MachineSet" || !findingOf(member)?.hasDisks);
  return {
    deletions: lost.filter(mayGo).map(({ ref }) => ({ action: "delete", ref })),
    size: members.length - lost.length + since.length,
    unmade: lost.filter((member) => findingOf(member)?.isUnmade).length,
  };
}

/** For a set or a control plane that no deployment keeps. */
export async function recoverMachines(
  {
    ref,
    replicas = 0,
    clusterName = "",
  }: { ref: { kind: string; name: string }; replicas?: number; clusterName?: string },
  related: RelatedObjects,
  gone: ReadonlyMap<string, Finding>,
): Promise<FleetRecovery> {
  if (gone.size === 0) return { instructions: [], isShort: false };
  const unrecorded = await unrecordedMachines(related, clusterName);
  const { deletions, size, unmade } = censusOf(ref, await related.all(machineSchema), unrecorded, gone);
  return { instructions: deletions, isShort: size + unmade < replicas };
}
