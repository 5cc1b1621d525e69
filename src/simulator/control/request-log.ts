import { pathAndQuery, type Call } from "../core/http.js";

/** Enough to create and delete some thousands of machines, in a few tens of megabytes. */
const capacity = 200_000;

interface LoggedRequest {
  at: string;
  method: string;
  url: string;
  status: number;
}

/** The latest requests to ARM. */
export class RequestLog {
  readonly #ring: LoggedRequest[] = [];
  #next = 0;

  add(time: number, call: Call, status: number): void {
    const at = new Date(time).toISOString();
    this.#ring[this.#next] = { at, method: call.method, url: pathAndQuery(call), status };
    this.#next = (this.#next + 1) % capacity;
  }

  oldestFirst(): LoggedRequest[] {
    return [...this.#ring.slice(this.#next), ...this.#ring.slice(0, this.#next)];
  }
}
