import type { Cloud } from "../core/cloud.js";
import type { Resource } from "../core/resource.js";
import { kinds } from "../kinds.js";

interface Status {
  code: string;
  level: "Info" | "Error";
  displayStatus: string;
  message?: string;
}

/** The run-time state of a VM and its extensions. */
export function instanceView(cloud: Cloud, vm: Resource): object {
  const extensions = cloud.resources.children(vm.id, kinds.extension).map((extension) => ({
    name: extension.name,
    type: `${extension.properties.publisher}.${extension.properties.type}`,
    typeHandlerVersion: extension.properties.typeHandlerVersion,
    statuses: [provisioningStatus(extension)],
  }));
  return {
    extensions: extensions.length > 0 ? extensions : undefined,
    statuses: [provisioningStatus(vm), ...powerStatus(vm)],
  };
}

function provisioningStatus({ state, failure }: Resource): Status {
  const word = state.toLowerCase();
  const displayStatus = `Provisioning ${word}`;
  if (!failure) return { code: `ProvisioningState/${word}`, level: "Info", displayStatus };
  return {
    code: `ProvisioningState/${word}/${failure.code}`,
    level: "Error",
    displayStatus,
    message: failure.message,
  };
}

/** `Failed` speaks only of the last operation: a VM that once started still runs, and one that never did has no power state. */
function powerStatus({ provisioned, state }: Resource): Status[] {
  if (!provisioned && (state === "Failed" || state === "Deleting")) return [];
  const power = provisioned ? "running" : "starting";
  return [{ code: `PowerState/${power}`, level: "Info", displayStatus: `VM ${power}` }];
}
