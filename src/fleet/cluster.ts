import { alwaysPrepared, kindWithoutServices } from "../engine/kind.js";
import { followInfrastructure, refTo } from "./infrastructure.js";
import { clusterSchema } from "./schema/index.js";

export const clusterKind = kindWithoutServices({
  schema: clusterSchema,

  references(cluster) {
    const { infrastructureRef } = cluster.spec;
    return { owned: infrastructureRef ? [refTo(cluster, infrastructureRef)] : [] };
  },

  pauses: ({ spec }) => spec.paused === true,

  prepare({ manifest }, relatives) {
    const { infrastructureRef } = manifest.spec;
    if (!infrastructureRef) return alwaysPrepared();
    return followInfrastructure(relatives, refTo(manifest, infrastructureRef), () => null);
  },
});
