import { z } from "zod";
import { reference } from "../core/bodies.js";
import { assumed, documented } from "../core/errors.js";
import { weakEtag } from "../core/etags.js";
import type { ResourceType } from "../core/resource-type.js";
import { links } from "../core/view.js";
import { durations } from "../durations.js";
import { kinds } from "../kinds.js";
import { requireStandardPublicIp } from "./public-ip-addresses.js";
import { refuseIfUsed } from "./references.js";

const schema = z.looseObject({
  idleTimeoutInMinutes: z.int().min(4).max(120).default(4),
  publicIpAddresses: z.array(reference).optional(),
});

export const natGateways: ResourceType<z.infer<typeof schema>> = {
  kind: kinds.natGateway,
  schema,
  tracked: true,
  nextEtag: weakEtag,
  lifecycle: {
    create: { status: 201, takes: durations.natGatewayCreate, retryAfter: 10 },
    update: { status: 200, takes: durations.none },
    delete: { status: 202, takes: durations.natGatewayDelete, retryAfter: 10 },
  },

  build(cloud, draft) {
    if ((draft.envelope.zones?.length ?? 0) > 1 && draft.envelope.sku?.name !== "StandardV2") {
      throw assumed.badRequest(
        "ResourceCannotHaveMultipleZonesSpecified",
        `${draft.id} lies in one zone at most.`,
      );
    }
    const { publicIpAddresses = [] } = draft.properties;
    return {
      ...draft,
      envelope: { ...draft.envelope, sku: { name: "Standard", tier: "Regional", ...draft.envelope.sku } },
      uses: publicIpAddresses.map((link) => requireStandardPublicIp(cloud, draft, link).id),
    };
  },

  view: (cloud, { id, guid }) => ({
    properties: { resourceGuid: guid, subnets: links(cloud.resources.users(id)) },
  }),
  checkUnused: (cloud, gateway) =>
    refuseIfUsed(cloud, gateway, documented, "CannotDeleteNatGatewayAssociatedToSubnet"),
};
