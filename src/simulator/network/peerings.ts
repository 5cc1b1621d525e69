import { z } from "zod";
import { reference } from "../core/bodies.js";
import type { Cloud } from "../core/cloud.js";
import { assumed } from "../core/errors.js";
import { sameName } from "../core/ids.js";
import type { Resource } from "../core/resource.js";
import type { ResourceType } from "../core/resource-type.js";
import { durations } from "../durations.js";
import { kinds } from "../kinds.js";
import { overlap, parseCidr, type Range } from "./ranges.js";

const schema = z.looseObject({
  remoteVirtualNetwork: reference,
  allowVirtualNetworkAccess: z.boolean().default(true),
  allowForwardedTraffic: z.boolean().default(false),
  allowGatewayTransit: z.boolean().default(false),
  useRemoteGateways: z.boolean().default(false),
  doNotVerifyRemoteGateways: z.boolean().default(false),
});
export type PeeringProperties = z.infer<typeof schema>;

const change = { takes: durations.peeringChange, retryAfter: 10 };

export const peerings: ResourceType<PeeringProperties> = {
  kind: kinds.peering,
  schema,
  lifecycle: {
    create: { status: 201, ...change },
    update: { status: 200, ...change },
    delete: { status: 202, ...change },
  },
  // Recorded: a PUT of the network that does not mention its peerings answers with them.
  survivesOmission: true,

  build(cloud, draft, existing) {
    const remoteId = draft.properties.remoteVirtualNetwork.id;
    if (existing) {
      if (sameName(existing.properties.remoteVirtualNetwork.id, remoteId)) return draft;
      throw assumed.badRequest(
        "ChangingRemoteVirtualNetworkNotAllowed",
        `${draft.id} keeps its remote network.`,
      );
    }
    if (!cloud.resources.get(remoteId, kinds.network)) {
      throw assumed.badRequest(
        "InvalidResourceReference",
        `${remoteId}, to which ${draft.id} refers, was not found.`,
      );
    }
    if (peeringTo(cloud, draft.parent, remoteId)) {
      throw assumed.badRequest(
        "AnotherPeeringAlreadyReferencesRemoteVnet",
        `${draft.parent} is peered with ${remoteId}.`,
      );
    }
    const remoteSpace = spaceOf(cloud, remoteId);
    if (spaceOf(cloud, draft.parent).some((own) => remoteSpace.some((remote) => overlap(own, remote)))) {
      throw assumed.badRequest(
        "VnetAddressSpacesOverlap",
        `The addresses of ${draft.parent} and ${remoteId} overlap.`,
      );
    }
    return draft;
  },

  view(cloud, { parent, guid, properties }) {
    const remote = cloud.resources.get(properties.remoteVirtualNetwork.id, kinds.network);
    const isMutual = remote && peeringTo(cloud, remote.id, parent);
    return {
      properties: {
        resourceGuid: guid,
        peeringState: remote ? (isMutual ? "Connected" : "Initiated") : "Disconnected",
        remoteAddressSpace: remote?.properties.addressSpace,
      },
    };
  },
};

function peeringTo(cloud: Cloud, network: string, remote: string): Resource | undefined {
  const all = cloud.resources.children(network, kinds.peering);
  return all.find(({ properties }) => sameName(properties.remoteVirtualNetwork.id, remote));
}

function spaceOf(cloud: Cloud, network: string): Range[] {
  return (
    cloud.resources.get(network, kinds.network)?.properties.addressSpace.addressPrefixes.map(parseCidr) ?? []
  );
}
