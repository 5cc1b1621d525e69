import type { Claims } from "../engine/claims.js";
import type { Installation } from "../engine/installation.js";
import type { ArmClients } from "./arm/arm.js";

/** What the Azure kinds are built with. */
export interface AzureDependencies {
  clients: ArmClients;
  claims: Claims;
  installation: Installation;
}
