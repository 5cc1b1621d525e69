import { conflict, notAllowed, retryable, type ArmError, type ErrorBody } from "./errors.js";
import { subscriptionOf } from "./ids.js";
import type { Operation } from "./operations.js";
import type { ProvisioningState } from "./resource.js";

/** The habits that all types of one resource provider share. */
export interface Provider {
  /** The code for a body of the wrong shape. */
  malformed: string;
  creating: ProvisioningState;
  /** Whether a reply shows an operation that takes no time as already over. */
  finishesBeforeReplying: boolean;
  /** Whether a second write to a resource waits for the first. Otherwise it cancels the first. */
  queuesWrites: boolean;
  superseded: ErrorBody;
  /** The refusal of a write that meets an operation which it can neither join nor cancel. */
  busy(running: Operation, type: string): ArmError;
  /** The path for `Azure-AsyncOperation`. */
  statusPath?(operation: Operation): string;
  /** The path for `Location`. */
  resultPath(operation: Operation): string;
  pollRetryAfter(operation: Operation): number | undefined;
  /** What a poll says beside `status` and `error`. */
  describe?(operation: Operation): object;
}

/** Recorded: the waits that one poll after another asks for. */
const networkPollWaits = [10, 20, 20, 40, 40, 80, 160];
/** Recorded as 11 to 14. */
const busyParentRetryAfter = 12;

const network: Provider = {
  malformed: "InvalidRequestFormat",
  creating: "Updating",
  finishesBeforeReplying: true,
  queuesWrites: false,
  superseded: {
    code: "Canceled",
    message: "Operation was canceled.",
    details: [{ code: "CanceledAndSupersededDueToAnotherOperation", message: "A later write overtook it." }],
  },
  busy(running, type) {
    const message = `Operation ${running.id} is in progress on ${running.target}.`;
    return type.startsWith("Microsoft.Network/virtualNetworks")
      ? conflict("AnotherOperationInProgress", message)
      : retryable({ code: "RetryableErrorDueToAnotherOperation", message }, busyParentRetryAfter);
  },
  statusPath: (operation) => regionalPath(operation, "operations"),
  resultPath: (operation) => regionalPath(operation, "operationResults"),
  pollRetryAfter: ({ polls }) => networkPollWaits[Math.min(polls, networkPollWaits.length - 1)],
};

const compute: Provider = {
  malformed: "InvalidParameter",
  creating: "Creating",
  finishesBeforeReplying: false,
  queuesWrites: true,
  superseded: { code: "OperationPreempted", message: "A more recent operation preempted this one." },
  busy: ({ target }) =>
    notAllowed(`The operation is not allowed on ${target}, which is marked for deletion.`),
  statusPath: (operation) => regionalPath(operation, "operations"),
  resultPath: (operation) => `${regionalPath(operation, "operations")}?monitor=true`,
  pollRetryAfter: (operation) => operation.pollRetryAfter,
  describe: ({ id, status, startsAt, endsAt }) => ({
    name: id,
    startTime: new Date(startsAt).toISOString(),
    endTime: status === "InProgress" ? undefined : new Date(endsAt).toISOString(),
  }),
};

/** Disks share Compute's namespace, but another service answers for them. */
const disks: Provider = {
  ...compute,
  creating: "Updating",
  statusPath: (operation) => regionalPath(operation, "DiskOperations"),
  resultPath: (operation) => `${regionalPath(operation, "DiskOperations")}?monitor=true`,
};

const resourceManager: Provider = {
  malformed: "InvalidRequestContent",
  creating: "Creating",
  finishesBeforeReplying: false,
  queuesWrites: true,
  superseded: compute.superseded,
  busy: ({ target }) => groupBeingDeleted(target),
  resultPath: ({ target, id }) => `${subscriptionOf(target)}/operationresults/${id}`,
  pollRetryAfter: (operation) => operation.pollRetryAfter,
};

export function providerOf(type: string): Provider {
  if (type.startsWith("Microsoft.Network/")) return network;
  if (type === "Microsoft.Compute/disks") return disks;
  if (type.startsWith("Microsoft.Compute/")) return compute;
  return resourceManager;
}

export function groupBeingDeleted(id: string): ArmError {
  return conflict("ResourceGroupBeingDeleted", `The resource group ${id} is being deleted.`);
}

function regionalPath({ target, type, location, id }: Operation, collection: string): string {
  const namespace = type.slice(0, type.indexOf("/"));
  return `${subscriptionOf(target)}/providers/${namespace}/locations/${location}/${collection}/${id}`;
}
