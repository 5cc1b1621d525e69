import { z } from "zod";
import { changeNotAllowed, invalidParameter, notAllowed } from "../core/errors.js";
import type { ResourceType } from "../core/resource-type.js";
import { links } from "../core/view.js";
import { kinds } from "../kinds.js";
import { requireRegion } from "../regions.js";

const schema = z.looseObject({
  platformFaultDomainCount: z.int().min(1).default(2),
  platformUpdateDomainCount: z.int().min(1).max(20).default(5),
});

export const availabilitySets: ResourceType<z.infer<typeof schema>> = {
  kind: kinds.availabilitySet,
  schema,
  tracked: true,
  lifecycle: { create: { status: 200 }, update: { status: 200 }, delete: { status: 200 } },

  build(_cloud, draft, existing) {
    const { faultDomains } = requireRegion(draft.location);
    if (draft.properties.platformFaultDomainCount > faultDomains) {
      throw invalidParameter(
        "platformFaultDomainCount",
        `${draft.location} has ${faultDomains} fault domains.`,
      );
    }
    for (const count of ["platformFaultDomainCount", "platformUpdateDomainCount"] as const) {
      if (existing && existing.properties[count] !== draft.properties[count]) throw changeNotAllowed(count);
    }
    return { ...draft, envelope: { ...draft.envelope, sku: draft.envelope.sku ?? { name: "Classic" } } };
  },

  view: (cloud, set) => ({
    properties: { provisioningState: undefined, virtualMachines: links(cloud.resources.users(set.id)) ?? [] },
  }),

  checkUnused(cloud, set) {
    if (cloud.resources.isUsed(set.id)) {
      throw notAllowed(
        `Availability set '${set.name}' cannot be deleted while it contains virtual machines.`,
      );
    }
  },
};
