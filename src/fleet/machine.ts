import { kindWithoutServices, type Relative } from "../engine/kind.js";
import { secretSchema, type Manifest } from "../manifests/index.js";
import type { Address } from "../protocol/objects.js";
import { followInfrastructure, refTo } from "./infrastructure.js";
import { bootstrapSecretOf } from "./bootstrap.js";
import { clusterSchema, machineSchema, type Machine } from "./schema/index.js";

/** What a Machine repeats of its infrastructure object. */
interface MachineMemory {
  providerID?: string;
  addresses?: Address[];
}

/** Cluster API's contract: every provider's machine has this field. */
type InfrastructureMachine = Manifest & { spec?: { providerID?: string } };

export const machineKind = kindWithoutServices<Machine, MachineMemory>({
  schema: machineSchema,

  references: (machine) => ({
    owners: [refTo(machine, { kind: clusterSchema.kind, name: machine.spec.clusterName })],
    owned: [refTo(machine, machine.spec.infrastructureRef)],
  }),

  async advise(machine, find) {
    const name = bootstrapSecretOf(machine);
    if (name === undefined || (await find(secretSchema, name))) return [];
    return [
      {
        path: ["spec", "bootstrap"],
        message: `needs Secret ${name}, which is missing; a new VM waits for it`,
      },
    ];
  },

  prepare: ({ manifest }, relatives) =>
    followInfrastructure(
      relatives,
      refTo(manifest, manifest.spec.infrastructureRef),
      (infrastructure?: Relative<InfrastructureMachine>) => ({
        providerID: infrastructure?.manifest.spec?.providerID,
        addresses: infrastructure?.status.addresses,
      }),
    ),

  complete: (machine, { providerID }) => ({
    ...machine,
    spec: { ...machine.spec, providerID: providerID ?? machine.spec.providerID },
  }),

  observations: ({ memory }) => ({ addresses: memory.addresses }),
});
