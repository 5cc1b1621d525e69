import { expect } from "vitest";
import { subjectOf } from "../../../src/api/objects.js";
import { isWrite, shortName } from "../../support/cloud.js";
import { secretPrefix } from "./scenario.js";
import { holdsSecret } from "./secret-search.js";
import { Waits } from "./waits.js";

/** The seven promises. Some are watched during the run, and all are judged by `verify`. */
export class Checks {
  #world;
  #scenario;
  #user;
  #delivery;
  #strangers = new Map();
  #secrets = [secretPrefix, btoa(secretPrefix)];
  #breaches = [];
  /** By subject: when it last said that it had stopped, and whose pause it gave as the cause. */
  #stops = new Map();
  #fleetSubjects;
  #refused = new Set();
  /** By Azure's own mark: each data disk that has been seen, its name, and when it was first missed. */
  #dataDisks = new Map();
  #isBlank = new Map();
  #waits = new Waits();

  async begin({ world, scenario, user, delivery }) {
    delivery.onRefusal = (id, reason) => this.#watchRefusal(id, reason);
    this.#world = world;
    this.#scenario = scenario;
    this.#user = user;
    this.#delivery = delivery;
    this.#fleetSubjects = new Map(scenario.fleets.map((role) => [role, user.subjectOf(role)]));
    for (const [id, body] of scenario.strangers) {
      await world.cloud.change("PUT", id, body);
      this.#strangers.set(id, world.cloud.call("GET", id));
    }
  }

  /** For everything that the app stores, sends or shows. */
  watchValue(place, value) {
    if (holdsSecret(value, this.#secrets) && !(place === "send" && this.#isSentBack(...value))) {
      const readable = (_, part) => (part?.type === "Buffer" ? String(Buffer.from(part)) : part);
      this.#breaches.push(`A secret appears in ${place}: ${JSON.stringify(value, readable)}`);
    }
    if (place === "send") this.#watchEvent(JSON.parse(value[1].body));
  }

  /** A command that is rejected, or is to be tried for longer, goes back whole, as its sender wrote it. */
  #isSentBack(queue, { body }) {
    return queue.startsWith("machine-events") && this.#delivery.hasSent(Buffer.from(body).toString());
  }

  #watchRefusal(id, reason) {
    this.#refused.add(id);
    if (!this.#user.hearRefusal(id))
      this.#breaches.push(`Event ${id} should not have been refused: ${reason}`);
  }

  #watchEvent({ type, subject, time, data }) {
    if (type === "millwright.rejected" && data.id !== undefined) this.#watchRefusal(data.id, data.reason);
    if (type !== "millwright.paused") return;
    const [cause = subject] = /(?<=^Paused by )\w+\/default\/[-\w]+/.exec(data.status.message) ?? [];
    this.#stops.set(subject, { at: Date.parse(time), cause });
  }

  /** Answers with what stands for this run of the activity. */
  watchActivity({ ref, step }) {
    this.#waits.watchActivity({ ref, step });
    const fleet = this.#scenario.fleetOf(ref.name);
    const fleetSubject = fleet && this.#fleetSubjects.get(fleet);
    const fleetPause = this.#user.pauses.get(fleetSubject);
    // A fleet's pause is in another record, so it is only sure to stop what starts after it.
    const caller = {
      subject: subjectOf(ref),
      fleetSubject,
      fleetPause: fleetPause?.since < Infinity && fleetPause,
    };
    this.watchCommit(caller);
    return caller;
  }

  /** A write begins when its activity last writes the record, however slow the request is to leave after that. */
  watchCommit(caller) {
    caller.wasPaused = this.#user.pauses.get(caller.subject)?.since < Infinity;
  }

  /** For each request as the app sends it. */
  watchRequest({ method, path, body }, { subject, wasPaused, fleetSubject, fleetPause }) {
    const password = body?.properties?.osProfile?.adminPassword;
    if (password) this.#secrets.push(password);
    const isFleetPaused = fleetPause && fleetPause === this.#user.pauses.get(fleetSubject);
    if (isWrite({ method, path }) && (wasPaused || isFleetPaused))
      this.#breaches.push(`A write began while ${subject} was paused: ${method} ${path}`);
  }

  /** For each request as it reaches the cloud, which may be long after it was sent. */
  watchLanding({ method, path }, { subject }) {
    if (method === "DELETE") this.#watchDataDisks();
    const stop = this.#stops.get(subject);
    if (isWrite({ method, path }) && stop && this.#user.pauses.get(stop.cause)?.since <= stop.at)
      this.#breaches.push(`A write landed after ${subject} had said that it was paused: ${method} ${path}`);
  }

  /** It looks at the cloud, and so sees a disk go whatever takes it: its own delete, its VM's, or its group's. */
  #watchDataDisks() {
    const { cloud, clock } = this.#world;
    const disks = cloud.resources().filter(({ id }) => /\/disks\/(?!.*_OSDisk$)/.test(id));
    const present = new Set(disks.map(({ properties }) => properties.uniqueId));
    for (const { name, managedBy, properties } of disks) {
      const mark = properties.uniqueId;
      // One that was made with a VM for which there was no room goes with it. Only a VM that has started has a power state.
      if (managedBy && !this.#dataDisks.has(mark)) {
        const { statuses } = cloud.call("GET", `${managedBy}/instanceView`);
        this.#isBlank.set(mark, !statuses.some(({ code }) => /^PowerState\/(?!starting)/.test(code)));
      }
      if (!this.#isBlank.get(mark)) this.#dataDisks.set(mark, { name });
    }
    for (const [mark, disk] of this.#dataDisks) if (!present.has(mark)) disk.missedAt ??= clock.now();
  }

  /** For each request once the cloud has taken it. */
  watchResult(request, reply) {
    const { method, path } = request;
    this.#scenario.watchResult?.(this.#world, request, reply);
    const excess =
      method === "PUT" && path.includes("/virtualMachines/") && this.#scenario.excessIn?.(this.#world);
    if (excess) this.#breaches.push(excess);
  }

  /** For every five minutes without faults. */
  async watchWaits() {
    const world = this.#world;
    const objects = [];
    for (const { value } of await world.rows("objects")) {
      const { kind, ...metadata } = JSON.parse(value).ref;
      objects.push(await world.get({ kind, metadata }));
    }
    this.#breaches.push(...this.#waits.sample(objects.filter(Boolean), world.clock.now()));
  }

  async verify() {
    const world = this.#world;
    this.#waits.forget();
    const objects = new Map();
    for (const role of this.#scenario.roles) objects.set(role, await world.get(this.#scenario.draw(role)));
    this.watchValue("an object", [...objects.values()]);
    this.watchValue("the log", world.logs);

    expect.assert(this.#breaches.length === 0, this.#breaches[0]);
    this.#verifyDataDisks();
    this.#verifyStrangers();
    this.#verifyCommands(objects);
    await this.#scenario.listKeptDisks?.(world);
    this.#verifyCloud();
    await this.#scenario.verify?.(world, this.#user.wanted, this.#user);
  }

  /** Each disk that has gone needs a command, or a lifetime, of its own. */
  #verifyDataDisks() {
    this.#watchDataDisks();
    const all = [...this.#dataDisks.values()];
    for (const name of new Set(all.map(({ name }) => name))) {
      const ends = this.#user.endsOf(name.split("_")[0]);
      const lost = all.filter((disk) => disk.name === name && disk.missedAt);
      const unasked = lost.filter(({ missedAt }, index) => !(ends[index] <= missedAt));
      expect(unasked, "Data disks that were destroyed though nothing reached their machine").toEqual([]);
    }
  }

  #verifyStrangers() {
    const { cloud } = this.#world;
    for (const [id, before] of this.#strangers) {
      const writes = cloud.writes.filter(({ path }) => shortName(path).split(" ")[0] === shortName(id));
      expect(writes, "Writes to what is not ours").toEqual([]);
      expect(cloud.call("GET", id), "What is not ours").toEqual(before);
    }
  }

  #verifyCommands(objects) {
    const { wanted } = this.#user;
    for (const [role, object] of objects) {
      const why = `The last command for ${role}, which stands at ${JSON.stringify(object?.status.message)}`;
      expect(object !== undefined, why).toBe(role in wanted);
      if (!object) continue;
      expect(object.status.paused, why).toBe(false);
      expect(object.spec?.additionalTags, why).toEqual(wanted[role].spec?.additionalTags);
      expect(object.spec?.replicas, why).toBe(wanted[role].spec?.replicas);
      if (this.#scenario.isBuilt(role, wanted)) expect(object.status.phase, why).toBe("Ready");
    }
    const rejected = this.#world.rejected().map(({ body }) => JSON.parse(Buffer.from(body).toString()));
    expect(
      rejected.filter(({ id }) => !this.#refused.has(id)),
      "Rejected messages whose senders did not hear",
    ).toEqual([]);
  }

  #verifyCloud() {
    const { cloud } = this.#world;
    const { wanted } = this.#user;
    const names = cloud
      .names()
      .map((name) => this.#scenario.generalize(name))
      .sort();
    const strangers = [...this.#strangers.keys()].map(shortName);
    const built = this.#scenario.machines.filter((role) => this.#scenario.isBuilt(role, wanted));
    const asked = this.#scenario.resourcesFor(wanted).filter((name) => !strangers.includes(name));
    expect(names, "What the cloud holds").toEqual([...asked, ...strangers].sort());

    const unwell = cloud
      .resources()
      .filter(({ properties }) => (properties?.provisioningState ?? "Succeeded") !== "Succeeded");
    expect(
      unwell.map(({ id }) => id),
      "Resources that have not succeeded",
    ).toEqual([]);
    for (const role of built) this.#verifyMachine(wanted[role], wanted.network);
  }

  #verifyMachine({ metadata: { name }, spec }, network) {
    const { cloud } = this.#world;
    const vm = cloud.find(`virtualMachines/${name}`);
    expect(vm.properties.hardwareProfile.vmSize, `The size of ${name}`).toBe(spec.vmSize);

    for (const part of [`virtualMachines/${name}`, `networkInterfaces/${name}-nic`, `disks/${name}_OSDisk`]) {
      const tags = Object.entries(cloud.find(part).tags ?? {}).filter(([tag]) => /^(own|all)\d$/.test(tag));
      const wanted = { ...network.spec.additionalTags, ...spec.additionalTags };
      expect(Object.fromEntries(tags), `The tags of ${part}`).toEqual(wanted);
    }
    for (const extension of spec.vmExtensions ?? []) {
      const isItsWrite = ({ path, status }) => path.endsWith(`/${extension.name}`) && status < 300;
      const { properties } = cloud.writes.findLast(isItsWrite).body;
      expect(properties.protectedSettings, `The settings of ${extension.name}`).toEqual(
        extension.protectedSettings,
      );
    }
    if (spec.systemAssignedIdentityRole) {
      const { properties } = cloud.resources().find(({ id }) => id.includes("/roleAssignments/"));
      expect(properties.principalId, `The holder of the role of ${name}`).toBe(vm.identity.principalId);
    }
  }
}
