import type { NetworkSecurityGroup, SecurityRule as ArmRule } from "@azure/arm-network";
import type { Wanted } from "../../resources/converge.js";
import { securityGroup, securityRule } from "../../resources/network.js";
import { goesWithParent, resourceService } from "../../resources/resource-service.js";
import { childId, networkId } from "../../resources/resource-type.js";
import { mergeTags } from "../../resources/tags.js";
import type { SecurityRule } from "../schema/index.js";
import { tagsOf, type ClusterMemory, type ClusterScope } from "../scope.js";
import { securityRulesOf, subnetLayout } from "../subnet-layout.js";

/** Each rule is written at its own URL, so that rules added by others are never touched. */
export const securityGroups = resourceService<ClusterScope, ClusterMemory>({
  name: "securityGroups",
  condition: "SecurityGroupsReady",
  oneAtATime: true,
  // Two rules cannot share a priority, even for a moment.
  deletedFirst: securityRule,
  isExempt: goesWithParent,

  wanted(cluster) {
    const { name, spec, memory } = cluster;
    if (!memory.network?.managed) return [];

    const layout = subnetLayout(name, spec, true);
    return [...new Set(layout.map(({ securityGroupName }) => securityGroupName))].flatMap((groupName) => {
      const subnets = layout.filter(({ securityGroupName }) => securityGroupName === groupName);
      const id = networkId(cluster.networkGroup, securityGroup, groupName);
      const ownTags = mergeTags(...subnets.map(({ declared }) => declared.securityGroup?.tags));
      const tags = tagsOf(cluster, { name: groupName }, ownTags);
      const group: Wanted<NetworkSecurityGroup> = {
        type: securityGroup,
        id,
        body: () => ({ location: spec.location, tags }),
        keptTags: tags,
      };
      const rules = securityRulesOf(subnets, spec.controlPlaneEnabled ? memory.apiServerPort : undefined);
      return [group, ...rules.map((rule) => wantedRule(id, rule))];
    });
  },
});

function wantedRule(group: string, rule: SecurityRule): Wanted<ArmRule> {
  const body: ArmRule = {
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
  return {
    type: securityRule,
    id: childId(group, securityRule, rule.name),
    body: () => body,
    kept: body,
    // Azure refuses a rule that has both forms of source.
    rewrite: () => Promise.resolve(body),
  };
}
