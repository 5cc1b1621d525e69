import { noEffect, withoutEffect } from "../../../manifests/index.js";
import type { Remark } from "../../../manifests/index.js";
import type { AzureCluster, AzureClusterSpec } from "./spec.js";
import type { SubnetSpec } from "./subnets.js";
import { overriddenTags } from "../../schema/tags.js";

const network = ["spec", "networkSpec"];

export function clusterWarnings({ metadata, spec }: AzureCluster): Remark[] {
  const managedBy = "cluster.x-k8s.io/managed-by";
  const managedElsewhere = metadata.annotations?.[managedBy] !== undefined;
  return [
    ...(managedElsewhere ? [{ path: ["metadata", "annotations", managedBy], message: noEffect }] : []),
    ...overriddenTags(spec.additionalTags, ["spec", "additionalTags"]),
    ...withoutEffect(spec, ["spec"], ["bastionSpec.azureBastion", "cloudProviderConfigOverrides"]),
    ...Object.entries(spec.failureDomains ?? {}).flatMap(([zone, domain]) =>
      withoutEffect(domain, ["spec", "failureDomains", zone], ["attributes"]),
    ),
    ...withoutEffect(spec.networkSpec, network, [
      "vnet.id",
      "vnet.peerings",
      "privateDNSZone",
      "privateDNSZoneName",
      "privateDNSZoneResourceGroup",
    ]),
    ...(spec.networkSpec.subnets ?? []).flatMap(subnetWarnings),
    ...apiServerWarnings(spec),
    ...outboundWarnings(spec),
  ];
}

function subnetWarnings(subnet: SubnetSpec, index: number): Remark[] {
  const path = [...network, "subnets", index];
  // CAPZ prints a route table and a NAT gateway with empty names on subnets that have neither.
  const attached = (["routeTable", "natGateway"] as const).filter(
    (field) => subnet[field]?.name !== undefined || subnet[field]?.id !== undefined,
  );
  const warnings = withoutEffect(subnet, path, ["id", "securityGroup.id", "privateEndpoints", ...attached]);
  if (subnet.role === "bastion") {
    warnings.push({ path: [...path, "role"], message: `${noEffect}: no bastion host is made` });
  }
  return warnings;
}

function apiServerWarnings({ controlPlaneEnabled, networkSpec }: AzureClusterSpec): Remark[] {
  if (!controlPlaneEnabled) {
    const fields = ["apiServerLB", "additionalAPIServerLBPorts", "controlPlaneOutboundLB"];
    const message = "has no effect while controlPlaneEnabled is false";
    return withoutEffect(networkSpec, network, fields).map(({ path }) => ({ path, message }));
  }
  const path = [...network, "apiServerLB"];
  return [
    ...withoutEffect(networkSpec.apiServerLB, path, ["id"]),
    ...(networkSpec.apiServerLB?.frontendIPs ?? []).flatMap((frontend, index) =>
      withoutEffect(frontend, [...path, "frontendIPs", index], ["publicIP.ipTags"]),
    ),
  ];
}

function outboundWarnings({ networkSpec }: AzureClusterSpec): Remark[] {
  return (["nodeOutboundLB", "controlPlaneOutboundLB"] as const).flatMap((field) => {
    const balancer = networkSpec[field];
    const ignored = balancer?.type === "Internal" ? ["id", "frontendIPs", "type"] : ["id", "frontendIPs"];
    return withoutEffect(balancer, [...network, field], ignored);
  });
}
