import { SearchFailed, type Surveyor } from "../../engine/contract/index.js";
import { ArmError } from "../arm/arm-error.js";
import { azureClusterSchema, type AzureCluster } from "../cluster/schema/index.js";
import type { ClusterState } from "../cluster/scope.js";
import type { AzureDependencies } from "../dependencies.js";
import { azureMachineSchema } from "../machine/schema/index.js";
import { listSubscriptions } from "../orphans/search.js";
import { inspectCluster, inspectMachine, type MachineObject } from "./findings.js";
import { Snapshot } from "./snapshot.js";
import { unrecordedIn } from "./unrecorded.js";

/** Compares restored records with the subscriptions that the search for orphans goes through. */
export function surveyor(azure: AzureDependencies): Surveyor {
  return async (objects) => {
    const installation = await azure.installation.idIfAny();
    const snapshot = new Snapshot(installation === undefined ? [] : await listSubscriptions(azure, objects));
    return {
      async inspect(object, restoredAt) {
        const { ref, state, resources } = object;
        if (ref.kind === azureClusterSchema.kind) {
          const { subscriptionID } = (object.manifest as AzureCluster).spec;
          snapshot.requireListed(subscriptionID ?? azure.clients.access.defaultSubscriptionId);
        }
        if (state === undefined) return ref.kind === azureMachineSchema.kind ? { isUnmade: true } : {};
        if (ref.kind === azureMachineSchema.kind)
          return inspectMachine(snapshot, object as MachineObject, restoredAt).catch(asSearchFailure);
        if (ref.kind !== azureClusterSchema.kind) return {};
        return inspectCluster(snapshot, (state as ClusterState).owner, resources).catch(asSearchFailure);
      },
      unrecorded: (objects) =>
        unrecordedIn(snapshot, azure, installation ?? "", objects).catch(asSearchFailure),
    };
  };
}

function asSearchFailure(error: unknown): never {
  throw error instanceof ArmError ? new SearchFailed(`Could not read a resource: ${error.message}`) : error;
}
