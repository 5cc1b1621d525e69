import type { PublicIPAddress } from "@azure/arm-network";
import type { Wanted } from "../../resources/converge.js";
import { publicIPAddress } from "../../resources/network.js";
import { staticPublicIP } from "../../resources/public-ip.js";
import { resourceService } from "../../resources/resource-service.js";
import { placeOf } from "../../resources/resource-type.js";
import { balancerLayout } from "../balancer-layout.js";
import { tagsOf, type ClusterMemory, type ClusterScope } from "../scope.js";

/** One for each public frontend of a load balancer. */
export const publicIPs = resourceService<ClusterScope, ClusterMemory>({
  name: "publicIPs",
  condition: "PublicIPsReady",

  wanted(cluster) {
    const { location, extendedLocation } = cluster.spec;
    return balancerLayout(cluster).flatMap(({ frontends, zones = cluster.memory.zones }) =>
      frontends.flatMap(({ publicIP }): Wanted<PublicIPAddress>[] => {
        if (!publicIP) return [];
        const tags = tagsOf(cluster, { name: placeOf(publicIP.id).name });
        const dnsSettings =
          publicIP.dnsName === undefined ? undefined : { domainNameLabel: publicIP.dnsName.split(".")[0] };
        const body = { ...staticPublicIP(zones), location, extendedLocation, tags, dnsSettings };
        return [
          { type: publicIPAddress, id: publicIP.id, body: () => body, kept: { dnsSettings }, keptTags: tags },
        ];
      }),
    );
  },
});
