import type { Cloud } from "./cloud.js";
import { ArmError } from "./errors.js";
import type { Call } from "./http.js";
import type { Resource } from "./resource.js";

export function weakEtag(): string {
  return `W/"${crypto.randomUUID()}"`;
}

export function countingEtag(previous = '"0"'): string {
  return `"${Number(previous.replaceAll('"', "")) + 1}"`;
}

export function renewEtag(cloud: Cloud, changed: Resource): void {
  const whole = cloud.wholeOf(changed);
  const { nextEtag } = cloud.typeOf(whole);
  if (nextEtag) cloud.resources.save({ ...whole, etag: nextEtag(whole.etag) });
}

export function checkPreconditions(cloud: Cloud, call: Call, existing: Resource | undefined): void {
  const { "if-match": ifMatch, "if-none-match": ifNoneMatch } = call.headers;
  if (!existing) {
    if (ifMatch !== undefined) throw preconditionFailed("If-Match was given, but the resource is absent.");
    return;
  }
  const { etag } = cloud.wholeOf(existing);
  if (etag === undefined) return;
  if (ifNoneMatch === "*" || ifNoneMatch === etag) {
    throw preconditionFailed(`If-None-Match was ${ifNoneMatch}, and the resource has the etag ${etag}.`);
  }
  if (ifMatch === undefined || ifMatch === "*" || ifMatch === etag) return;

  const message = `If-Match was ${ifMatch}, but the resource has the etag ${etag}.`;
  const isNetwork = existing.type.startsWith("Microsoft.Network/");
  const details = isNetwork ? [{ code: "PreconditionFailedEtagMismatch", message }] : undefined;
  throw new ArmError(412, "PreconditionFailed", message, { details });
}

function preconditionFailed(message: string): ArmError {
  return new ArmError(412, "PreconditionFailed", message);
}
