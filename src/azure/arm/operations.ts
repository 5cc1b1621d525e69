import type { PipelineResponse } from "@azure/core-rest-pipeline";
import type { Operation } from "../../engine/record.js";
import type { Arm } from "./arm.js";
import { ArmError, bodyOf, retryAfterOf } from "./arm-error.js";

/** The options that Millwright passes to an SDK call that writes. */
export interface CallOptions {
  onResponse: (reply: PipelineResponse) => void;
  requestOptions: { headers: Record<string, string> };
}

/** What such a call returns. Awaiting a poller would poll it to the end, so only `submit` may touch it. */
export type SdkCall = Promise<unknown> | { submitted(): Promise<void> };

/** An operation that is still running, and how long Azure asks to be left alone. */
export interface Running {
  operation: Omit<Operation, "pass">;
  seconds: number;
}

/** For an operation that names no wait. Polling a VM faster than every 4 s would drain its allowance. */
export const defaultPollSeconds = 5;

/** Sends one write. Answers undefined if it has finished already. */
export async function submit(
  action: Operation["action"],
  send: (options: CallOptions) => SdkCall,
  headers: Record<string, string> = {},
): Promise<Running | undefined> {
  const replies: PipelineResponse[] = [];
  const call = send({ onResponse: (reply) => replies.push(reply), requestOptions: { headers } });
  await ("submitted" in call ? call.submitted() : call);

  const [reply] = replies;
  if (!reply) throw new Error("The SDK finished a call without showing its reply");
  // Network offers an operation to poll even when its reply says that all is done.
  if (bodyOf(reply).properties?.provisioningState === "Succeeded") return undefined;

  const seconds = retryAfterOf(reply) ?? defaultPollSeconds;
  const statusUrl = reply.headers.get("azure-asyncoperation");
  if (statusUrl) return { operation: { action, url: statusUrl, answerIn: "body" }, seconds };
  const location = reply.status === 202 ? reply.headers.get("location") : undefined;
  return location ? { operation: { action, url: location, answerIn: "status" }, seconds } : undefined;
}

export type Progress =
  | { state: "running"; seconds: number }
  | { state: "succeeded" }
  | { state: "failed"; error: ArmError }
  /** Azure no longer knows of the operation, so only the resource itself can tell. */
  | { state: "forgotten" };

/**
 * Asks after an operation once. It throws if the question fails, which says nothing of the operation.
 * The SDK's own poller is not used: it takes a throttled poll for a failed operation, and drops the error's code.
 */
export async function poll(arm: Arm, { url, answerIn }: Operation): Promise<Progress> {
  const replies: PipelineResponse[] = [];
  try {
    await arm.resources.pathUnchecked(url).get({ onResponse: (reply) => replies.push(reply) });
  } catch (error) {
    if (!(error instanceof ArmError) || !error.isDefinite || error.status === 429) throw error;
    return answerIn === "status" && !error.isNotFound ? { state: "failed", error } : { state: "forgotten" };
  }

  const [reply] = replies;
  if (!reply) throw new Error("The SDK finished a poll without showing its reply");
  const running = { state: "running", seconds: retryAfterOf(reply) ?? defaultPollSeconds } as const;
  if (answerIn === "status") return reply.status === 202 ? running : { state: "succeeded" };

  const { status, error } = bodyOf(reply);
  if (status === "Succeeded") return { state: "succeeded" };
  if (status !== "Failed" && status !== "Canceled") return running;
  return { state: "failed", error: ArmError.failed({ code: status, ...error }, reply) };
}
