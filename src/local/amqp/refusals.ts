import { BusError, type BusErrorReason } from "../bus/message.js";
import { messageOf } from "../log.js";

/** How Service Bus says no. A link or a delivery carries the condition; a reply to a request, the status too. */
export interface Refusal {
  condition: string;
  description: string;
  status: number;
}

const refusals: Record<BusErrorReason, Omit<Refusal, "description">> = {
  notFound: { condition: "amqp:not-found", status: 404 },
  notAllowed: { condition: "amqp:not-allowed", status: 400 },
  notSupported: { condition: "amqp:not-implemented", status: 501 },
  tooLarge: { condition: "amqp:link:message-size-exceeded", status: 403 },
  lockLost: { condition: "com.microsoft:message-lock-lost", status: 410 },
  unauthorized: { condition: "amqp:unauthorized-access", status: 401 },
};

const internalError = { condition: "amqp:internal-error", status: 500 };

export function toRefusal(error: unknown): Refusal {
  const kind = error instanceof BusError ? refusals[error.reason] : internalError;
  return { ...kind, description: messageOf(error) };
}

export function notSupported(feature: string): BusError {
  return new BusError("notSupported", `The embedded host does not support ${feature}.`);
}
