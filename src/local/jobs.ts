import { setImmediate } from "node:timers/promises";
import { messageOf, type Log } from "./log.js";

/** All the work that a host has under way, so that it can tell when it is at rest. */
export class Jobs {
  readonly #running = new Set<Promise<unknown>>();
  readonly #log: Log;

  constructor(log: Log) {
    this.#log = log;
  }

  /**
   * Runs the job on a later turn of the event loop. A chain of jobs that only awaited promises would
   * otherwise starve every socket of the process.
   */
  spawn(job: () => Promise<void> | void): void {
    const finished = setImmediate()
      .then(job)
      .catch((error: unknown) => {
        this.#log({ level: "error", message: `The host could not finish a job: ${messageOf(error)}` });
      });
    void this.track(finished);
  }

  /** Counts work whose result someone else is waiting for. */
  async track<Result>(work: Promise<Result>): Promise<Result> {
    this.#running.add(work);
    try {
      return await work;
    } finally {
      this.#running.delete(work);
    }
  }

  async idle(): Promise<void> {
    do {
      await Promise.allSettled(this.#running);
      // Whoever awaited the last job may be about to start another.
      await setImmediate();
    } while (this.#running.size > 0);
  }
}
