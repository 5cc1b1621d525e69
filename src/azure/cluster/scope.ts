import type { Account } from "../arm/access.js";
import type { Arm } from "../arm/arm.js";
import { virtualNetwork } from "../resources/network.js";
import type { AzureScope } from "../resources/resource-service.js";
import { groupId, networkId, type Tags } from "../resources/resource-type.js";
import { mergeTags, ownTags } from "../resources/tags.js";
import type { AzureCluster, AzureClusterSpec } from "./schema/index.js";
import { subnetLayout, type SubnetLayout } from "./subnet-layout.js";

export interface ClusterMemory {
  account: Account;
  owner: string;
  /** The name of its Cluster, or its own if it has none. */
  clusterName: string;
  apiServerPort: number;
  /** The default name of the first node subnet. It must not change when that subnet comes to be declared. */
  firstNodeSubnet: string;
  /** A digest of its identity and secret, if it has an identity. A change starts a pass, of its machines too. */
  login?: string;

  // The services learn the rest.

  zones?: string[];
  /** Whether the virtual network was made or found, and what it turned out to be. */
  network?: { managed: boolean; ipv6: boolean };
  subnetsWithNatGateway?: string[];
}

/** What follows from a cluster's manifest and memory alone. */
export interface ClusterFacts {
  /** The AzureCluster's own name, from which its resources are named. */
  readonly name: string;
  readonly spec: AzureClusterSpec;
  readonly memory: Readonly<ClusterMemory>;
  /** The IDs of its resource group, of the network's resource group, and of the network. */
  readonly group: string;
  readonly networkGroup: string;
  readonly vnet: string;
}

export type ClusterScope = ClusterFacts & AzureScope;

export function clusterFacts(
  { metadata: { name }, spec }: AzureCluster,
  memory: ClusterMemory,
): ClusterFacts {
  const { subscriptionId } = memory.account;
  const { vnet } = spec.networkSpec;
  const networkGroup = groupId(subscriptionId, vnet?.resourceGroup ?? spec.resourceGroup);
  return {
    name,
    spec,
    memory,
    group: groupId(subscriptionId, spec.resourceGroup),
    networkGroup,
    vnet: networkId(networkGroup, virtualNetwork, vnet?.name ?? `${name}-vnet`),
  };
}

export function clusterScope(cluster: AzureCluster, memory: ClusterMemory, arm: Arm): ClusterScope {
  return { ...clusterFacts(cluster, memory), arm, owner: memory.owner };
}

/** The tags of one of the cluster's resources. `extra` are those that the spec gives for that resource alone. */
export function tagsOf(
  { spec, memory }: ClusterFacts,
  marks: { name?: string; role?: string },
  extra?: Tags,
): Tags {
  return mergeTags(spec.additionalTags, extra, ownTags(memory.owner, memory.clusterName, marks));
}

export function subnetsOf({ name, spec, memory }: ClusterFacts): SubnetLayout[] {
  return subnetLayout(name, spec, memory.network?.managed ?? false, memory.firstNodeSubnet);
}
