import { createHash } from "node:crypto";
import { badRequest } from "../core/errors.js";
import { keyOf } from "../core/ids.js";
import type { Envelope } from "../core/resource.js";

type Identity = Envelope["identity"];

const userAssignedIds =
  /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers\/Microsoft\.ManagedIdentity\/userAssignedIdentities\/[^/]+$/i;
const tenantId = guidFrom("tenant");

/** A principal is in the directory for as long as some VM holds this claim. */
export function principalClaim(principalId: string): string {
  return `principal ${principalId}`;
}

/** A write that does not mention identities leaves them as they are. */
export function assignIdentity(asked: Identity, before: Identity): { identity: Identity; claims: string[] } {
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
      const principalId = guidFrom(`principal ${id}`);
      identity.userAssignedIdentities[id] = { principalId, clientId: guidFrom(`client ${id}`) };
      principals.push(principalId);
    }
  }
  return { identity, claims: principals.map(principalClaim) };
}

function requireIds(ids: string[]): string[] {
  if (ids.length === 0)
    throw badRequest("MissingIdentityIds", "A UserAssigned identity needs at least one ID.");
  const invalid = ids.find((id) => !userAssignedIds.test(id));
  if (invalid !== undefined) {
    throw badRequest("LinkedInvalidPropertyId", `'${invalid}' is not the ID of a user-assigned identity.`);
  }
  return ids;
}

/** User-assigned identities are not stored, yet each must show the same GUIDs on every VM. */
function guidFrom(text: string): string {
  const hex = createHash("sha256").update(keyOf(text)).digest("hex");
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}
