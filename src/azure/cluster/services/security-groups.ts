import type { NetworkSecurityGroup, SecurityRule as ArmRule } from "@azure/arm-network";
import type { Wanted } from "../../resources/converge.js";
import { securityGroup } from "../../resources/network.js";
import { resourceService } from "../../resources/resource-service.js";
import { networkId } from "../../resources/resource-type.js";
import { mergeTags } from "../../resources/tags.js";
import type { SecurityRule } from "../schema/index.js";
import { subnetsOf, tagsOf, type ClusterMemory, type ClusterScope } from "../scope.js";
import { securityRulesOf } from "../subnet-layout.js";

/** A group is written with all its rules at once, so that no edit leaves a moment in which one is missing. */
export const securityGroups = resourceService<ClusterScope, ClusterMemory>({
  name: "securityGroups",
  condition: "SecurityGroupsReady",

  wanted(cluster) {
    if (!cluster.memory.network?.managed) return [];
    const names = new Set(subnetsOf(cluster).map(({ securityGroupName }) => securityGroupName));
    return [...names].map((name) => wantedGroup(cluster, name));
  },
});

function wantedGroup(cluster: ClusterScope, name: string): Wanted<NetworkSecurityGroup> {
  const { spec, memory, networkGroup } = cluster;
  const subnets = subnetsOf(cluster).filter(({ securityGroupName }) => securityGroupName === name);
  const tags = tagsOf(
    cluster,
    { name },
    mergeTags(...subnets.map(({ declared }) => declared.securityGroup?.tags)),
  );
  const securityRules = securityRulesOf(
    subnets,
    spec.controlPlaneEnabled ? memory.apiServerPort : undefined,
  ).map(armRule);
  const isOurs = (rule: ArmRule): boolean =>
    securityRules.some((ours) => ours.name?.toLowerCase() === rule.name?.toLowerCase());

  return {
    type: securityGroup,
    id: networkId(networkGroup, securityGroup, name),
    body: () => ({ location: spec.location, tags, securityRules }),
    kept: { securityRules },
    keptTags: tags,
    // Our rules are replaced rather than overlaid, since Azure refuses one that has both forms of source.
    rewrite(actual) {
      const others = actual.securityRules?.filter((rule) => !isOurs(rule)) ?? [];
      return Promise.resolve({ ...actual, securityRules: [...securityRules, ...others] });
    },
  };
}

function armRule(rule: SecurityRule): ArmRule {
  return {
    name: rule.name,
    description: rule.description,
    priority: rule.priority,
    direction: rule.direction ?? "Inbound",
    access: rule.action ?? "Allow",
    protocol: rule.protocol,
    ...(rule.sources?.length
      ? { sourceAddressPrefixes: rule.sources }
      : { sourceAddressPrefix: rule.source ?? "*" }),
    sourcePortRange: rule.sourcePorts ?? "*",
    destinationAddressPrefix: rule.destination ?? "*",
    destinationPortRange: rule.destinationPorts ?? "*",
  };
}
