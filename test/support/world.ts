import { randomBytes, randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import Sqlite from "libsql";
import { onTestFinished } from "vitest";
import { registerFunctions } from "../../functions/register.js";
import hostJson from "../../host.json";
import topology from "../../infra/service-bus.json";
import { createApp } from "../../src/app/app.js";
import { simulatorAccess } from "../../src/azure/arm/access.js";
import { loadSdk } from "../../src/azure/arm/sdk.js";
import { Host, loadFunctionApp } from "../../src/local/index.js";
import { SqliteStore } from "../../src/store/sqlite.js";
import { Cloud } from "./cloud.js";
import { VirtualClock } from "./virtual-clock.js";

const key = "test-key";

/**
 * The whole product in one process, on a virtual clock: the app's own functions on the real Durable
 * library, the embedded host, the SQLite store, and the Azure SDKs talking to the simulator.
 */
export class World {
  clock = new VirtualClock();
  cloud = new Cloud(this.clock);
  store = new SqliteStore(":memory:");
  secretKey = randomBytes(32);
  /** Where a rotation keeps its new key. */
  keySource;
  /** It is in memory, where it lasts from one host to the next as long as some connection is open. No seed decides its name. */
  hostFile = `file:${randomBytes(16).toString("hex")}?mode=memory&cache=shared`;
  logs = [];
  /** Every function that has been called, with its input. */
  invocations = [];
  /** Set these to make the broker, or Durable's events, unreliable. */
  isBrokerDown = false;
  dropsSignals = false;
  /** The time between two checks of a cluster, if not the default. */
  checkSeconds;
  /** Divides the app's waits, for a world whose clock is the system's. */
  speed = 1;
  /** The issuer and the audience of the tokens that it takes, if it takes any. */
  entra;
  /** Gives the app its way to Azure, at each start. */
  azure = ({ cloud }) => simulatorAccess(cloud);
  /** Its way to AWS, if it has one. */
  aws;
  /** Its way to forges. By default it has none, so that no example can reach a real one. */
  fetch = () => Promise.reject(new Error("This world has no forge"));
  /** Its way to workload clusters, if not to those of the simulator. */
  kubernetes;
  /** The built script of its threads. Without it, their work is done in place. */
  threadScript;
  /** Where it keeps a daily backup, if anywhere. */
  dailyBackups;
  /** Asked at each start for wrappers: one for each thing that the app calls, and one for each activity. */
  wrappers = () => ({ port: (port) => port, activity: (run) => run });
  /** Resolves when nothing more will happen without time passing. */
  settle = () => this.#atRest();
  host;
  #app;
  #durable;
  #telemetry;
  #sleepers = new Set();
  /** Those who wait for the app to come to rest, to be told when a handler goes to sleep. */
  #watchers = new Set();

  static async create({ telemetry = undefined, ...overrides } = {}) {
    // Otherwise the first world of a process would wait for files, and run in another order than the rest.
    await loadSdk();
    const world = Object.assign(new World(), overrides);
    world.#telemetry = telemetry;
    const keeper = new Sqlite(world.hostFile);
    onTestFinished(() => world.host.stop(0).then(() => keeper.close()));
    await world.#start();
    return world;
  }

  async #start() {
    const send = async (entity, message) => {
      if (this.isBrokerDown) throw new Error("The broker is down");
      host.broker.send(entity, message);
    };
    const wrap = this.wrappers(this);
    const azure = this.azure(this);
    const ports = {
      clock: this.#appClock,
      store: wrap.port(this.store),
      azure: { ...azure, httpClient: wrap.port(azure.httpClient) },
      aws: this.aws,
      forges: { ...wrap.port({ fetch: (...call) => this.fetch(...call) }), allowsLoopback: true },
      kubernetes: this.kubernetes ?? {
        origin: "http://simulator.invalid",
        ...wrap.port({
          send: async ({ path, ...request }) =>
            this.cloud.simulator.handle({ ...request, url: `http://simulator.invalid${path}` }),
        }),
      },
      keySource: this.keySource,
      threadScript: this.threadScript,
      dailyBackups: this.dailyBackups,
      ...wrap.port({ send }),
      isFunctionKey: async (given) => given === key,
      inspectQueue: async () => {
        if (this.isBrokerDown) throw new Error("The broker is down");
        const oldestIn = (address) => host.broker.peek(address)[0]?.enqueuedTime;
        return {
          waitingSince: oldestIn("machine-events"),
          deadSince: oldestIn("machine-events/$DeadLetterQueue"),
        };
      },
      readDashboardFile: (name) => readFile(`dist/dashboard/${name}`),
      telemetry: this.#telemetry,
    };
    const app = createApp(
      { secretKey: this.secretKey, speed: this.speed, checkSeconds: this.checkSeconds, entra: this.entra },
      ports,
    );
    for (const activity of app.activities) {
      const { name } = activity;
      const run = wrap.activity(activity.run);
      activity.run = (input, invocation) => {
        this.invocations.push({ name, input });
        return run(input, invocation);
      };
    }
    const host = new Host({
      app: await loadFunctionApp(() => registerFunctions(app, () => durable)),
      hostJson,
      topology,
      file: this.hostFile,
      key,
      clock: this.clock,
      log: (entry) => this.logs.push(entry),
    });
    const durable = wrap.port(this.#durableClient(host.engine));
    this.host = host;
    this.#durable = durable;
    this.#app = app;
    this.clock.settle = this.settle;
    host.start();
  }

  /** The app's own view of the clock, through which the world sees a handler go to sleep. */
  #appClock = {
    now: () => this.clock.now(),
    at: (time, callback) => {
      const cancel = this.clock.at(time, () => {
        this.#sleepers.delete(cancel);
        callback();
      });
      this.#sleepers.add(cancel);
      for (const tell of this.#watchers) tell();
      return () => {
        this.#sleepers.delete(cancel);
        cancel();
      };
    },
  };

  /**
   * The host is never idle while a handler sleeps, and then all else has run once the event loop has turned.
   * It must not poll: behind a handler that hangs for good, that would keep a core busy long after the test.
   */
  async #atRest() {
    let isIdle = false;
    let tell = () => undefined;
    void this.host.idle().then(() => {
      isIdle = true;
      tell();
    });
    await setImmediate();
    while (!isIdle && this.#sleepers.size === 0) {
      await new Promise((resolve) => this.#watchers.add((tell = resolve)));
      this.#watchers.delete(tell);
      await setImmediate();
    }
  }

  /** Durable's client, with a call in place of each HTTP request. Like the real one's, its errors have no status. */
  #durableClient(engine) {
    const request = async (call) => {
      try {
        return call();
      } catch (error) {
        throw new Error(error.message, { cause: error });
      }
    };
    return {
      startNew: (name, { instanceId, input }) => request(() => engine.start(name, instanceId, input)),
      getStatus: async (id) => engine.status(id) ?? Promise.reject(new Error("HTTP 404")),
      getStatusBy: async (filter) => engine.list(filter),
      raiseEvent: (id, name, data) => request(() => this.dropsSignals || engine.raiseEvent(id, name, data)),
      purgeInstanceHistory: async (id) => engine.purge(id),
    };
  }

  /** Stops the host dead, and starts a new one on what the old had stored. */
  async restart() {
    await this.host.stop(0);
    await this.#start();
  }

  async http(method, path, body = undefined, headers = { "x-functions-key": key }) {
    // Time passes between two commands, as it does in life.
    await this.clock.advance(0.001);
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const text = isRaw ? body : JSON.stringify(body);
    const url = `http://localhost/api/${path}`;
    const reply = await this.host.handleHttp({ method, url, headers, body: text && Buffer.from(text) });
    const answer = Buffer.from(reply.body).toString();
    return { status: reply.status, headers: reply.headers, body: answer ? JSON.parse(answer) : undefined };
  }

  /** Sends a message to the queue, and lets the app do all that it can at once. */
  async send(body) {
    await this.clock.advance(0.001);
    const bytes = body instanceof Uint8Array || typeof body === "string" ? body : JSON.stringify(body);
    this.host.broker.send("machine-events", { body: Buffer.from(bytes) });
    await this.clock.settle();
  }

  /** Hands the app a message that the broker received at that stamp, as a second worker might at any time. */
  async deliver(body, stamp) {
    await this.deliverAtOnce(body, stamp);
    await this.clock.settle();
  }

  deliverAtOnce(body, stamp) {
    const message = { body: Buffer.from(JSON.stringify(body)), stamp, deliveryCount: 1 };
    const note = (message) => this.logs.push({ message });
    const log = { info: note, warn: note, error: note };
    return this.#app.handleMessage(message, { durable: this.#durable, log });
  }

  /** Runs the timer function now, with nothing else. */
  sweep() {
    const note = (message) => this.logs.push({ message });
    return this.#app.sweep({ durable: this.#durable, log: { info: note, warn: note, error: note } });
  }

  publish(command, attributes) {
    return this.send(event(command, attributes));
  }

  /** Applies over HTTP, and throws if that is refused. */
  async apply(...manifests) {
    const { status, body } = await this.http("POST", "apply", manifests);
    if (status !== 202) throw new Error(body.detail);
    return body;
  }

  /** Applies, and waits until all are ready. Answers with the last one. */
  async provision(...manifests) {
    await this.apply(...manifests);
    let object;
    for (const manifest of manifests) object = await this.untilPhase(manifest, "Ready");
    return object;
  }

  async remove(manifest, options = {}) {
    await this.command("delete", manifest, options);
    await this.untilGone(manifest);
  }

  async command(command, manifest, { cascade = false } = {}) {
    const path = `objects/${subjectOf(manifest)}`;
    const reply = await (command === "delete"
      ? this.http("DELETE", cascade ? `${path}?cascade=true` : path)
      : this.http("POST", `${path}/${command}`));
    if (reply.status !== 202) throw new Error(reply.body.detail);
  }

  /** For use inside an invocation, where waiting for the app to come to rest would wait for ever. */
  postAtOnce(path, body = {}) {
    const headers = { "x-functions-key": key };
    return this.host.handleHttp({
      method: "POST",
      url: `http://localhost/api/${path}`,
      headers,
      body: Buffer.from(JSON.stringify(body)),
    });
  }

  /** Undefined if it does not exist. No time passes. */
  async get(manifest, suffix = "") {
    const url = `http://localhost/api/objects/${subjectOf(manifest)}${suffix}`;
    const reply = await this.host.handleHttp({ method: "GET", url, headers: { "x-functions-key": key } });
    return reply.status === 404 ? undefined : JSON.parse(Buffer.from(reply.body).toString());
  }

  async history(manifest) {
    return (await this.get(manifest, "/history"))?.items;
  }

  /** Lets time pass until the condition holds of the object, and answers with the object. */
  async until(manifest, condition, seconds = 3600) {
    if (!(await this.clock.advanceUntil(async () => condition(await this.get(manifest)), seconds))) {
      const { status } = (await this.get(manifest)) ?? {};
      const errors = this.logs.filter(({ level }) => level === "error").slice(0, 2);
      const state = JSON.stringify({ phase: status?.phase, message: status?.message, errors }, null, 2);
      throw new Error(`${subjectOf(manifest)} never met ${condition}: ${state}`);
    }
    return this.get(manifest);
  }

  untilPhase(manifest, phase) {
    return this.until(manifest, (object) => object?.status.phase === phase);
  }

  untilGone(manifest) {
    return this.until(manifest, (object) => object === undefined);
  }

  /** Until that service has an operation running in the cloud. */
  untilRunning(manifest, service) {
    const isRunning = ({ name, state }) => name === service && state === "running";
    return this.until(manifest, (object) => object?.status.services.some(isRunning));
  }

  /** The status events, about one object or all. */
  events(manifest = undefined) {
    const all = this.host.broker
      .peek("machine-status/Subscriptions/all")
      .map(({ body }) => JSON.parse(Buffer.from(body).toString()));
    return all.filter(({ subject }) => !manifest || subject === subjectOf(manifest));
  }

  eventTypes(manifest) {
    return this.events(manifest).map(({ type }) => type.replace("millwright.", ""));
  }

  rejected() {
    return this.host.broker.peek("machine-events-rejected");
  }

  /** The object's orchestration, as the portal would show it. */
  async loopOf(manifest) {
    const { kind, metadata } = await this.get(manifest);
    return this.host.engine.status(`${kind}-${metadata.uid}`);
  }

  /** The services whose activities ran with that action, in order, with a run of one counted once. */
  servicesCalled(manifest, action) {
    const names = this.invocations
      .filter(({ input }) => input.ref.name === manifest.metadata.name && input.step?.action === action)
      .map(({ name }) => name);
    return names.filter((name, index) => name !== names[index - 1]);
  }

  rows(table) {
    return this.store.list(table, { prefix: "", limit: 10_000 });
  }
}

export function subjectOf({ kind, metadata }) {
  return `${kind}/${metadata.namespace ?? "default"}/${metadata.name}`;
}

export function event(command, attributes) {
  return {
    specversion: "1.0",
    id: randomUUID(),
    source: "test",
    type: `millwright.${command}`,
    ...attributes,
  };
}
