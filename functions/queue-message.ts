import type { Delivery } from "../src/app/app.js";

/** A message from what the Service Bus trigger hands over. */
export function queueMessageOf(
  body: Uint8Array | undefined,
  metadata: Record<string, unknown> = {},
): Delivery {
  const properties = Object.entries(metadata.applicationProperties ?? {});
  return {
    body: body ?? new Uint8Array(),
    stamp: { at: parseUtc(String(metadata.enqueuedTimeUtc)), sequence: Number(metadata.sequenceNumber) },
    deliveryCount: Number(metadata.deliveryCount ?? 1),
    envelope: {
      messageId: textOf(metadata.messageId),
      correlationId: textOf(metadata.correlationId),
      contentType: textOf(metadata.contentType),
      subject: textOf(metadata.subject),
      applicationProperties: Object.fromEntries(
        properties.map(([name, value]) => [name, textOf(value) ?? ""]),
      ),
    },
  };
}

/** The Functions host may write this time with no zone, which JavaScript would read as local time. */
function parseUtc(time: string): number {
  return Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(time) ? time : `${time}Z`);
}

/** The library parses whatever looks like JSON, so the ID "17" arrives as a number. */
function textOf(value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  return typeof value === "string" ? value : JSON.stringify(value);
}
