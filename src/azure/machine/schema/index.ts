import type { KindSchema, SecretMap } from "../../../manifests/index.js";
import { reviewMachineChange } from "./changes.js";
import { versions } from "./versions.js";
import type { AzureMachine } from "./versions.js";
import { machineWarnings } from "./warnings.js";

export type { AzureMachineSpec, NetworkInterface } from "./defaults.js";
export { isUltra } from "./disks.js";
export type { DataDisk, ManagedDisk, OsDisk } from "./disks.js";
export type { VmExtension } from "./fields.js";
export type { Image } from "./image.js";
export { v1alpha3, v1beta1 } from "./versions.js";
export type { AzureMachine } from "./versions.js";

function protectedSettingsOf({ spec }: AzureMachine): SecretMap[] {
  return (spec.vmExtensions ?? []).flatMap(({ name, protectedSettings }, index) => {
    const path = ["spec", "vmExtensions", index, "protectedSettings"];
    return protectedSettings ? [{ id: name, path, values: protectedSettings }] : [];
  });
}

export const azureMachineSchema: KindSchema<AzureMachine> = {
  kind: "AzureMachine",
  versions,
  warnings: machineWarnings,
  reviewChange: reviewMachineChange,
  secretMaps: protectedSettingsOf,
};
