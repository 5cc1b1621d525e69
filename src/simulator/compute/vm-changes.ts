import { changeNotAllowed, notAllowed } from "../core/errors.js";
import { checkOsProfileUnchanged } from "./vm-os-profile.js";
import type { Vm } from "./vm-schema.js";

type Readers = Record<string, (vm: Vm) => unknown>;

const fixed: Readers = {
  zones: ({ envelope }) => envelope.zones ?? [],
  priority: ({ properties }) => properties.priority ?? "Regular",
  "availabilitySet.id": ({ properties }) => properties.availabilitySet?.id,
  "securityProfile.securityType": ({ properties }) => properties.securityProfile?.securityType ?? "Standard",
};

const fixedWhileRunning: Readers = {
  "network interfaces": ({ properties }) => properties.networkProfile.networkInterfaces.map(({ id }) => id),
  "proximity placement group": ({ properties }) => properties.proximityPlacementGroup?.id,
  "maximum price": ({ properties }) => properties.billingProfile?.maxPrice ?? -1,
  "encryption at host": ({ properties }) => properties.securityProfile?.encryptionAtHost ?? false,
};

/** Refuses what cannot change on a VM that exists. Its disks have their own rules. */
export function checkChanges(vm: Vm, existing: Vm): void {
  const firstChanged = (readers: Readers): string | undefined =>
    Object.entries(readers).find(([, read]) => differ(read(vm), read(existing)))?.[0];

  const target = firstChanged(fixed);
  if (target) throw changeNotAllowed(target);
  if (changesImage(vm, existing)) throw changeNotAllowed("imageReference");
  checkOsProfileUnchanged(vm.properties.osProfile, existing.properties.osProfile);

  const setting = firstChanged(fixedWhileRunning);
  if (setting) throw notAllowed(`VM '${vm.name}' must be deallocated before a change of its ${setting}.`);
}

function changesImage(vm: Vm, existing: Vm): boolean {
  const { exactVersion, ...asked } = vm.properties.storageProfile.imageReference ?? {};
  const before = existing.properties.storageProfile.imageReference ?? {};
  return Object.entries(asked).some(([field, value]) => differ(value, before[field]));
}

function differ(one: unknown, other: unknown): boolean {
  return JSON.stringify([one]).toLowerCase() !== JSON.stringify([other]).toLowerCase();
}
