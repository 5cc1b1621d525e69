import { azureClusterKind } from "../azure/cluster/kind.js";
import type { AzureDependencies } from "../azure/dependencies.js";
import { azureClusterIdentityKind } from "../azure/identity/kind.js";
import { azureMachineKind } from "../azure/machine/kind.js";
import type { Kind } from "../engine/kind.js";
import { secretKind } from "../engine/secret-kind.js";
import { clusterKind } from "../fleet/cluster.js";
import { machineKind } from "../fleet/machine.js";

/** Every kind, each after those that it reads. An apply stores its documents in this order. */
export function createKinds(azure: AzureDependencies): Kind[] {
  return [
    secretKind,
    azureClusterIdentityKind,
    clusterKind,
    machineKind,
    azureClusterKind(azure),
    azureMachineKind(azure),
  ];
}
