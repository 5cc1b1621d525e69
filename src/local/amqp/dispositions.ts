import { setImmediate } from "node:timers/promises";
import rhea, { type AmqpError, type Delivery } from "rhea";
import { toRefusal } from "./refusals.js";

interface Outcome {
  described(): unknown;
}

/** rhea has these, and leaves them out of its types. */
const outcomes = rhea.message as unknown as {
  accepted(): Outcome;
  rejected(fields: { error: AmqpError }): Outcome;
};

/**
 * Tells one client how its sends and settlements went. rhea merges the dispositions of neighbouring
 * deliveries that it writes in the same tick, whatever their outcomes, which would report a refused message
 * as stored. So each gets a turn of the event loop to itself.
 */
export class Dispositions {
  #lastTurn = Promise.resolve();

  /** Makes the change now, and only then accepts the delivery. If the change throws, rejects it. */
  settleAfter(delivery: Delivery, change: () => void): void {
    const outcome = attempt(change);
    this.#lastTurn = this.#lastTurn.then(async () => {
      if (!delivery.link.is_open()) return;
      delivery.update(true, outcome.described());
      // The client never confirms, and rhea frees a delivery's slot only when both ends have settled.
      Object.assign(delivery, { remote_settled: true });
      await setImmediate();
    });
  }
}

function attempt(change: () => void): Outcome {
  try {
    change();
    return outcomes.accepted();
  } catch (error) {
    const { condition, description } = toRefusal(error);
    return outcomes.rejected({ error: { condition, description } });
  }
}
