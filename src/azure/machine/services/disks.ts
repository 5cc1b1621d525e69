import type { Outcome, Service } from "../../../engine/kind.js";
import type { Ledger } from "../../../engine/ledger.js";
import { attempt } from "../../arm/error-table.js";
import { disk } from "../../resources/compute.js";
import { waitIfStale } from "../../resources/lag.js";
import { isOurs, notOwned } from "../../resources/ownership.js";
import { each, removalService } from "../../resources/resource-service.js";
import { computeId, describe } from "../../resources/resource-type.js";
import { read } from "../../resources/target.js";
import type { MachineMemory } from "../memory.js";
import type { DataDisk } from "../schema/index.js";
import type { MachineFacts, MachineScope } from "../scope.js";

export function osDiskName({ vmName }: MachineFacts): string {
  return `${vmName}_OSDisk`;
}

export function dataDiskName({ vmName }: MachineFacts, { nameSuffix }: DataDisk): string {
  return `${vmName}_${nameSuffix}`;
}

/** The VM's write makes the disks, and its delete leaves them. This service puts them on record, and deletes them. */
export const disks: Service<MachineScope, MachineMemory> = {
  ...removalService({ name: "disks", condition: "DisksReady" }),

  reconcile(machine, ledger) {
    const { osDisk, dataDisks = [] } = machine.spec;
    // An ephemeral disk lives on the VM's host, and is not a resource.
    const osDisks = osDisk.diffDiskSettings ? [] : [osDiskName(machine)];
    const names = [...osDisks, ...dataDisks.map((dataDisk) => dataDiskName(machine, dataDisk))];
    return each(names, false, (name) => reserve(machine, ledger, computeId(machine.group, disk, name)));
  },
};

async function reserve(
  { arm, owner, vmId }: MachineScope,
  ledger: Ledger<MachineMemory>,
  id: string,
): Promise<Outcome> {
  // A VM write that may have been made has made the disks too.
  if (ledger.find(id) && ledger.find(vmId)) return { state: "done" };

  return attempt(`look for ${describe(disk, id)}`, id, async () => {
    const actual = await read({ arm, type: disk, id });
    if (actual && !isOurs(disk, actual, owner, ledger.find(id)))
      return waitIfStale({ ledger, type: disk, id }, actual) ?? notOwned(disk, id);
    await ledger.decide((entries) => (entries.resource(id).madeWith = vmId));
    return { state: "done" };
  });
}

/** To be called once the VM has made its disks. From then on each can be told from another of its name. */
export function fingerprintDisks(
  { arm, vmId }: MachineScope,
  ledger: Ledger<MachineMemory>,
): Promise<Outcome> {
  return attempt("read its disks", undefined, async () => {
    for (const { id } of ledger.resources.filter(
      (entry) => entry.madeWith === vmId && entry.fingerprint === undefined,
    )) {
      const actual = await read({ arm, type: disk, id });
      if (actual?.managedBy?.toLowerCase() !== vmId.toLowerCase()) continue;
      await ledger.update((entries) => (entries.resource(id).fingerprint = actual.uniqueId));
    }
    return { state: "done" };
  });
}
