import { slowly, soon } from "../../engine/backoff.js";
import type { Failure, Outcome, Retry } from "../../engine/kind.js";
import type { ProblemCode } from "../../protocol/objects.js";
import { limitsAdvice } from "../limits/limits.js";
import { ArmError, outsideLimitsCode } from "./arm-error.js";

/** Without `retry`, it is final. */
interface Treatment {
  code: ProblemCode;
  advice: string;
  retry?: Retry;
}

/** Being busy is part of normal life in Azure: wait, and report no problem unless it lasts. */
type Rule = { matches: (error: ArmError) => boolean } & (Treatment | { busySeconds: number });

const coded =
  (pattern: RegExp) =>
  (error: ArmError): boolean =>
    error.codes.some((code) => pattern.test(code));

/** Whoever is in the way may be gone in a moment, and a delete should then not sit out a long back-off. */
const whileInUse: Retry = { firstSeconds: 10, longestSeconds: 120 };

const azureFault: Treatment = {
  code: "CloudError",
  advice: "Millwright will try again. If this stays, check that Azure can be reached and is well.",
  retry: soon,
};

const throttled: Treatment = {
  code: "Throttled",
  advice: "Azure is limiting this subscription's requests. Millwright waits as long as it asks.",
  retry: soon,
};

/** The first rule that matches decides. */
const rules: Rule[] = [
  // Network answers `RetryableError` both for its rate limit and for a busy resource. Only the detail tells.
  { matches: coded(/^RetryableErrorDueToTooManyCalls$/), ...throttled },
  {
    matches: coded(/^(RetryableError|AnotherOperationInProgress|ReferencedResourceNotProvisioned)$/),
    busySeconds: 5,
  },
  {
    matches: coded(/^(Canceled|OperationPreempted|PreconditionFailed|ResourceGroupBeingDeleted)$/),
    busySeconds: 5,
  },
  // A new identity takes a median of 39 s to reach the role service.
  { matches: coded(/^PrincipalNotFound$/), busySeconds: 10 },
  // A NIC stays reserved for 180 s after a VM create, even a refused one.
  { matches: coded(/^NicReservedForAnotherVm$/), busySeconds: 20 },
  { matches: (error) => error.status === 429, ...throttled },
  {
    // The code for a lack of cores is shared with other refusals, so only the message tells.
    matches: (error) =>
      coded(/Quota|LimitReached$|LimitExceeded$/)(error) ||
      (error.code === "OperationNotAllowed" && /quota/i.test(error.message)),
    code: "QuotaExceeded",
    advice: "Ask for more quota, free some, or choose another vmSize.",
    retry: slowly,
  },
  {
    matches: coded(/^SkuNotAvailable$|Allocation(Failed|Request)$|^SubnetIsFull$/),
    code: "NoCapacity",
    advice:
      "There is no room for this at present. Wait, choose another vmSize, or delete it and apply it elsewhere.",
    retry: slowly,
  },
  {
    matches: coded(/^RequestDisallowedByPolicy$/),
    code: "PolicyDenied",
    advice: "Change the manifest to meet the policy, or get an exemption and then refresh.",
  },
  { matches: ({ code }) => code === outsideLimitsCode, code: "Forbidden", advice: limitsAdvice },
  {
    matches: (error) =>
      error.status === 401 || error.status === 403 || coded(/Authentication|^SubscriptionNotFound$/)(error),
    code: "Forbidden",
    advice:
      "Give the cluster's identity the right that the message names. A new grant can take ten minutes to work.",
    retry: slowly,
  },
  {
    matches: coded(/^MissingSubscriptionRegistration$/),
    code: "Forbidden",
    advice: "Register the resource provider that the message names with the subscription.",
    retry: slowly,
  },
  {
    matches: (error) =>
      coded(/InUse|CannotBeDeleted$|^CannotDelete|^ScopeLocked$/)(error) ||
      (error.code === "OperationNotAllowed" && /attached|contain/i.test(error.message)),
    code: "InUse",
    advice: "Remove what the message names. Millwright goes on once it is gone.",
    retry: whileInUse,
  },
  {
    matches: coded(/^VMExtension/),
    code: "ExtensionFailed",
    advice:
      "The VM exists, but an extension failed in it. Correct the extension and apply, or refresh to run it again.",
  },
  // These may yet succeed, which the next attempt will see.
  { matches: coded(/^(OSProvisioningTimedOut|VMStartTimedOut)$/), ...azureFault, retry: slowly },
  { matches: (error) => error.outcome !== "failed" && !error.isDefinite, ...azureFault },
  {
    matches: coded(/^(ResourceGroupNotFound|ParentResourceNotFound|InvalidResourceReference)$/),
    code: "Missing",
    advice: "Something that this resource refers to is gone. Refresh its cluster, or put it back.",
    retry: slowly,
  },
  {
    matches: (error) => error.status === 409 && /^(Conflict|OperationNotAllowed)$/.test(error.code ?? ""),
    ...azureFault,
  },
  {
    matches: (error) => error.outcome === "refused" || coded(/^(Invalid|BadRequest)|ImageNotFound$/)(error),
    code: "InvalidConfiguration",
    advice:
      "Correct the manifest. If the field is one that cannot change, delete the object and apply it again.",
  },
];

/** What the loop should do about an error. `doing` is such as "create NIC web-nic". */
function outcomeOf(error: ArmError, doing: string, resource?: string): Outcome {
  const treatment = rules.find(({ matches }) => matches(error)) ?? azureFault;
  if (!("busySeconds" in treatment)) return failureOf(error, treatment, doing, resource);
  return {
    state: "waiting",
    reason: `Azure is not ready to ${doing} (${error.code ?? "busy"})`,
    seconds: error.retryAfterSeconds ?? treatment.busySeconds * (1 + Math.random()),
    ifItLasts: failureOf(error, { ...azureFault, retry: slowly }, doing, resource),
  };
}

function failureOf(
  error: ArmError,
  { code, advice, retry }: Treatment,
  doing: string,
  resource?: string,
): Failure {
  const message = `could not ${doing}: ${error.message}`;
  return {
    state: "failed",
    problem: { code, message, advice, resource, cloudCode: error.code, requestId: error.requestId },
    retry: retry && { ...retry, atLeastSeconds: error.retryAfterSeconds },
  };
}

/** Runs work that calls Azure, and turns Azure's errors into outcomes. Any other error is a crash. */
export async function attempt(
  doing: string,
  resource: string | undefined,
  work: () => Promise<Outcome>,
): Promise<Outcome> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof ArmError) return outcomeOf(error, doing, resource);
    throw error;
  }
}
