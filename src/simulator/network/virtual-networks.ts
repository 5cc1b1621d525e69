import { z } from "zod";
import { badRequest } from "../core/errors.js";
import { weakEtag } from "../core/etags.js";
import type { ResourceType } from "../core/resource-type.js";
import { assumed, recorded } from "../durations.js";
import { kinds } from "../kinds.js";
import { contains, overlap, parseCidr, type Range } from "./ranges.js";
import { rangesOf, subnets } from "./subnets.js";

const schema = z.looseObject({
  addressSpace: z.looseObject({ addressPrefixes: z.array(z.string()).min(1) }),
  enableDdosProtection: z.boolean().default(false),
  virtualNetworkPeerings: z.array(z.unknown()).default([]),
});

export const virtualNetworks: ResourceType<z.infer<typeof schema>> = {
  kind: kinds.network,
  schema,
  tracked: true,
  names: /^[a-z0-9][\w.-]{0,62}\w$/i,
  parts: [subnets],
  nextEtag: weakEtag,
  lifecycle: {
    create: { status: 201, seconds: recorded.networkCreate, retryAfter: 3 },
    update: { status: 200, seconds: assumed.networkUpdate, retryAfter: 3 },
    delete: { status: 202, seconds: recorded.networkDelete, retryAfter: 10 },
  },
  build: (_cloud, draft) => draft,

  checkParts(cloud, network) {
    const space = network.properties.addressSpace.addressPrefixes.map(parseCidr);
    const taken: Range[] = [];
    for (const subnet of cloud.resources.children(network.id, kinds.subnet)) {
      for (const range of rangesOf(subnet)) {
        if (!space.some((block) => contains(block, range))) {
          throw badRequest(
            "NetcfgSubnetRangeOutsideVnet",
            `Subnet '${subnet.name}' lies outside the address space of '${network.name}'.`,
          );
        }
        if (taken.some((other) => overlap(other, range))) {
          throw badRequest(
            "NetcfgSubnetRangesOverlap",
            `Subnet '${subnet.name}' overlaps another subnet of '${network.name}'.`,
          );
        }
        taken.push(range);
      }
    }
  },

  view: (_cloud, network) => ({ properties: { resourceGuid: network.guid } }),
};
