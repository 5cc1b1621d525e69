import { invalid, type Kind, type Preparation, type Relatives, type Subject } from "../../engine/kind.js";
import { clusterSchema } from "../../fleet/schema/index.js";
import type { AzureDependencies } from "../dependencies.js";
import { guard, type Guarded, type Petition } from "../guard.js";
import { keepLogin } from "../identity/cluster-login.js";
import { findLogin } from "../identity/find-login.js";
import { breachesOf, mentionsIn } from "../limits/uses.js";
import { azureClusterSchema, type AzureCluster } from "./schema/index.js";
import { clusterScope, type ClusterMemory, type ClusterScope } from "./scope.js";
import { failureDomains } from "./services/failure-domains.js";
import { loadBalancers } from "./services/load-balancers.js";
import { publicIPs } from "./services/public-ips.js";
import { resourceGroups } from "./services/resource-groups.js";
import { securityGroups } from "./services/security-groups.js";
import { subnets } from "./services/subnets.js";
import { virtualNetworks } from "./services/virtual-networks.js";
import { clusterObservations, completeCluster } from "./status.js";
import { firstNodeSubnetName } from "./subnet-layout.js";

const clusterServices = [
  failureDomains,
  resourceGroups,
  virtualNetworks,
  securityGroups,
  publicIPs,
  subnets,
  loadBalancers,
];

const defaultApiServerPort = 6443;

export function azureClusterKind(
  azure: AzureDependencies,
): Kind<AzureCluster, ClusterMemory, Guarded<ClusterScope>> {
  return {
    schema: azureClusterSchema,
    services: clusterServices.map((service) => guard(azure, service)),
    advise: ({ spec }) => Promise.resolve(breachesOf(mentionsIn(spec), azure.clients.access.limits)),
    prepare: (subject, relatives) => prepareCluster(azure, subject, relatives),
    scope: ({ manifest, memory }) => ({
      petition: petitionOf(manifest, memory),
      with: (arm) => clusterScope(manifest, memory, arm),
    }),
    complete: completeCluster,
    observations: ({ manifest, memory }) => clusterObservations(manifest, memory),
  };
}

function petitionOf({ metadata, spec }: AzureCluster, { account }: ClusterMemory): Petition {
  const mentions = mentionsIn({ ...spec, subscriptionID: account.subscriptionId });
  return { cluster: metadata, account, mentions };
}

async function prepareCluster(
  { clients: { access }, installation }: AzureDependencies,
  { ref, uid, manifest, memory, secrets }: Subject<AzureCluster, ClusterMemory | undefined>,
  relatives: Relatives,
): Promise<Preparation<ClusterMemory>> {
  const { spec } = manifest;
  const cluster = await relatives.claimant(clusterSchema);
  if (cluster?.status.phase === "Deleting" && !memory) {
    const message = `Waiting for Cluster ${cluster.ref.name}, which is being deleted`;
    return { state: "waiting", wait: { reason: "WaitingForOwner", message } };
  }

  const search = await findLogin(relatives, manifest);
  if (search.state !== "found") return search;

  // What has been made stays in its subscription, even if the app's default changes.
  const subscriptionId =
    memory?.account.subscriptionId ?? spec.subscriptionID ?? access.defaultSubscriptionId;
  if (subscriptionId === undefined) {
    const advice =
      "Set AZURE_SUBSCRIPTION_ID for the app and refresh, or apply the cluster anew with spec.subscriptionID.";
    return { state: "failed", failure: invalid("The cluster names no subscription", advice) };
  }
  const account = { subscriptionId, environment: spec.azureEnvironment };

  const inputs = {
    clusterName: cluster?.ref.name ?? ref.name,
    apiServerPort: cluster?.manifest.spec.clusterNetwork?.apiServerPort ?? defaultApiServerPort,
    login: await keepLogin(secrets, search.login),
  };
  const firstNodeSubnet = memory?.firstNodeSubnet ?? firstNodeSubnetName(ref.name, spec);
  const owner = memory?.owner ?? (await installation.ownerMark(uid));
  return {
    state: "prepared",
    memory: { ...memory, ...inputs, account, owner, firstNodeSubnet },
    inputs: [inputs, cluster?.refreshes ?? 0],
  };
}
