import type { AzureClusterSpec, SecurityRule, SubnetSpec } from "./schema/index.js";

/** A subnet with the defaults that it gets in a network that Millwright makes. */
export interface SubnetLayout {
  name: string;
  role: SubnetSpec["role"];
  cidrBlocks: string[];
  securityGroupName: string;
  declared: SubnetSpec;
}

/** The declared subnets and, in a network that Millwright makes, one more for each role that none of them serves. */
export function subnetLayout(cluster: string, spec: AzureClusterSpec, isManaged: boolean): SubnetLayout[] {
  const declared = (spec.networkSpec.subnets ?? []).filter(({ role }) => role !== "bastion");
  const nodeSubnets = declared.filter(({ role }) => role === "node");
  const layout = declared.map((subnet) => withDefaults(cluster, subnet, nodeSubnets.indexOf(subnet) + 1));
  if (!isManaged) return layout;

  const lacks = (wanted: string): boolean =>
    !declared.some(({ role }) => role === wanted || role === "cluster");
  if (spec.controlPlaneEnabled && lacks("control-plane"))
    layout.push(withDefaults(cluster, { role: "control-plane" }));
  if (lacks("node")) layout.push(withDefaults(cluster, { role: "node", name: `${cluster}-node-subnet` }));
  return layout;
}

/** `ordinal` counts the node subnets from 1. */
function withDefaults(cluster: string, declared: SubnetSpec, ordinal = 1): SubnetLayout {
  const { role } = declared;
  const stem = {
    "control-plane": `${cluster}-controlplane`,
    node: `${cluster}-node`,
    cluster,
    bastion: cluster,
  }[role];
  const isNode = role === "node";
  return {
    name: declared.name ?? (isNode ? `${stem}-subnet-${ordinal}` : `${stem}-subnet`),
    role,
    cidrBlocks: declared.cidrBlocks?.length ? declared.cidrBlocks : [`10.${isNode ? ordinal : 0}.0.0/16`],
    securityGroupName: declared.securityGroup?.name ?? `${stem}-nsg`,
    declared,
  };
}

/** The subnets that could be the default for a machine of that role: those of the role, or else the shared ones. */
export function subnetsServing<Subnet extends { role: string }>(
  subnets: readonly Subnet[],
  wanted: string,
): Subnet[] {
  const ofRole = subnets.filter(({ role }) => role === wanted);
  return ofRole.length > 0 ? ofRole : subnets.filter(({ role }) => role === "cluster");
}

/** The rules of a security group, from every subnet that it serves. A control plane's lets in SSH and the API server. */
export function securityRulesOf(subnets: SubnetLayout[], apiServerPort: number | undefined): SecurityRule[] {
  const declared = subnets.flatMap((subnet) => subnet.declared.securityGroup?.securityRules ?? []);
  const rules = [...new Map(declared.map((rule) => [rule.name.toLowerCase(), rule])).values()];
  if (apiServerPort === undefined || subnets.every(({ role }) => role === "node")) return rules;

  const defaults = [
    { name: "allow_ssh", description: "Allow SSH", priority: 2200, destinationPorts: "22" },
    {
      name: "allow_apiserver",
      description: "Allow the API server",
      priority: 2201,
      destinationPorts: `${apiServerPort}`,
    },
  ];
  for (const rule of defaults) {
    if (
      rules.some(
        ({ name, destinationPorts }) => name === rule.name || destinationPorts === rule.destinationPorts,
      )
    )
      continue;
    while (rules.some(({ priority }) => priority === rule.priority)) rule.priority++;
    rules.push({ ...rule, protocol: "Tcp" });
  }
  return rules;
}

export function isIPv6(cidrBlock: string): boolean {
  return cidrBlock.includes(":");
}
