import type { Service } from "../../../engine/kind.js";
import { attempt } from "../../arm/error-table.js";
import type { ClusterMemory, ClusterScope } from "../scope.js";

/** Finds the region's zones, which public IPs span and which decide whether machines need an availability set. */
export const failureDomains: Service<ClusterScope, ClusterMemory> = {
  name: "failureDomains",
  condition: "FailureDomainsReady",

  reconcile: ({ arm, spec }, ledger) =>
    attempt(`list the VM sizes of ${spec.location}`, undefined, async () => {
      const zones = spec.extendedLocation ? [] : (await arm.skus.in(spec.location)).zones;
      await ledger.update(({ memory }) => (memory.zones = zones));
      return { state: "done" };
    }),

  delete: () => Promise.resolve({ state: "skipped" }),
};
