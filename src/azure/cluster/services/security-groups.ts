import type { SecurityRule as ArmRule, NetworkSecurityGroup } from "@azure/arm-network";
import type { Drift } from "../../../engine/contract/index.js";
import { isSame } from "../../resources/compare.js";
import { notOwned } from "../../resources/ownership.js";
import { typeOf } from "../../resources/registry.js";
import { idIn } from "../../resources/resource-type.js";
import { mergeTags } from "../../resources/tags.js";
import { securityGroup } from "../../resources/types/network.js";
import type { Wanted } from "../../resources/wanted.js";
import { adopts } from "../adoption.js";
import type { SecurityRule } from "../schema/index.js";
import { completeRule } from "../schema/security-group.js";
import { attachedNames, tagsOf, type ClusterScope } from "../scope.js";
import { clusterService } from "../define-service.js";
import { securityRulesOf, subnetsGuardedBy } from "../subnets/security-rules.js";

/** A group is written with all its rules at once, so that no edit leaves a moment in which one is missing. */
export const securityGroups = clusterService({
  name: "securityGroups",
  condition: "SecurityGroupsReady",
  appliesTo: ({ isManaged }) => isManaged,
  wanted: (cluster) => attachedNames(cluster, "securityGroupName").map((name) => wantedGroup(cluster, name)),
});

/** Drift in a group's rules or in which group a subnet has, or a group that is gone. */
export function isExposure({ resource, property }: Drift): boolean {
  if (property === undefined) return typeOf(resource) === securityGroup;
  return /^(securityRules|networkSecurityGroup)\b/.test(property);
}

function wantedGroup(cluster: ClusterScope, name: string): Wanted<NetworkSecurityGroup> {
  const { spec, networkGroup } = cluster;
  const subnets = subnetsGuardedBy(cluster, name);
  const tags = tagsOf(
    cluster,
    { name },
    mergeTags(...subnets.map(({ declared }) => declared.securityGroup?.tags)),
  );
  const securityRules = securityRulesOf(cluster, name).map(armRule);
  const id = idIn(networkGroup, securityGroup, name);
  const mayHave = cluster.state.mayHaveRules?.filter(({ group }) => isSame(group, name)) ?? [];

  return {
    type: securityGroup,
    id,
    body: () => ({ location: spec.location, tags, securityRules }),
    enforced: { securityRules },
    mayBeApplied: cluster.isRecovering ? { securityRules: mayHave.map(({ name }) => ({ name })) } : undefined,
    sources: {
      securityRules: `spec.networkSpec.subnets[${subnets[0]?.name ?? ""}].securityGroup.securityRules`,
    },
    enforcedTags: tags,
    conflict(actual, lastApplied) {
      if (adopts(cluster.annotations) || cluster.isRecovering) return undefined;
      const theirs = actual.securityRules?.find(
        (rule) => isNamedIn(securityRules, rule) && !isNamedIn(lastApplied?.securityRules ?? [], rule),
      );
      return theirs && notOwned({ noun: "security rule" }, `${id}/securityRules/${theirs.name ?? ""}`);
    },
    // Our rules are replaced rather than overlaid, since Azure refuses one that has both forms of source.
    rewrite(actual) {
      const others = actual.securityRules?.filter((rule) => !isNamedIn(securityRules, rule)) ?? [];
      return { ...actual, securityRules: [...securityRules, ...others] };
    },
  };
}

function isNamedIn(rules: ArmRule[], { name }: ArmRule): boolean {
  return rules.some((rule) => isSame(rule.name, name));
}

function armRule(rule: SecurityRule): ArmRule {
  const { action, sources, sourcePorts, destination, destinationPorts, ...alike } = completeRule(rule);
  return {
    ...alike,
    access: action,
    // A list takes no service tag, even as its only entry.
    ...(sources.length > 1 ? { sourceAddressPrefixes: sources } : { sourceAddressPrefix: sources[0] }),
    sourcePortRange: sourcePorts,
    destinationAddressPrefix: destination,
    destinationPortRange: destinationPorts,
  };
}
