import { randomUUID } from "node:crypto";
import { endWaits } from "../commands/end-waits.js";
import { lateProtection } from "../commands/protection.js";
import type { Inventory } from "../contract/inventory.js";
import type { Fate, OwnedResource } from "../contract/owned-resource.js";
import type { OperationWait, SharedClaims, Step, Write } from "../contract/step.js";
import type { StepCall } from "../state/activities.js";
import { after, type Engine } from "../state/engine.js";
import { pauseCause, seemsFrozen } from "../state/pause.js";
import {
  countWrite,
  isLive,
  openPass,
  openRound,
  type LiveObject,
  type LiveRecord,
} from "../state/record.js";
import { BaseStep } from "./base-step.js";
import { CloudError } from "./cloud-error.js";

/** No call to a cloud may take longer than this. */
export const callTimeoutSeconds = 30;

/** Long enough that the call it covers has been answered or abandoned. */
const leaseSeconds = callTimeoutSeconds + 15;

/** Thrown through a service when its step has been paused, frozen or overtaken, even by another run of itself. */
export class Interrupted extends Error {}

/** Whether a step may still start a cloud write. Its first look shares the reads of its owners with the sign-in. */
export async function mayProceed(
  engine: Engine,
  record: LiveRecord,
  { pass }: StepCall,
  read?: "liveOnce",
): Promise<boolean> {
  const { live } = record;
  if (!(openPass(live, pass) ?? openRound(live, pass)) || live.pause) return false;
  if (await seemsFrozen(engine)) return false;
  if ((await lateProtection(engine, record)) !== undefined) return false;
  return (await pauseCause(engine, record, read)) === undefined;
}

/** The step of an activity, which writes to the store and to the cloud. */
export class LiveStep<State> extends BaseStep<State> implements Step<State> {
  constructor(
    engine: Engine,
    record: LiveRecord,
    private readonly call: StepCall,
  ) {
    super(engine, record, call.step.service, call.pass);
  }

  protected get stored(): LiveRecord {
    return this.record;
  }

  get claims(): SharedClaims {
    return this.engine.claims;
  }

  update(change: (inventory: Inventory<State>) => void): Promise<void> {
    return this.#edit((record) => {
      this.#requireSameEntries(record);
      change(this.inventoryOf(record));
    });
  }

  updateIfCurrent(change: (inventory: Inventory<State>) => void): Promise<void> {
    return this.#editIfMayProceed((record) => change(this.inventoryOf(record)));
  }

  /** Records what a check for drift has seen, which holds even in a pause, unless a newer command has come since it looked. */
  observe(change: (inventory: Inventory<State>, live: LiveObject) => void): Promise<void> {
    return this.#edit((record) => {
      if (!openRound(record.live, this.pass) || !record.live.pass?.end) throw new Interrupted();
      change(this.inventoryOf(record), record.live);
    });
  }

  /**
   * The intent is stored first, in the same conditional write that checks for a pause or a newer command, and a lease
   * is held until the result is stored. If the call fails and may yet land, the lease is left to run out.
   */
  async write<Reply>(write: Write<State, Reply>): Promise<Reply> {
    const lease = randomUUID();
    const release = ({ live }: LiveRecord): void => {
      live.leases = live.leases.filter(({ id }) => id !== lease);
    };

    await this.#editIfMayProceed((record) => {
      write.intent?.(this.inventoryOf(record));
      countWrite(record.live, 1);
      record.live.leases.push({ id: lease, pass: this.pass, until: after(this.engine, leaseSeconds) });
    });
    const isOfDelete = this.record.live.deletion !== undefined;

    const takeBack = (): Promise<void> =>
      this.#edit((record) => {
        release(record);
        if (isOfDelete) countWrite(record.live, -1);
        write.refused?.(this.inventoryOf(record));
      });

    // Only now that the lease is stored: either this read finds a freeze, or whoever waits on that freeze finds the lease.
    try {
      if ((await this.engine.freezes.read()).freeze) throw new Interrupted();
    } catch (error) {
      await takeBack();
      throw error;
    }

    let reply: Reply;
    try {
      reply = await write.call();
    } catch (error) {
      if (error instanceof CloudError && error.isRefusal) await takeBack();
      throw error;
    }

    await this.#edit((record) => {
      release(record);
      write.result?.(this.inventoryOf(record), reply);
    });
    return reply;
  }

  async addLeftover(id: string, fate: Fate): Promise<void> {
    // A run that another has overtaken may have judged by entries that no longer hold.
    await this.update(() => undefined);
    const entry = this.find(id);
    const labels = fate.keptFor === undefined ? undefined : (this.record.live.manifest.metadata.labels ?? {});
    if (entry) await this.engine.leftovers.add(entry, { ...fate, labels, owner: this.call.uid });
  }

  removeLeftover(id: string): Promise<void> {
    return this.engine.leftovers.remove(id);
  }

  endWaits(waits: readonly OperationWait[]): Promise<void> {
    return endWaits(this.engine, waits);
  }

  #editIfMayProceed(change: (record: LiveRecord) => void): Promise<void> {
    return this.#edit(async (record) => {
      if (!(await mayProceed(this.engine, record, this.call))) throw new Interrupted();
      this.#requireSameEntries(record);
      change(record);
    });
  }

  /**
   * An activity can run twice at once. What one run concludes from a read rests on the entries that it
   * started from, and may be false if the other has changed them: a resource just made would seem a stranger's.
   */
  #requireSameEntries({ live }: LiveRecord): void {
    // A delete marks every entry as unwanted, which disproves nothing.
    const facts = (resources: readonly OwnedResource[]): string =>
      JSON.stringify(resources.map(({ unwanted, isIndexed, ...rest }) => rest));
    if (facts(live.resources) !== facts(this.resources)) throw new Interrupted();
    if (this.record.live.deletion && !live.deletion) throw new Interrupted();
  }

  async #edit(change: (record: LiveRecord) => void | Promise<void>): Promise<void> {
    this.record = await this.engine.records.update(this.call.ref, async (record) => {
      if (!isLive(record, this.call.uid)) throw new Interrupted();
      await change(record);
      return record;
    });
  }
}
