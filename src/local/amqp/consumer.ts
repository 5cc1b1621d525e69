import type { Delivery, EventContext, Sender } from "rhea";
import type { Cancel } from "../../time/clock.js";
import type { Queue } from "../bus/queue.js";
import { toAmqp, toDeliveryTag, toProperties } from "./codec.js";
import type { Dispositions } from "./dispositions.js";
import { notSupported, toRefusal } from "./refusals.js";

/** The settle mode in which a client asks to receive and delete. */
const presettled = 1;

interface RemoteOutcome {
  undeliverable_here?: boolean;
  message_annotations?: unknown;
  error?: { info?: unknown };
}

/** rhea keeps these on a sender, and leaves them out of its types. */
interface FlowState {
  credit: number;
  delivery_count: number;
}

/** A link on which a client receives from a queue. Its locks outlast it, until they expire. */
export class Consumer {
  readonly link: Sender & FlowState;
  readonly #queue: Queue;
  readonly #dispositions: Dispositions;
  readonly #lockTokens = new WeakMap<Delivery, string>();
  readonly #unsubscribe: Cancel;
  #planned?: NodeJS.Immediate;
  /** The link's delivery count once all that we have handed to rhea is written. */
  #deliveryCount = 0;

  constructor(link: Sender, queue: Queue, dispositions: Dispositions) {
    this.link = link as Sender & FlowState;
    this.#queue = queue;
    this.#dispositions = dispositions;
    this.#unsubscribe = queue.onAvailable(() => this.#planDelivery());
    link.on("sendable", () => this.#planDelivery());
    link.on("sender_draining", () => this.#drain());

    this.#onOutcome("accepted", (lockToken) => queue.complete(lockToken));
    this.#onOutcome("released", (lockToken) => queue.abandon(lockToken));
    this.#onOutcome("rejected", (lockToken, { error }) =>
      queue.deadLetter(lockToken, toProperties(error?.info)),
    );
    this.#onOutcome("modified", (lockToken, outcome) => {
      if (outcome.undeliverable_here) throw notSupported("deferral");
      queue.abandon(lockToken, toProperties(outcome.message_annotations));
    });
  }

  close(): void {
    this.#unsubscribe();
    clearImmediate(this.#planned);
  }

  #onOutcome(name: string, settle: (lockToken: string, outcome: RemoteOutcome) => void): void {
    this.link.on(name, ({ delivery }: EventContext) => {
      const lockToken = delivery && this.#lockTokens.get(delivery);
      if (!delivery || lockToken === undefined) return;
      this.#dispositions.settleAfter(delivery, () =>
        settle(lockToken, delivery.remote_state as RemoteOutcome),
      );
    });
  }

  #planDelivery(): void {
    this.#planned ??= setImmediate(() => {
      this.#planned = undefined;
      this.#deliverWhilePossible();
    });
  }

  #deliverWhilePossible(): void {
    try {
      while (this.link.is_open() && this.link.sendable() && this.#deliveryCount < this.#deliveryLimit()) {
        if (!this.#deliverNext()) return;
        this.#deliveryCount++;
      }
    } catch (error) {
      const { condition, description } = toRefusal(error);
      this.link.close({ condition, description });
    }
  }

  /** rhea spends credit only as it writes a frame, so its credit alone would let us lock the whole queue. */
  #deliveryLimit(): number {
    return this.link.delivery_count + this.link.credit;
  }

  #deliverNext(): boolean {
    if (this.link.snd_settle_mode === presettled) {
      const message = this.#queue.removeNext();
      if (message) this.link.send(toAmqp(message, message.deliveryCount - 1));
      return message !== undefined;
    }
    const locked = this.#queue.lockNext();
    if (!locked) return false;
    const { message, lockToken, lockedUntil } = locked;
    const delivery = this.link.send(
      toAmqp(message, message.deliveryCount - 1, lockedUntil),
      toDeliveryTag(lockToken),
    );
    this.#lockTokens.set(delivery, lockToken);
    return true;
  }

  /** Sends what there is, and gives up the rest of the credit, which counts as delivered. */
  #drain(): void {
    this.#deliverWhilePossible();
    this.#deliveryCount = this.#deliveryLimit();
    this.link.set_drained(true);
  }
}
