import type { Cloud } from "./cloud.js";
import { cancelOperations } from "./completion.js";
import { retryAfterHeader, type Call } from "./http.js";
import { keyOf, sameName } from "./ids.js";
import type { Operation } from "./operations.js";
import { providerOf } from "./providers.js";
import type { Address, Resource } from "./resource.js";
import type { ResourceType, Step } from "./resource-type.js";

/** The parent is the lock: a resource and its parts take one write at a time between them. */
export function runningOn(cloud: Cloud, type: ResourceType, address: Address): Operation | undefined {
  const running = cloud.operations.holding(lockOf(cloud, type, address)).at(-1);
  if (running && !sameName(running.target, address.id)) {
    throw providerOf(type.kind.name).busy(running, type.kind.name);
  }
  return running;
}

export function startOperation(
  cloud: Cloud,
  call: Call,
  resource: Resource,
  step: Step & { seconds: number },
): Operation {
  const action = call.method === "DELETE" ? "delete" : "write";
  const lock = lockOf(cloud, cloud.typeOf(resource), resource);
  if (action === "delete" || !providerOf(resource.type).queuesWrites) cancelOperations(cloud, lock);
  const ahead = cloud.operations.holding(lock).map(({ endsAt }) => endsAt);

  const operation: Operation = {
    id: crypto.randomUUID(),
    action,
    target: resource.id,
    type: resource.type,
    location: resource.location,
    lock,
    startsAt: cloud.now(),
    endsAt: Math.max(cloud.after(step.seconds), ...ahead),
    status: "InProgress",
    error: cloud.faults.takeFailure(call),
    pollRetryAfter: step.pollRetryAfter,
    polls: 0,
  };
  cloud.operations.save(operation);
  return operation;
}

export function isLongRunning(step: Step): step is Step & { seconds: number } {
  return step.seconds !== undefined;
}

export function pollingHeaders(call: Call, operation: Operation, step: Step): Record<string, string> {
  if (step.unannounced && !operation.error) return {};
  const provider = providerOf(operation.type);
  const statusPath = provider.statusPath?.(operation);
  const headers = retryAfterHeader(step.retryAfter);
  if (statusPath !== undefined) headers["azure-asyncoperation"] = pollUrl(call, statusPath);
  if (step.status === 202) headers.location = pollUrl(call, provider.resultPath(operation));
  return headers;
}

function pollUrl(call: Call, path: string): string {
  const url = new URL(path, call.url.origin);
  url.searchParams.set("api-version", call.url.searchParams.get("api-version") ?? "");
  return url.href;
}

function lockOf(cloud: Cloud, type: ResourceType, address: Address): string {
  return keyOf(cloud.isPart(type) ? address.parent : address.id);
}
