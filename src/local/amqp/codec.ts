// Between AMQP's messages, as rhea shows them, and the broker's.
import rhea, { type Message as AmqpMessage } from "rhea";
import {
  BusError,
  checkSize,
  type Message,
  type Properties,
  type PropertyValue,
  type StoredMessage,
} from "../bus/message.js";
import { notSupported } from "./refusals.js";

const batchFormat = 0x80013700;
const dataSectionCode = 0x75;

interface DataSections {
  typecode: typeof dataSectionCode;
  content: Buffer | Buffer[];
}

/** rhea decodes a transfer of the standard format, and hands over any other as bytes. */
export function decodeTransfer(transfer: AmqpMessage | Buffer, format: number): Message[] {
  if (!Buffer.isBuffer(transfer)) return [fromAmqp(transfer)];
  checkSize(transfer.length);
  const batch: unknown = format === batchFormat ? decode(transfer).body : undefined;
  if (!isData(batch)) throw notSupported(`this message of format ${format}`);
  return [batch.content].flat().map((encoded) => fromAmqp(decode(encoded)));
}

/** AMQP's header counts the deliveries before this one. */
export function toAmqp(message: StoredMessage, earlierDeliveries: number, lockedUntil?: number): AmqpMessage {
  return {
    body: encodeBody(message),
    delivery_count: earlierDeliveries,
    message_id: message.messageId,
    content_type: message.contentType,
    correlation_id: message.correlationId,
    subject: message.subject,
    reply_to: message.replyTo,
    to: message.to,
    application_properties: message.applicationProperties,
    message_annotations: {
      "x-opt-sequence-number": rhea.types.wrap_long(message.sequenceNumber),
      "x-opt-enqueued-time": new Date(message.enqueuedTime),
      ...(lockedUntil !== undefined && { "x-opt-locked-until": new Date(lockedUntil) }),
    },
  };
}

export function toProperties(map: unknown): Properties | undefined {
  if (typeof map !== "object" || map === null) return undefined;
  const properties: Properties = {};
  for (const [name, value] of Object.entries(map)) {
    if (!isPropertyValue(value)) throw notSupported(`the type of property '${name}'`);
    properties[name] = value;
  }
  return properties;
}

/** A delivery's tag is its lock token as .NET lays out a GUID: the first three groups are little-endian. */
export function toDeliveryTag(lockToken: string): Buffer {
  const tag = Buffer.from(lockToken.replaceAll("-", ""), "hex");
  tag.subarray(0, 4).swap32();
  tag.subarray(4, 8).swap16();
  return tag;
}

/** rhea declares two unrelated types for the same message. */
function decode(encoded: Buffer): AmqpMessage {
  return rhea.message.decode(encoded) as unknown as AmqpMessage;
}

function fromAmqp(message: AmqpMessage): Message {
  if (message.group_id !== undefined) throw notSupported("sessions");
  if (message.ttl !== undefined) throw notSupported("a time to live");
  if (message.message_annotations?.["x-opt-scheduled-enqueue-time"]) throw notSupported("scheduled messages");
  return {
    ...decodeBody(message.body),
    messageId: idText(message.message_id),
    contentType: message.content_type,
    correlationId: idText(message.correlation_id),
    subject: message.subject,
    replyTo: message.reply_to,
    to: message.to,
    applicationProperties: toProperties(message.application_properties),
  };
}

function decodeBody(body: unknown): Pick<Message, "body" | "valueType"> {
  if (isData(body)) return { body: Buffer.concat([body.content].flat()) };
  if (typeof body === "string") return { body: Buffer.from(body), valueType: "string" };
  if (Buffer.isBuffer(body)) return { body, valueType: "binary" };
  throw new BusError("notSupported", "The embedded host takes only data, a string or bytes as a body.");
}

function encodeBody({ body, valueType }: Message): unknown {
  const bytes = Buffer.from(body);
  if (valueType === undefined) return rhea.message.data_section(bytes);
  return valueType === "string" ? bytes.toString() : bytes;
}

/** A map sent as a value could have these fields too, but not the method. */
function isData(body: unknown): body is DataSections {
  const section = body as { typecode?: unknown; collect_sections?: unknown } | null | undefined;
  return section?.typecode === dataSectionCode && typeof section.collect_sections === "function";
}

function isPropertyValue(value: unknown): value is PropertyValue {
  return value === null || value instanceof Date || ["string", "number", "boolean"].includes(typeof value);
}

function idText(id: string | number | Buffer | undefined): string | undefined {
  return Buffer.isBuffer(id) ? id.toString("hex") : id?.toString();
}
