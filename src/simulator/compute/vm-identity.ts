import type { Cloud } from "../core/cloud.js";
import { assumed } from "../core/errors.js";
import type { Envelope } from "../core/resource.js";
import { identityIdOf, principalClaim, tenantId, userAssignedPrincipal } from "../identities.js";

type Identity = Envelope["identity"];

const userAssignedIds =
  /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers\/Microsoft\.ManagedIdentity\/userAssignedIdentities\/[^/]+$/i;

/** A write that does not mention identities leaves them as they are. */
export function assignIdentity(
  cloud: Cloud,
  asked: Identity,
  before: Identity,
): { identity: Identity; claims: string[] } {
  const { type = "None", userAssignedIdentities = {} } = asked ?? before ?? {};
  if (type === "None") return { identity: undefined, claims: [] };

  const identity: Identity = { type };
  const principals: string[] = [];
  if (type.includes("SystemAssigned")) {
    identity.principalId = before?.principalId ?? crypto.randomUUID();
    identity.tenantId = tenantId;
    principals.push(identity.principalId);
  }
  if (type.includes("UserAssigned")) {
    identity.userAssignedIdentities = {};
    for (const id of requireIds(Object.keys(userAssignedIdentities))) {
      const principal = userAssignedPrincipal(cloud.resources, id);
      identity.userAssignedIdentities[identityIdOf(id)] = { ...principal };
      principals.push(principal.principalId);
    }
  }
  return { identity, claims: principals.map(principalClaim) };
}

function requireIds(ids: string[]): string[] {
  if (ids.length === 0)
    throw assumed.badRequest("MissingIdentityIds", "A UserAssigned identity needs at least one ID.");
  const invalid = ids.find((id) => !userAssignedIds.test(id));
  if (invalid !== undefined) {
    throw assumed.badRequest(
      "LinkedInvalidPropertyId",
      `'${invalid}' is not the ID of a user-assigned identity.`,
    );
  }
  return ids;
}
