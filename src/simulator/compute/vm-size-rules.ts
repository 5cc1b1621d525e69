import type { Size } from "../catalogue/listing.js";
import type { Cloud } from "../core/cloud.js";
import { assumed } from "../core/errors.js";
import { tierOf } from "./disks.js";
import type { Vm } from "./vm-schema.js";

export function requireSize(cloud: Cloud, { location, properties }: Vm): Size {
  const { vmSize } = properties.hardwareProfile;
  const size = cloud.offerings.findSize(location, vmSize);
  if (!size) throw assumed.invalidParameter("vmSize", `'${vmSize}' is not a VM size in ${location}.`);
  return size;
}

/** Refuses a VM that asks for more than its size has, whether it is being made or resized. */
export function checkFitsSize(vm: Vm, size: Size): void {
  const { networkProfile, storageProfile } = vm.properties;
  if (networkProfile.networkInterfaces.length > size.nics) {
    throw assumed.badRequest(
      "NetworkInterfaceCountExceeded",
      `${size.name} takes ${size.nics} network interfaces.`,
    );
  }
  if (storageProfile.dataDisks.filter(({ toBeDetached }) => !toBeDetached).length > size.dataDisks) {
    throw assumed.notAllowed(`${size.name} takes ${size.dataDisks} data disks.`);
  }
  checkStorage(vm, size);
  checkSecurity(vm, size);
}

function checkStorage({ location, envelope, properties }: Vm, size: Size): void {
  const { name } = size;
  const { osDisk, dataDisks } = properties.storageProfile;
  if (osDisk.diffDiskSettings && !size.has("EphemeralOSDiskSupported")) {
    throw assumed.badRequest("NotSupported", `${name} does not support an ephemeral OS disk.`);
  }
  const tiers = [osDisk, ...dataDisks].map(({ managedDisk }) => tierOf(managedDisk.storageAccountType ?? ""));
  if (tiers.includes("Premium") && !size.has("PremiumIO")) {
    throw assumed.invalidParameter(
      "managedDisk.storageAccountType",
      `${name} does not support premium storage.`,
    );
  }
  if (!tiers.includes("Ultra")) return;
  if (!properties.additionalCapabilities?.ultraSSDEnabled) {
    throw assumed.invalidParameter(
      "additionalCapabilities.ultraSSDEnabled",
      "An ultra disk needs ultraSSDEnabled.",
    );
  }
  if (!size.has("UltraSSDAvailable")) {
    throw assumed.invalidParameter("managedDisk.storageAccountType", `${name} does not support ultra disks.`);
  }
  if (!envelope.zones?.length && size.zones.length > 0) {
    throw assumed.invalidParameter("zones", `In ${location} a VM with an ultra disk must be in a zone.`);
  }
}

function checkSecurity({ properties }: Vm, size: Size): void {
  const { name } = size;
  const { encryptionAtHost, securityType, uefiSettings } = properties.securityProfile ?? {};
  if (encryptionAtHost && !size.has("EncryptionAtHostSupported")) {
    throw assumed.invalidParameter(
      "securityProfile.encryptionAtHost",
      `${name} does not support encryption at host.`,
    );
  }
  if (uefiSettings && !securityType) {
    throw assumed.badRequest("BadRequest", "uefiSettings needs a securityType.");
  }
  if (securityType === "TrustedLaunch" && size.has("TrustedLaunchDisabled")) {
    throw assumed.badRequest("BadRequest", `${name} does not support the security type TrustedLaunch.`);
  }
  if (securityType !== "ConfidentialVM") return;
  if (!size.has("ConfidentialComputingType")) {
    throw assumed.badRequest("BadRequest", `${name} does not support the security type ConfidentialVM.`);
  }
  const encryption = properties.storageProfile.osDisk.managedDisk.securityProfile?.securityEncryptionType;
  if (!encryption || !uefiSettings?.vTpmEnabled) {
    throw assumed.badRequest(
      "BadRequest",
      "A confidential VM needs a vTPM, and a securityEncryptionType on its OS disk.",
    );
  }
}
