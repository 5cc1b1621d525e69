import type { Subnet } from "@azure/arm-network";
import type { Wanted } from "../../resources/converge.js";
import { securityGroup, subnet } from "../../resources/network.js";
import { missing } from "../../resources/ownership.js";
import { resourceService } from "../../resources/resource-service.js";
import { childId, networkId } from "../../resources/resource-type.js";
import { subnetsOf, type ClusterMemory, type ClusterScope } from "../scope.js";
import type { SubnetLayout } from "../subnet-layout.js";

/** In a network that Millwright found, subnets are only read. */
export const subnets = resourceService<ClusterScope, ClusterMemory>({
  name: "subnets",
  condition: "SubnetsReady",
  oneAtATime: true,
  // A subnet that is renamed keeps its range, and two cannot share one.
  deletedFirst: subnet,

  wanted(cluster) {
    const isManaged = cluster.memory.network?.managed ?? false;
    return subnetsOf(cluster).map((layout): Wanted<Subnet, ClusterMemory> => {
      const id = childId(cluster.vnet, subnet, layout.name);
      const kept = {
        networkSecurityGroup: {
          id: networkId(cluster.networkGroup, securityGroup, layout.securityGroupName),
        },
        serviceEndpoints: layout.declared.serviceEndpoints,
        // A default range follows from a subnet's place in the list, and must not move when the list changes.
        ...(layout.declared.cidrBlocks?.length ? addressRanges(layout) : {}),
      };
      const advice =
        "Millwright adds nothing to a network that it did not make. Name a subnet that exists, or make it and refresh.";
      return {
        type: subnet,
        id,
        // Azure's default is now a private subnet, from which a node with no public IP could reach nothing.
        body: () => ({ ...kept, ...addressRanges(layout), defaultOutboundAccess: true }),
        kept,
        mayBeBorrowed: true,
        ifAbsent: isManaged ? undefined : missing(subnet, id, advice),
        observe({ natGateway }, memory) {
          const others = (memory.subnetsWithNatGateway ?? []).filter((name) => name !== layout.name);
          memory.subnetsWithNatGateway = natGateway ? [...others, layout.name] : others;
        },
      };
    });
  },
});

function addressRanges({ cidrBlocks }: SubnetLayout): Subnet {
  return cidrBlocks.length === 1 ? { addressPrefix: cidrBlocks[0] } : { addressPrefixes: cidrBlocks };
}
