import { waitingForDeleting } from "../../capi/provider/readiness.js";
import { apiServerPortOf, clusterSchema } from "../../capi/schema/index.js";
import {
  invalid,
  type ObjectContext,
  type RelatedObjects,
  type Resolution,
  type ResolveContext,
  type ResourceKind,
} from "../../engine/contract/index.js";
import { connect } from "../connect.js";
import type { AzureDependencies } from "../dependencies.js";
import { keepLogin } from "../identity/cluster-login.js";
import { findLogin } from "../identity/find-login.js";
import { breachesOf, fieldUsesIn } from "../limits/uses.js";
import { azureMachineSchema, type AzureMachine } from "../machine/schema/index.js";
import type { MachineState } from "../machine/state.js";
import { fieldOf } from "../resources/compare.js";
import { typeOf } from "../resources/registry.js";
import { describe, parseId, type ArmModel } from "../resources/resource-type.js";
import { holdsReservedWord } from "../schema/dns-names.js";
import { mayAdopt } from "./adoption.js";
import { waitForNetworkUsers } from "./other-clusters.js";
import { clusterRelease } from "./release.js";
import { subnetRepair } from "./repair/task.js";
import { azureClusterSchema, type AzureCluster } from "./schema/index.js";
import { repairFlags } from "./schema/warnings.js";
import { clusterFacts, type ClusterFacts, type ClusterScope, type ClusterState } from "./scope.js";
import type { ClusterService } from "./define-service.js";
import { bastionHosts } from "./services/bastion-hosts.js";
import { failureDomains } from "./services/failure-domains.js";
import { loadBalancers } from "./services/load-balancers.js";
import { natGateways } from "./services/nat-gateways.js";
import { peerings } from "./services/peerings.js";
import { privateDNSLinks, privateDNSRecords, privateDNSZones } from "./services/private-dns.js";
import { privateEndpoints } from "./services/private-endpoints.js";
import { publicIPs } from "./services/public-ips.js";
import { resourceGroups } from "./services/resource-groups.js";
import { routeTables } from "./services/route-tables.js";
import { isExposure, securityGroups } from "./services/security-groups.js";
import { subnets } from "./services/subnets.js";
import { virtualNetworks } from "./services/virtual-networks.js";
import { clusterStatus, completeCluster } from "./status.js";
import { nameSubnets } from "./subnets/naming.js";
import { nodesShareApiServerRule, rulesSoFar } from "./subnets/security-rules.js";
import { hasUndeclaredSshRule } from "./subnets/ssh-access.js";
import { networkWarningsOnApply } from "./warnings.js";

const clusterServices: ClusterService[] = [
  failureDomains,
  resourceGroups,
  virtualNetworks,
  securityGroups,
  routeTables,
  publicIPs,
  natGateways,
  subnets,
  peerings,
  loadBalancers,
  privateDNSZones,
  privateDNSLinks,
  privateDNSRecords,
  privateEndpoints,
  bastionHosts,
];

export function createKind({
  azure,
}: {
  azure: AzureDependencies;
}): ResourceKind<AzureCluster, ClusterState, ClusterScope> {
  return {
    sort: "resource",
    role: "cluster",
    schema: azureClusterSchema,
    services: clusterServices.map(waitForNetworkUsers),
    tasks: [subnetRepair],
    drift: {
      triggers: ["nudge", "timer"],
      members: {
        schema: azureMachineSchema,
        read: ({ arm, readCache }, id) => readCache.read(arm, typeOf(id), id),
      },
      isExposure,
    },
    release: clusterRelease,
    warnings: async (cluster) => [
      ...breachesOf(fieldUsesIn(cluster.spec), azure.clients.access.limits),
      ...(await networkWarningsOnApply(azure.objects, cluster, azure.clients.access.defaultSubscriptionId)),
    ],
    resolve: (object, related, context) => resolveCluster(azure, object, related, context),
    connect(object, purpose) {
      const { ref, manifest, state } = object;
      const { objects, leftovers } = azure;
      const { account, owner } = state;
      const fieldUses = fieldUsesIn({ ...manifest.spec, subscriptionID: account.subscriptionId });
      const facts = {
        ...clusterFacts(manifest, state),
        ref,
        manifest,
        owner,
        objects,
        leftovers,
        isRecovering: object.isRecovering,
        mayAdopt: (id: string, actual: ArmModel) => mayAdopt(azure, object, id, actual),
      };
      return connect(azure, { cluster: manifest.metadata, account, fieldUses }, purpose, facts);
    },
    describe: (id) => describe(typeOf(id), id),
    complete: completeCluster,
    status: ({ manifest, state, resources }) => clusterStatus(manifest, state, resources),
  };
}

async function resolveCluster(
  { clients: { access }, installation }: AzureDependencies,
  object: ObjectContext<AzureCluster, ClusterState | undefined>,
  related: RelatedObjects,
  { nudges }: ResolveContext,
): Promise<Resolution<ClusterState>> {
  const { ref, uid, manifest, state, resources, secrets } = object;
  const { spec, metadata } = manifest;
  const cluster = await related.declaredOwner(clusterSchema);
  if (cluster?.status.phase === "Deleting" && !state)
    return { result: "waiting", wait: waitingForDeleting("Owner", cluster) };

  const search = await findLogin(related, manifest);
  if (search.result !== "found") return search;

  // What has been made stays in its subscription, even if the app's default changes.
  const subscriptionId = state?.account.subscriptionId ?? spec.subscriptionID ?? access.defaultSubscriptionId;
  if (subscriptionId === undefined) {
    const advice =
      "Set AZURE_SUBSCRIPTION_ID for the app and refresh, or apply the cluster anew with spec.subscriptionID.";
    return { result: "failed", failure: invalid("The cluster names no subscription", advice) };
  }
  const account = { subscriptionId, environment: spec.azureEnvironment };

  const inputs = {
    clusterName: cluster?.ref.name ?? ref.name,
    apiServerPort: apiServerPortOf(cluster?.manifest),
    login: await keepLogin(secrets, search.login),
  };
  // They do not raise the generation, so they must start a pass this way.
  const flags = repairFlags.flatMap((flag) =>
    metadata.annotations?.[flag] === undefined ? [] : [flag, metadata.annotations[flag]],
  );
  const owner = state?.owner ?? (await installation.ownerTagValue(uid));
  const onRecord = resources
    .filter(({ service }) => service === subnets.name)
    .map(({ id }) => parseId(id).name.toLowerCase());
  const naming = nameSubnets(ref.name, spec, state, new Set(onRecord));
  const facts = clusterFacts(manifest, { ...state, ...inputs, account, owner, ...naming });
  const controlPlane = await findControlPlane(facts, related, nudges);
  const hadOpenSsh = state?.hadOpenSsh ?? (hasUndeclaredSshRule(facts, resources) || undefined);
  const hasDnsLabel = resources.some(
    ({ made, properties }) => made && fieldOf(properties, "dnsSettings") !== undefined,
  );
  const avoidsReservedWord =
    state?.avoidsReservedWord ?? ((holdsReservedWord(ref.name) && !hasDnsLabel) || undefined);
  // A cluster that has made nothing cannot know yet that it has something to take back.
  const mayHaveRules =
    object.isRecovering || !resources.some(({ made }) => made) ? rulesSoFar(facts) : undefined;
  return {
    result: "resolved",
    state: { ...facts.state, controlPlane, hadOpenSsh, avoidsReservedWord, mayHaveRules },
    inputs: [
      inputs,
      cluster?.refreshes ?? 0,
      ...flags,
      // Each has a port to close. A check for drift would not come to a cluster that has failed or is held up.
      ...(hadOpenSsh ? ["hadOpenSsh"] : []),
      ...(controlPlane?.exists === false ? ["noControlPlane"] : []),
    ],
  };
}

/** It reads every machine's record, so only after a nudge, which a control-plane machine gives as it comes and goes. */
async function findControlPlane(
  cluster: ClusterFacts,
  related: RelatedObjects,
  nudges: number,
): Promise<ClusterState["controlPlane"]> {
  if (!nodesShareApiServerRule(cluster)) return undefined;
  if (cluster.state.controlPlane?.nudges === nudges) return cluster.state.controlPlane;
  const machines = await related.users<AzureMachine, MachineState>(azureMachineSchema);
  return { exists: machines.some(({ state }) => state?.placement.role === "control-plane"), nudges };
}
