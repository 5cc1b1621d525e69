import { z } from "zod";
import { parse, type Json } from "../core/bodies.js";
import { ArmError, type ErrorBody } from "../core/errors.js";
import { pathAndQuery, type Call } from "../core/http.js";

const method = z.string().toUpperCase();
const shared = {
  url: z.string().optional(),
  times: z.int().positive().default(1),
  code: z.string().min(1),
  message: z.string().default("The simulator was told to fail this request."),
};

const refusalSchema = z.strictObject({
  ...shared,
  method: method.pipe(z.enum(["GET", "HEAD", "PUT", "PATCH", "POST", "DELETE"])).optional(),
  status: z.int().min(400).max(599),
  retryAfter: z.int().nonnegative().optional(),
});

const failureSchema = z.strictObject({
  ...shared,
  method: method.pipe(z.enum(["PUT", "PATCH", "DELETE"])).optional(),
  operation: z.literal("Failed"),
});

type Refusal = z.infer<typeof refusalSchema>;
type Failure = z.infer<typeof failureSchema>;

/** Failures that a user has asked for. The oldest that matches a request is spent first. */
export class Faults {
  #refusals: Refusal[] = [];
  #failures: Failure[] = [];

  add(body: Json): void {
    if ("operation" in body) this.#failures.push(parse(failureSchema, body, "InvalidFault"));
    else this.#refusals.push(parse(refusalSchema, body, "InvalidFault"));
  }

  clear(): void {
    this.#refusals = [];
    this.#failures = [];
  }

  takeRefusal(call: Call): ArmError | undefined {
    const fault = take(this.#refusals, call);
    return fault && new ArmError(fault.status, fault.code, fault.message, { retryAfter: fault.retryAfter });
  }

  /** The error with which the operation that this call starts is to end. */
  takeFailure(call: Call): ErrorBody | undefined {
    const fault = take(this.#failures, call);
    return fault && { code: fault.code, message: fault.message };
  }
}

function take<Fault extends Refusal | Failure>(faults: Fault[], call: Call): Fault | undefined {
  const fault = faults.find((candidate) => matches(candidate, call));
  if (!fault) return undefined;
  fault.times -= 1;
  if (fault.times === 0) faults.splice(faults.indexOf(fault), 1);
  return fault;
}

function matches({ method, url = "" }: Refusal | Failure, call: Call): boolean {
  const methodMatches = method === undefined || method === call.method;
  return methodMatches && pathAndQuery(call).toLowerCase().includes(url.toLowerCase());
}
