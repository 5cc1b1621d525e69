import type { Cloud } from "./cloud.js";
import { ArmError, type ErrorBody } from "./errors.js";
import { renewEtag } from "./etags.js";
import { keyOf } from "./ids.js";
import type { Operation } from "./operations.js";
import { providerOf } from "./providers.js";
import type { ProvisioningState, Resource } from "./resource.js";

/** Brings the cloud up to the clock, one operation at a time, in the order in which they end. */
export function finishDueOperations(cloud: Cloud): void {
  const now = cloud.now();
  for (let due = cloud.operations.nextDue(now); due; due = cloud.operations.nextDue(now)) {
    const error = takeEffect(cloud, due);
    cloud.operations.save({ ...due, status: error ? "Failed" : "Succeeded", error });
  }
  cloud.operations.forgetOld(now);
}

/** Answers with the reason if the operation fails. */
function takeEffect(cloud: Cloud, operation: Operation): ErrorBody | undefined {
  const resource = cloud.resources.get(operation.target);
  if (!resource) return operation.error;

  if (operation.action === "write") {
    const hasSuccessor = cloud.operations.holding(operation.lock).length > 1;
    if (!hasSuccessor) setState(cloud, resource, operation.error ? "Failed" : "Succeeded", operation.error);
    return operation.error;
  }
  const error = operation.error ?? tryRemoval(cloud, resource);
  if (error) setState(cloud, resource, "Failed", error);
  return error;
}

function tryRemoval(cloud: Cloud, resource: Resource): ErrorBody | undefined {
  try {
    cloud.resources.transaction(() => remove(cloud, resource));
    return undefined;
  } catch (error) {
    if (error instanceof ArmError) return error.body;
    throw error;
  }
}

export function remove(cloud: Cloud, resource: Resource): void {
  cloud.typeOf(resource).beforeRemoval?.(cloud, resource);
  renewEtag(cloud, resource);
  // Left running, an operation on a child would end on a later resource of the same name.
  for (const { id } of cloud.resources.descendants(resource.id)) cancelOperations(cloud, id);
  cloud.resources.remove(resource.id);
}

export function cancelOperations(cloud: Cloud, id: string): void {
  for (const running of cloud.operations.holding(keyOf(id))) {
    const error = providerOf(running.type).superseded;
    cloud.operations.save({ ...running, status: "Canceled", endsAt: cloud.now(), error });
  }
}

/** Parts go through their parent's operations with it. */
export function setState(
  cloud: Cloud,
  resource: Resource,
  state: ProvisioningState,
  failure?: ErrorBody,
): void {
  for (const each of [resource, ...cloud.partsOf(resource)]) {
    cloud.resources.save({ ...each, state, failure, provisioned: each.provisioned || state === "Succeeded" });
  }
  renewEtag(cloud, resource);
}
