import { randomUUID } from "node:crypto";
import type { Cancel, Clock } from "../../time/clock.js";
import { BusError, type Properties, type StoredMessage } from "./message.js";
import type { MessageStore } from "./store.js";

export interface Delivery {
  message: StoredMessage;
  lockToken: string;
  lockedUntil: number;
}

interface Lock {
  message: StoredMessage;
  cancelExpiry: Cancel;
}

interface QueueOptions {
  address: string;
  lockSeconds: number;
  /** Absent for a dead-letter queue, which keeps a message however often it is delivered. */
  deadLetter?: { queue: Queue; afterDeliveries: number };
  store: MessageStore;
  clock: Clock;
}

/** Whatever messages can be received from: a queue, a subscription, or the dead letters of either. */
export class Queue {
  readonly address: string;
  readonly #options: QueueOptions;
  readonly #store: MessageStore;
  readonly #locks = new Map<string, Lock>();
  readonly #listeners = new Set<() => void>();

  constructor(options: QueueOptions) {
    this.address = options.address;
    this.#options = options;
    this.#store = options.store;
    // Whoever held these locks went with the last process.
    for (const message of this.#store.locked(this.address)) this.#putBack(message);
  }

  /** The listener is called in the middle of the broker's work, so it should only plan to receive. */
  onAvailable(listener: () => void): Cancel {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  put(message: StoredMessage): void {
    this.#store.put(this.address, message);
    for (const listener of this.#listeners) listener();
  }

  /** In sequence order, locked messages included. */
  peek(fromSequenceNumber = 0, count = Number.MAX_SAFE_INTEGER): StoredMessage[] {
    return this.#store.range(this.address, fromSequenceNumber, count);
  }

  /** The delivery is counted first, so that a message which kills its receiver still reaches the limit. */
  lockNext(): Delivery | undefined {
    const message = this.#nextToDeliver();
    if (!message) return undefined;
    this.#store.markDelivered(this.address, message.sequenceNumber);
    const lockToken = randomUUID();
    return { message, lockToken, lockedUntil: this.#lock(lockToken, message) };
  }

  removeNext(): StoredMessage | undefined {
    const message = this.#nextToDeliver();
    if (message) this.#store.remove(this.address, message.sequenceNumber);
    return message;
  }

  isLocked(lockToken: string): boolean {
    return this.#locks.has(lockToken);
  }

  /** Answers when the lock now ends. */
  renewLock(lockToken: string): number {
    const { message, cancelExpiry } = this.#held(lockToken);
    cancelExpiry();
    return this.#lock(lockToken, message);
  }

  complete(lockToken: string): void {
    this.#settle(lockToken, (message) => this.#store.remove(this.address, message.sequenceNumber));
  }

  abandon(lockToken: string, changes?: Properties): void {
    this.#settle(lockToken, (message) => this.#putBack(withProperties(message, changes)));
  }

  deadLetter(lockToken: string, changes?: Properties): void {
    this.#settle(lockToken, (message) => this.#moveToDeadLetters(withProperties(message, changes)));
  }

  /** Forgets the locks. Their messages are delivered again when the queue is next opened. */
  close(): void {
    for (const { cancelExpiry } of this.#locks.values()) cancelExpiry();
    this.#locks.clear();
  }

  #nextToDeliver(): StoredMessage | undefined {
    const message = this.#store.firstUnlocked(this.address);
    return message && { ...message, deliveryCount: message.deliveryCount + 1 };
  }

  #lock(lockToken: string, message: StoredMessage): number {
    const { clock, lockSeconds } = this.#options;
    const lockedUntil = clock.now() + lockSeconds * 1000;
    const cancelExpiry = clock.at(lockedUntil, () => this.abandon(lockToken));
    this.#locks.set(lockToken, { message, cancelExpiry });
    return lockedUntil;
  }

  #held(lockToken: string): Lock {
    const lock = this.#locks.get(lockToken);
    if (!lock) throw new BusError("lockLost", "The lock has expired, or the message is already settled.");
    return lock;
  }

  /** The lock outlives a change that fails, so that its expiry still brings the message back. */
  #settle(lockToken: string, change: (message: StoredMessage) => void): void {
    const { message, cancelExpiry } = this.#held(lockToken);
    change(message);
    cancelExpiry();
    this.#locks.delete(lockToken);
  }

  #putBack(message: StoredMessage): void {
    const limit = this.#options.deadLetter?.afterDeliveries ?? Infinity;
    if (message.deliveryCount < limit) {
      this.put(message);
      return;
    }
    const reason = {
      DeadLetterReason: "MaxDeliveryCountExceeded",
      DeadLetterErrorDescription: `The message was not completed in ${limit} deliveries.`,
    };
    this.#moveToDeadLetters(withProperties(message, reason));
  }

  #moveToDeadLetters(message: StoredMessage): void {
    const { deadLetter } = this.#options;
    if (!deadLetter) throw new BusError("notAllowed", "A dead letter cannot be dead-lettered again.");
    this.#store.transaction(() => {
      this.#store.remove(this.address, message.sequenceNumber);
      deadLetter.queue.put(message);
    });
  }
}

function withProperties(message: StoredMessage, changes: Properties | undefined): StoredMessage {
  if (!changes) return message;
  return { ...message, applicationProperties: { ...message.applicationProperties, ...changes } };
}
