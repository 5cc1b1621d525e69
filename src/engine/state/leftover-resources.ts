import { createHash } from "node:crypto";
import type { Store } from "../../store/store.js";
import { Table } from "../../store/table.js";
import type { Fate, Leftover, OwnedResource } from "../contract/owned-resource.js";

/** Tags can be copied and overwritten, so this is what tells an orphan or a kept disk once its object has gone. */
export class Leftovers {
  readonly #table: Table<Leftover>;

  constructor(store: Store) {
    this.#table = new Table(store, "leftovers");
  }

  get(id: string): Promise<Leftover | undefined> {
    return this.#table.get(keyOf(id));
  }

  async add(
    { id, made, madeWith, fingerprint, newUntil, adopted }: Omit<OwnedResource, "service">,
    { taggedFor, ...fate }: Fate & Pick<Leftover, "owner" | "labels">,
  ): Promise<void> {
    await this.#table.update(keyOf(id), (slot) => {
      const found = slot.value;
      // What a restored object leaves in place is still its successor's to take back.
      if (found?.unrecorded && (fate.isForeign ?? taggedFor)) found.owner = taggedFor ?? found.owner;
      else slot.value = { id, made, madeWith, fingerprint, newUntil, adopted, ...fate };
    });
  }

  async put(leftover: Leftover): Promise<void> {
    await this.#table.update(keyOf(leftover.id), (slot) => (slot.value = leftover));
  }

  remove(id: string): Promise<void> {
    return this.#table.remove(keyOf(id));
  }

  async *scan(): AsyncGenerator<Leftover> {
    for await (const [, leftover] of this.#table.scan()) yield leftover;
  }
}

/** A row's key is limited in length and in its characters, and a resource's ID is not. */
function keyOf(id: string): string {
  return createHash("sha256").update(id.toLowerCase()).digest("hex");
}
