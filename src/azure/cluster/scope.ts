import type { ObjectRef } from "../../api/objects.js";
import type { Leftovers, ObjectLister, Tags } from "../../engine/contract/index.js";
import type { Account } from "../arm/access.js";
import { childId, groupId, idIn } from "../resources/resource-type.js";
import { mergeTags, ownTags } from "../resources/tags.js";
import type { AzureScope } from "../resources/target.js";
import { subnet, virtualNetwork } from "../resources/types/network.js";
import { expectsNetwork, networkGroupOf } from "./network-group.js";
import type { RepairProgress } from "./repair/progress.js";
import type { AzureCluster, AzureClusterSpec, PeeringSpec } from "./schema/index.js";
import { subnetLayout, subnetsServing, type SubnetLayout, type SubnetNaming } from "./subnets/layout.js";
import type { CutOffSubnet } from "./subnets/outbound.js";

export interface ClusterState extends SubnetNaming {
  account: Account;
  owner: string;
  /** The name of its Cluster, or its own if it has none. */
  clusterName: string;
  apiServerPort: number;
  /** A digest of its identity and secret, if it has an identity. A change starts a pass, of its machines too. */
  login?: string;
  /** Only where nodes share the API server's rule: whether it has a control-plane machine, as of that many nudges. */
  controlPlane?: { exists: boolean; nudges: number };
  /** It was stored with port 22 open by default. */
  hadOpenSsh?: true;
  /** It came when its network's maker was being deleted, and neither joins the network nor holds that up. */
  waitsForMaker?: true;
  /** Its name cannot be part of a DNS label, and it was not stored with an address that has it in one. */
  avoidsReservedWord?: true;
  /** The security rules that it has declared since a restore. A write since the backup may have made them. */
  mayHaveRules?: { group: string; name: string }[];

  // The services learn the rest.

  zones?: string[];
  /** Whether the virtual network was made or found, and what it turned out to be. */
  network?: { managed: boolean; ipv6: boolean };
  subnetsWithNatGateway?: string[];
  cutOffSubnets?: CutOffSubnet[];
  /** An internal API server's address if the spec gives none, from the range that its subnet turned out to have. */
  defaultPrivateIP?: string;
  /** By the ID of the subnet. */
  repairs?: Record<string, RepairProgress>;
}

/** What follows from a cluster's manifest and state alone. */
export interface ClusterFacts {
  /** The AzureCluster's own name, from which its resources are named. */
  readonly name: string;
  readonly spec: AzureClusterSpec;
  readonly annotations: Readonly<Partial<Record<string, string>>>;
  readonly state: Readonly<ClusterState>;
  /** Whether the network is Millwright's. Until it has been read, it is taken to be, so that no service is passed over. */
  readonly isManaged: boolean;
  /** The IDs of its resource group, of the network's resource group, and of the network. */
  readonly group: string;
  readonly networkGroup: string;
  readonly vnet: string;
}

export interface ClusterScope extends ClusterFacts, AzureScope {
  readonly isRecovering: boolean;
  readonly ref: ObjectRef;
  readonly manifest: AzureCluster;
  readonly objects: ObjectLister;
  readonly leftovers: Pick<Leftovers, "get" | "scan">;
}

export function clusterFacts(cluster: AzureCluster, state: ClusterState): ClusterFacts {
  const { metadata, spec } = cluster;
  const { name, annotations = {} } = metadata;
  const { subscriptionId } = state.account;
  return {
    name,
    spec,
    annotations,
    state,
    isManaged: state.network?.managed ?? true,
    group: groupId(subscriptionId, spec.resourceGroup),
    networkGroup: groupId(subscriptionId, networkGroupOf(spec)),
    vnet: networkIdOf(cluster, subscriptionId),
  };
}

export function networkIdOf({ metadata, spec }: AzureCluster, subscriptionId: string): string {
  const name = spec.networkSpec.vnet?.name ?? `${metadata.name}-vnet`;
  return idIn(groupId(subscriptionId, networkGroupOf(spec)), virtualNetwork, name);
}

/** Whether the manifest points at a network. A default name that happens to be taken does not. */
export function namesNetwork(spec: AzureClusterSpec): boolean {
  return spec.networkSpec.vnet?.name !== undefined || expectsNetwork(spec);
}

/** The tags of one of the cluster's resources. `extra` are those that the spec gives for that resource alone. */
export function tagsOf(
  { spec, state }: ClusterFacts,
  identity: { name?: string; role?: string },
  extra?: Tags,
): Tags {
  return mergeTags(spec.additionalTags, extra, ownTags(state.owner, state.clusterName, identity));
}

export function subnetsOf({ name, spec, state, isManaged }: ClusterFacts): SubnetLayout[] {
  return subnetLayout(name, spec, isManaged, state);
}

/** The names of what Millwright makes to attach to the subnets. A network that it found gets none of it. */
export function attachedNames(
  cluster: ClusterFacts,
  what: "securityGroupName" | "routeTableName" | "natGatewayName",
): string[] {
  if (!cluster.isManaged) return [];
  const names = subnetsOf(cluster).flatMap((layout) => layout[what] ?? []);
  // Azure ignores case, so the first spelling stands for the others.
  const spellings = new Map(names.toReversed().map((name) => [name.toLowerCase(), name]));
  return [...new Set(names)].filter((name) => spellings.get(name.toLowerCase()) === name);
}

/** Where an internal balancer has its address. */
export function controlPlaneSubnet(cluster: ClusterFacts): SubnetLayout | undefined {
  return subnetsServing(subnetsOf(cluster), "control-plane")[0];
}

export function subnetId({ vnet }: ClusterFacts, name: string): string {
  return childId(vnet, subnet, name);
}

export function peerId(
  { spec, state }: ClusterFacts,
  { resourceGroup, remoteVnetName }: PeeringSpec,
): string {
  const group = groupId(state.account.subscriptionId, resourceGroup ?? spec.resourceGroup);
  return idIn(group, virtualNetwork, remoteVnetName);
}
