import { reply, retryAfterHeader, type SimulatorResponse } from "./http.js";

export interface ErrorBody {
  code: string;
  message: string;
  target?: string;
  details?: ErrorBody[];
}

type Extras = Pick<ErrorBody, "target" | "details"> & { retryAfter?: number };

/** A refusal. Throwing one undoes whatever the request had changed. */
export class ArmError extends Error {
  readonly status: number;
  readonly body: ErrorBody;
  readonly #retryAfter: number | undefined;

  constructor(status: number, code: string, message: string, { retryAfter, ...extras }: Extras = {}) {
    super(message);
    this.status = status;
    this.body = { code, message, ...extras };
    this.#retryAfter = retryAfter;
  }

  toResponse(): SimulatorResponse {
    return reply(this.status, { error: this.body }, retryAfterHeader(this.#retryAfter));
  }
}

export function badRequest(code: string, message: string): ArmError {
  return new ArmError(400, code, message);
}

export function notFound(code: string, message: string): ArmError {
  return new ArmError(404, code, message);
}

export function conflict(code: string, message: string): ArmError {
  return new ArmError(409, code, message);
}

export function invalidParameter(target: string, message: string): ArmError {
  return new ArmError(400, "InvalidParameter", message, { target });
}

export function notAllowed(message: string): ArmError {
  return conflict("OperationNotAllowed", message);
}

export function changeNotAllowed(target: string): ArmError {
  const message = `Changing property '${target}' is not allowed.`;
  return new ArmError(409, "PropertyChangeNotAllowed", message, { target });
}

/** Network's 429, which means that a resource is busy and has nothing to do with a rate limit. */
export function retryable(cause: ErrorBody, retryAfter?: number): ArmError {
  return new ArmError(429, "RetryableError", "A retryable error occurred.", { details: [cause], retryAfter });
}
