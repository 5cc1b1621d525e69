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
export function subnetLayout(
  cluster: string,
  spec: AzureClusterSpec,
  isManaged: boolean,
  firstNodeSubnet = firstNodeSubnetName(cluster, spec),
): SubnetLayout[] {
  const subnets = (spec.networkSpec.subnets ?? []).filter(({ role }) => role !== "bastion");
  const lacks = (wanted: string): boolean =>
    !subnets.some(({ role }) => role === wanted || role === "cluster");
  if (isManaged && spec.controlPlaneEnabled && lacks("control-plane"))
    subnets.push({ role: "control-plane" });
  if (isManaged && lacks("node")) subnets.push({ role: "node" });

  const nodeSubnets = subnets.filter(({ role }) => role === "node");
  return subnets.map((declared) => {
    const { role, cidrBlocks = [] } = declared;
    const stem = {
      "control-plane": `${cluster}-controlplane`,
      node: `${cluster}-node`,
      cluster,
      bastion: cluster,
    }[role];
    // Node subnets count from 1, and any other is 0.
    const ordinal = nodeSubnets.indexOf(declared) + 1;
    const defaultName = [`${stem}-subnet`, firstNodeSubnet][ordinal] ?? `${stem}-subnet-${ordinal}`;
    return {
      name: declared.name ?? defaultName,
      role,
      cidrBlocks: cidrBlocks.length > 0 ? cidrBlocks : [`10.${ordinal}.0.0/16`],
      securityGroupName: declared.securityGroup?.name ?? `${stem}-nsg`,
      declared,
    };
  });
}

/** CAPZ numbers the node subnets that are declared, but not the one that it adds. */
export function firstNodeSubnetName(cluster: string, { networkSpec }: AzureClusterSpec): string {
  return `${cluster}-node-subnet${networkSpec.subnets?.some(({ role }) => role === "node") ? "-1" : ""}`;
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
