import { isDiskFault } from "../../../src/api/disk-full.js";

/** Carries events to the app by each of its ways in: late, out of order and more than once, but never losing one. */
export class Delivery {
  #world;
  #random;
  #hostFaults;
  #isUnreliable;
  #sequence = 0;
  #undelivered = 0;
  #sent = new Set();
  /** Is given the ID of an event that HTTP has refused, and the reason. */
  onRefusal;

  constructor(world, random, hostFaults) {
    this.#world = world;
    this.#random = random;
    this.#hostFaults = hostFaults;
    this.#isUnreliable = random.chance(0.6);
  }

  get isEmpty() {
    return this.#undelivered === 0;
  }

  hasSent(text) {
    return this.#sent.has(text);
  }

  /** `onHandled` is called when the app has acknowledged the event, if that can be seen. */
  async send(event, onHandled) {
    const random = this.#random;
    const { clock } = this.#world;
    this.#sent.add(JSON.stringify(event));
    await clock.advance(0.001);
    const way = random.pick(["queue", "http", "worker", "worker"]);
    if (way === "queue") return this.#publish(event);

    const byHttp = async () => {
      const { status, body } = await this.#world.postAtOnce("events", event);
      if (status === 409) this.onRefusal(event.id, JSON.parse(Buffer.from(body).toString()).detail);
      else if (status !== 202) throw new Error(Buffer.from(body).toString());
    };
    if (way === "http") {
      // A request takes its place in the order when it arrives, so the sender waits for it.
      await this.#waitFor(this.#retry(0, byHttp), event.type);
      return onHandled();
    }

    const stamp = { at: clock.now(), sequence: ++this.#sequence };
    const byWorker = () => this.#world.deliverAtOnce(event, stamp);
    const delay = () => (this.#isUnreliable ? random.pick([0, 0, 2, 20, 200]) : 0);
    const isRepeated = () => this.#isUnreliable && random.chance(0.3);
    if (isRepeated()) void this.#retry(delay(), byWorker);
    void this.#retry(delay(), byWorker).then(() => {
      onHandled();
      if (isRepeated()) void this.#retry(delay(), byHttp);
    });
  }

  /** A broker whose disk is full refuses its publishers. */
  async #publish(event) {
    for (;;) {
      try {
        return await this.#world.send(event);
      } catch (error) {
        if (!isDiskFault(error)) throw error;
        await this.#world.clock.advance(5);
      }
    }
  }

  /** For what is no event. It is repeated until the answer is not a fault of the app's. */
  async request(method, path) {
    for (let tries = 0; tries < 200; tries++) {
      const reply = await this.requestOnce(method, path);
      if (reply.status < 500) return reply;
      await this.#world.clock.advance(5);
    }
    throw new Error(`${method} ${path} was never accepted`);
  }

  async requestOnce(method, path, data = undefined) {
    const reply = this.#world.host.handleHttp({
      method,
      url: `http://localhost/api/${path}`,
      headers: { "x-functions-key": "test-key" },
      body: data && Buffer.from(JSON.stringify(data)),
    });
    const crash = this.#hostFaults.crash.catch(() => ({ status: 502, body: [] }));
    const { status, body } = await this.#waitFor(Promise.race([reply, crash]), `${method} ${path}`);
    return { status, body: body.length > 0 ? JSON.parse(Buffer.from(body).toString()) : undefined };
  }

  async #waitFor(answer, what) {
    let isAnswered = false;
    void answer.then(() => (isAnswered = true));
    if (!(await this.#world.clock.advanceUntil(() => isAnswered, 3600)))
      throw new Error(`${what} was never accepted`);
    return answer;
  }

  /** As a broker or a client does: tries until it is acknowledged. */
  async #retry(delaySeconds, attempt) {
    const { clock } = this.#world;
    this.#undelivered++;
    for (let seconds = delaySeconds; ; seconds = 5) {
      await new Promise((resolve) => clock.at(clock.now() + seconds * 1000, resolve));
      const [{ status }] = await Promise.allSettled([Promise.race([attempt(), this.#hostFaults.crash])]);
      if (status === "fulfilled") break;
    }
    this.#undelivered--;
  }
}
