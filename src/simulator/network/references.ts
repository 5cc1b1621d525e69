import type { Reference } from "../core/bodies.js";
import type { Cloud } from "../core/cloud.js";
import { assumed, documented, recorded, type Refusals } from "../core/errors.js";
import { sameName } from "../core/ids.js";
import type { Kind, Resource } from "../core/resource.js";
import { stateOf } from "../core/view.js";

/** What a resource refers to must exist in its region, and be at rest unless both are parts of one parent. */
export function requireReferent<Properties extends object>(
  cloud: Cloud,
  user: Resource,
  kind: Kind<Properties>,
  { id }: Reference,
): Resource<Properties> {
  const referent = cloud.resources.get(id, kind);
  // No recording shows how Compute refuses a NIC.
  const refusals = user.type.startsWith("Microsoft.Network/") ? recorded : assumed;
  if (referent?.location !== user.location) {
    throw refusals.badRequest(
      "InvalidResourceReference",
      `${id}, to which ${user.id} refers, was not found. It must exist, and in the same region.`,
    );
  }
  const isSibling = cloud.isPart(cloud.typeOf(user)) && sameName(referent.parent, user.parent);
  const state = stateOf(cloud, referent);
  if (state === "Succeeded" || isSibling) return referent;

  const code = "ReferencedResourceNotProvisioned";
  const message = `${referent.id}, to which ${user.id} refers, is in the state ${state}.`;
  throw state === "Failed" ? documented.badRequest(code, message) : refusals.retryable({ code, message });
}

/** Refuses with the given code if anything of that kind, or of any kind, refers to the resource. */
export function refuseIfUsed(
  cloud: Cloud,
  resource: Resource,
  refusals: Refusals,
  code: string,
  by?: Kind,
): void {
  const [user] = cloud.resources.users(resource.id, by);
  if (user) throw refusals.badRequest(code, `${resource.id} is in use by ${user.id} and cannot be deleted.`);
}

/** Refuses with the given code if something that takes one user already has another. */
export function refuseIfTaken(cloud: Cloud, used: string, user: Resource, code: string): void {
  const holder = cloud.resources.users(used).find(({ id }) => !sameName(id, user.id));
  if (holder)
    throw assumed.badRequest(code, `${user.id} cannot use ${used}, which is in use by ${holder.id}.`);
}

export function idsOf(...references: (Reference | undefined)[]): string[] {
  return references.filter((reference) => reference !== undefined).map(({ id }) => id);
}
