import { badRequest, invalidParameter, notAllowed } from "../core/errors.js";
import { requireRegion } from "../regions.js";
import { tierOf } from "./disks.js";
import { findSize, type Size } from "./sizes.js";
import type { Vm } from "./vm-schema.js";

export function requireSize({ location, properties }: Vm): Size {
  const { vmSize } = properties.hardwareProfile;
  const size = findSize(vmSize);
  if (!size) throw invalidParameter("vmSize", `'${vmSize}' is not a VM size in ${location}.`);
  return size;
}

/** Refuses a VM that asks for more than its size has, whether it is being made or resized. */
export function checkFitsSize(vm: Vm, size: Size): void {
  const { networkProfile, storageProfile } = vm.properties;
  if (networkProfile.networkInterfaces.length > size.nics) {
    throw badRequest("NetworkInterfaceCountExceeded", `${size.name} takes ${size.nics} network interfaces.`);
  }
  if (storageProfile.dataDisks.length > size.dataDisks) {
    throw notAllowed(`${size.name} takes ${size.dataDisks} data disks.`);
  }
  checkStorage(vm, size);
  checkSecurity(vm, size);
}

function checkStorage({ location, envelope, properties }: Vm, { name, features }: Size): void {
  const { osDisk, dataDisks } = properties.storageProfile;
  if (osDisk.diffDiskSettings && !features.has("ephemeralDisk")) {
    throw badRequest("NotSupported", `${name} does not support an ephemeral OS disk.`);
  }
  const tiers = [osDisk, ...dataDisks].map(({ managedDisk }) => tierOf(managedDisk.storageAccountType ?? ""));
  if (tiers.includes("Premium") && !features.has("premiumStorage")) {
    throw invalidParameter("managedDisk.storageAccountType", `${name} does not support premium storage.`);
  }
  if (!tiers.includes("Ultra")) return;
  if (!properties.additionalCapabilities?.ultraSSDEnabled) {
    throw invalidParameter("additionalCapabilities.ultraSSDEnabled", "An ultra disk needs ultraSSDEnabled.");
  }
  if (!features.has("ultraDisks")) {
    throw invalidParameter("managedDisk.storageAccountType", `${name} does not support ultra disks.`);
  }
  if (!envelope.zones?.length && requireRegion(location).zones.length > 0) {
    throw invalidParameter("zones", `In ${location} a VM with an ultra disk must be in a zone.`);
  }
}

function checkSecurity({ properties }: Vm, { name, features }: Size): void {
  const { encryptionAtHost, securityType, uefiSettings } = properties.securityProfile ?? {};
  if (encryptionAtHost && !features.has("encryptionAtHost")) {
    throw invalidParameter(
      "securityProfile.encryptionAtHost",
      `${name} does not support encryption at host.`,
    );
  }
  if (uefiSettings && !securityType) {
    throw badRequest("BadRequest", "uefiSettings needs a securityType.");
  }
  if (securityType === "TrustedLaunch" && !features.has("trustedLaunch")) {
    throw badRequest("BadRequest", `${name} does not support the security type TrustedLaunch.`);
  }
  if (securityType !== "ConfidentialVM") return;
  if (!features.has("confidential")) {
    throw badRequest("BadRequest", `${name} does not support the security type ConfidentialVM.`);
  }
  const encryption = properties.storageProfile.osDisk.managedDisk.securityProfile?.securityEncryptionType;
  if (!encryption || !uefiSettings?.vTpmEnabled) {
    throw badRequest(
      "BadRequest",
      "A confidential VM needs a vTPM, and a securityEncryptionType on its OS disk.",
    );
  }
}
