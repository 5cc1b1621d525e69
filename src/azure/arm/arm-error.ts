import type { PipelineResponse } from "@azure/core-rest-pipeline";
import { parseJson } from "../../protocol/json.js";

export interface ErrorBody {
  code?: string;
  message?: string;
  details?: ErrorBody[];
}

export const outsideLimitsCode = "OutsideLimits";

/** Anything that went wrong between Millwright and the Resource Manager. */
export class ArmError extends Error {
  readonly code: string | undefined;
  /** The code, then those of the details. */
  readonly codes: string[];
  readonly requestId: string | undefined;
  readonly retryAfterSeconds: number | undefined;
  readonly #method: string | undefined;

  private constructor(
    /** `refused` is an HTTP error; `failed` is an operation that was accepted and then failed. */
    readonly outcome: "refused" | "failed" | "unanswered",
    readonly status: number | undefined,
    body: ErrorBody,
    reply?: PipelineResponse,
  ) {
    const details = Array.isArray(body.details) ? body.details : [];
    const messages = new Set([body, ...details].flatMap(({ message }) => message ?? []));
    super([...messages].join(" ") || `Azure answered ${status ?? "nothing"} with no explanation`);
    this.code = body.code;
    this.codes = [body, ...details].flatMap(({ code }) => code ?? []);
    this.requestId = reply?.headers.get("x-ms-request-id");
    this.retryAfterSeconds = reply && retryAfterOf(reply);
    this.#method = reply?.request.method;
  }

  static fromReply(reply: PipelineResponse): ArmError {
    const body = bodyOf(reply).error ?? {};
    // A success that cannot be read tells no more than silence does.
    return new ArmError(reply.status < 300 ? "unanswered" : "refused", reply.status, body, reply);
  }

  static failed(body: ErrorBody, reply?: PipelineResponse): ArmError {
    return new ArmError("failed", undefined, body, reply);
  }

  /** A write that Millwright itself holds back. */
  static outsideLimits(message: string): ArmError {
    return new ArmError("refused", 403, { code: outsideLimitsCode, message });
  }

  static unanswered(cause: unknown): ArmError {
    const { name, message } = cause instanceof Error ? cause : new Error(String(cause));
    return new ArmError("unanswered", undefined, { code: name, message });
  }

  /** The resource, its parent or its group does not exist. */
  get isNotFound(): boolean {
    // An identity that cannot see a subscription learns nothing of what is in it, and a delete must not take that for gone.
    return this.status === 404 && this.code !== "SubscriptionNotFound";
  }

  /** Azure is known not to have carried the request out. */
  get isDefinite(): boolean {
    return (
      this.outcome === "refused" && this.status !== undefined && this.status < 500 && this.status !== 408
    );
  }

  get isWriteRefused(): boolean {
    return this.isDefinite && this.#method !== "GET";
  }
}

/** What Millwright reads from a reply without the SDK's help. */
export interface ReplyBody {
  error?: ErrorBody;
  status?: string;
  properties?: { provisioningState?: string };
}

export function bodyOf(reply: PipelineResponse): ReplyBody {
  return parseJson(reply.bodyAsText ?? "") ?? {};
}

export function retryAfterOf(reply: PipelineResponse): number | undefined {
  const seconds = Number(reply.headers.get("retry-after"));
  return seconds > 0 ? seconds : undefined;
}

/** Undefined in place of a 404. */
export async function unlessNotFound<Result>(call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof ArmError && error.isNotFound) return undefined;
    throw error;
  }
}
