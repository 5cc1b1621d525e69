import { vi } from "vitest";

/** Asks until the check passes. The timeout only ends a test that hangs. */
export function eventually(check) {
  return vi.waitFor(check, { timeout: 240_000, interval: 50 });
}

/** A Durable engine, Microsoft's or the embedded host's, as its management API shows it. */
export class RemoteEngine {
  constructor(rpcBaseUrl = undefined) {
    this.rpcBaseUrl = rpcBaseUrl;
  }

  async call(method, path, { body = undefined, headers = {} } = {}) {
    const response = await fetch(this.rpcBaseUrl + path, {
      method,
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text ? JSON.parse(text) : undefined };
  }

  instance(id = crypto.randomUUID()) {
    return new RemoteInstance(this, id);
  }

  /** Starts a new instance, and waits until it has begun. */
  async run(orchestrator, input = {}) {
    const instance = this.instance();
    const status = await instance.start(orchestrator, input);
    if (status !== 202) throw new Error(`The start of ${orchestrator} was answered with ${status}.`);
    await instance.begun();
    return instance;
  }
}

/** Its commands answer with their HTTP status. */
export class RemoteInstance {
  constructor(engine, id) {
    this.engine = engine;
    this.id = id;
  }

  async start(orchestrator, input = {}) {
    return (await this.engine.call("POST", `orchestrators/${orchestrator}/${this.id}`, { body: input }))
      .status;
  }

  async raise(name, data = {}) {
    return (await this.#call("POST", `/raiseEvent/${name}`, data)).status;
  }

  async terminate(reason) {
    return (await this.#call("POST", `/terminate?reason=${reason}`)).status;
  }

  async purge() {
    return (await this.#call("DELETE")).status;
  }

  read() {
    return this.#call("GET");
  }

  /** Its status, once that meets the condition. */
  until(condition) {
    return eventually(async () => {
      const { body } = await this.read();
      if (!condition(body)) throw new Error(`Its status is still ${JSON.stringify(body)}`);
      return body;
    });
  }

  /** Microsoft's engine can drop an event that is raised before this. */
  begun() {
    return this.until(({ runtimeStatus }) => runtimeStatus !== "Pending");
  }

  ended() {
    return this.until(({ runtimeStatus }) => ["Completed", "Failed", "Terminated"].includes(runtimeStatus));
  }

  #call(method, path = "", body = undefined) {
    return this.engine.call(method, `instances/${this.id}${path}`, { body });
  }
}
