import { createHash } from "node:crypto";
import { retentionMs } from "../engine/records.js";
import type { Store } from "../store/store.js";
import { Table } from "../store/table.js";
import type { Clock } from "../time/clock.js";
import type { EventIdentity } from "./cloud-event.js";

/** The events that have been carried out in full, so that one sent again is ignored. */
export class HandledEvents {
  readonly #table: Table<{ expiresAt: number }>;

  constructor(
    store: Store,
    private readonly clock: Clock,
  ) {
    this.#table = new Table(store, "events");
  }

  async has(event: EventIdentity): Promise<boolean> {
    const { expiresAt = 0 } = (await this.#table.get(keyOf(event))) ?? {};
    return expiresAt > this.clock.now();
  }

  async add(event: EventIdentity): Promise<void> {
    await this.#table.update(
      keyOf(event),
      (slot) => (slot.value = { expiresAt: this.clock.now() + retentionMs }),
    );
  }

  async forgetExpired(): Promise<void> {
    const hasExpired = ({ expiresAt }: { expiresAt: number }): boolean => expiresAt <= this.clock.now();
    for await (const [key, event] of this.#table.scan()) {
      if (hasExpired(event)) await this.#table.remove(key, hasExpired);
    }
  }
}

/** A digest, since a sender's text is not fit to be a key. */
function keyOf({ source, id }: EventIdentity): string {
  return createHash("sha256")
    .update(JSON.stringify([source, id]))
    .digest("hex");
}
