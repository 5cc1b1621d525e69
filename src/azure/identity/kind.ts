import { alwaysPrepared, kindWithoutServices } from "../../engine/kind.js";
import { azureClusterIdentitySchema } from "./schema.js";

export const azureClusterIdentityKind = kindWithoutServices({
  schema: azureClusterIdentitySchema,
  prepare: alwaysPrepared,
});
