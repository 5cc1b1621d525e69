import { eventSource } from "../engine/outbox.js";
import type { Stamp } from "../engine/stamp.js";
import { Conflict } from "../engine/store-manifests.js";
import { InvalidInput, readManifests } from "../manifests/index.js";
import { subjectOf } from "../protocol/objects.js";
import { CloudEvent, messageText, type EventIdentity } from "./cloud-event.js";
import { carryOut, handleEvent, type Intake } from "./commands.js";

export interface QueueMessage {
  body: Uint8Array;
  stamp: Stamp;
  /** 1 the first time. */
  deliveryCount: number;
}

/** Puts a message, whole, where its sender can find it. Resolves once the broker has it. */
export type Reject = (body: Uint8Array, reason: string) => Promise<void>;

/** A message's properties count towards the broker's limit on its size. */
const longestReason = 2000;

/**
 * An apply that conflicts with the stored object may have overtaken the delete that was sent just before it.
 * It is rejected only if it still conflicts on this delivery.
 */
const conflictDeliveries = 3;

/** Resolving completes the message. Throwing leaves it for another delivery, and at last the dead-letter queue. */
export async function handleMessage(intake: Intake, message: QueueMessage, reject: Reject): Promise<void> {
  const { engine, schemas } = intake;
  const { body, stamp, deliveryCount } = message;
  let event: CloudEvent | undefined;
  try {
    const text = messageText(body);
    event = CloudEvent.from(text);
    const { warnings } = event
      ? await handleEvent(intake, event, stamp)
      : await carryOut(
          engine,
          { type: "apply", manifests: readManifests(text, schemas) },
          { stamp, origin: `by message ${stamp.sequence}` },
        );
    for (const warning of warnings) engine.log.warn(warning);
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    if (error instanceof Conflict && deliveryCount < conflictDeliveries) {
      throw new Error(`Message ${stamp.sequence} conflicts with a stored object, and will be tried again`, {
        cause: error,
      });
    }

    const reason =
      error.message.length > longestReason ? `${error.message.slice(0, longestReason)}...` : error.message;
    await reject(body, reason);
    await announceRejection(intake, stamp, event, reason);
  }
}

/** Only the reason is shown, never the body, which may hold secrets. */
async function announceRejection(
  { engine, schemas }: Intake,
  stamp: Stamp,
  event: CloudEvent | undefined,
  reason: string,
): Promise<void> {
  const subject = event?.subject(schemas);
  engine.log.warn(`Rejected message ${stamp.sequence}: ${reason}`);
  await engine.publish({
    specversion: "1.0",
    id: `rejected-${stamp.at}-${stamp.sequence}`,
    source: eventSource,
    type: "millwright.rejected",
    subject: subject && subjectOf(subject),
    time: new Date(engine.clock.now()).toISOString(),
    data: { reason, ...identityIfValid(event) },
  });
}

function identityIfValid(event: CloudEvent | undefined): EventIdentity | undefined {
  try {
    return event?.identity();
  } catch {
    return undefined;
  }
}
