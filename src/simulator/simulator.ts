import type { Clock } from "../time/clock.js";
import { catalogue } from "./catalogue.js";
import { RequestLog } from "./control/request-log.js";
import { answerControl, isControl } from "./control/routes.js";
import { Cloud } from "./core/cloud.js";
import { finishDueOperations } from "./core/completion.js";
import { ArmError } from "./core/errors.js";
import { toCall, type Call, type SimulatorRequest, type SimulatorResponse } from "./core/http.js";
import { Journal } from "./core/journal.js";
import { answerArm } from "./routes/front-door.js";

interface SimulatorOptions {
  clock: Clock;
  /** Divides every duration. `Retry-After` stays in simulated seconds. */
  speed?: number;
  /** A SQLite file that keeps resources and operations. Without one they live in memory. */
  file?: string;
}

/** Azure Resource Manager as a plain object. It has no timers: each request first catches up with the clock. */
export class Simulator {
  readonly #journal: Journal | undefined;
  readonly #cloud: Cloud;
  readonly #log = new RequestLog();

  constructor({ clock, speed = 1, file }: SimulatorOptions) {
    if (!(speed > 0)) throw new RangeError(`The simulator's speed must be above zero, not ${speed}.`);
    this.#journal = file === undefined ? undefined : new Journal(file);
    this.#cloud = new Cloud(clock, speed, catalogue, this.#journal);
  }

  handle(request: SimulatorRequest): SimulatorResponse {
    const call = toCall(request);
    finishDueOperations(this.#cloud);
    const response = this.#answer(call);
    // What a reply acknowledges must be on disk before the reply leaves.
    this.#journal?.flush();
    if (!isControl(call)) this.#log.add(this.#cloud.now(), call, response.status);
    return { ...response, headers: { ...response.headers, "x-ms-request-id": crypto.randomUUID() } };
  }

  close(): void {
    this.#journal?.close();
  }

  #answer(call: Call): SimulatorResponse {
    try {
      return isControl(call) ? answerControl(this.#cloud, this.#log, call) : answerArm(this.#cloud, call);
    } catch (error) {
      if (error instanceof ArmError) return error.toResponse();
      throw error;
    }
  }
}
