import type { SecurityRule as ArmRule, NetworkSecurityGroup } from "@azure/arm-network";
import { findResource, type OwnedResource } from "../../../engine/contract/index.js";
import { isSame } from "../../resources/compare.js";
import { idIn } from "../../resources/resource-type.js";
import { securityGroup } from "../../resources/types/network.js";
import type { SecurityRule } from "../schema/index.js";
import { subnetsOf, type ClusterFacts, type ClusterState } from "../scope.js";
import type { SubnetLayout } from "./layout.js";

export function subnetsGuardedBy(cluster: ClusterFacts, group: string | undefined): SubnetLayout[] {
  return subnetsOf(cluster).filter(({ securityGroupName }) => isSame(securityGroupName, group));
}

/** The rules of a security group: those of every subnet that it serves, and one for a control plane's API server. */
export function securityRulesOf(cluster: ClusterFacts, group: string | undefined): SecurityRule[] {
  const { spec, state } = cluster;
  const subnets = subnetsGuardedBy(cluster, group);
  const declared = subnets.flatMap((subnet) => subnet.declared.securityGroup?.securityRules ?? []);
  const rules = [...new Map(declared.map((rule) => [rule.name.toLowerCase(), rule])).values()];
  if (!servesControlPlane(cluster, subnets)) return rules;
  if (servesNodes(subnets) && state.controlPlane?.exists === false) return rules;

  const name = "allow_apiserver";
  const destinationPorts = String(state.apiServerPort);
  if (rules.some((rule) => isSame(rule.name, name) || rule.destinationPorts === destinationPorts))
    return rules;
  const apiServer = {
    name,
    description: "Allow the API server",
    priority: freePriority(rules, 2201),
    protocol: "Tcp",
    // A machine may have a public address of its own, which leads around an internal balancer.
    source: spec.networkSpec.apiServerLB?.type === "Internal" ? "VirtualNetwork" : "*",
    destinationPorts,
  } as const;
  return [...rules, apiServer];
}

/** Whether the API server's rule would open its port on the nodes too. */
export function nodesShareApiServerRule(cluster: ClusterFacts): boolean {
  const groups = new Set(subnetsOf(cluster).map(({ securityGroupName }) => securityGroupName));
  return [...groups]
    .map((group) => subnetsGuardedBy(cluster, group))
    .some((subnets) => cluster.isManaged && servesControlPlane(cluster, subnets) && servesNodes(subnets));
}

function servesControlPlane({ spec }: ClusterFacts, subnets: SubnetLayout[]): boolean {
  return (
    spec.controlPlaneEnabled && subnets.some(({ role }) => role === "control-plane" || role === "cluster")
  );
}

function servesNodes(subnets: SubnetLayout[]): boolean {
  return subnets.some(({ role }) => role === "node" || role === "cluster");
}

export function freePriority(rules: readonly SecurityRule[], lowest: number): number {
  let free = lowest;
  while (rules.some(({ priority }) => priority === free)) free++;
  return free;
}

/** The rules that Millwright has written to a subnet's group, which a pause or a failure can keep behind the spec. */
export function appliedRules(
  { networkGroup }: ClusterFacts,
  { securityGroupName: name }: SubnetLayout,
  resources: readonly OwnedResource[],
): ArmRule[] | undefined {
  const entry = name && findResource(resources, idIn(networkGroup, securityGroup, name));
  return entry ? (entry.properties as NetworkSecurityGroup | undefined)?.securityRules : undefined;
}

/** Those that the manifest declares, and those that earlier ones did. */
export function rulesSoFar(cluster: ClusterFacts): ClusterState["mayHaveRules"] {
  const declared = subnetsOf(cluster).flatMap(({ securityGroupName: group = "", declared }) =>
    (declared.securityGroup?.securityRules ?? []).map(({ name }) => ({ group, name })),
  );
  const all = [...(cluster.state.mayHaveRules ?? []), ...declared];
  return all.length > 0
    ? [...new Map(all.map((rule) => [`${rule.group}/${rule.name}`, rule])).values()]
    : undefined;
}
