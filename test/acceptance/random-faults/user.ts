import { withAnnotation } from "../../support/fleets.js";
import { edited } from "../../support/manifests.js";
import { event, subjectOf } from "../../support/world.js";

/** Gives commands at random, and keeps what they add up to when taken in the order in which they were given. */
export class User {
  #scenario;
  #random;
  #delivery;
  #world;
  #clock;
  #trace;
  #commands = [];
  /** The IDs of the events that were refused. */
  #refused = new Set();
  #wasProtected;
  #reach;
  /** The share of pauses that are made by the annotation, and the roles that have ever had it. */
  #annotationRate;
  #everAnnotated = new Set();
  #annotatedRoles = new Set();
  /** For each object whose last word is a pause: when the app acknowledged that, if it has. */
  pauses = new Map();

  constructor({ scenario, random, delivery, mix, world, trace, reach }) {
    this.#scenario = scenario;
    this.#random = random;
    this.#delivery = delivery;
    this.#world = world;
    this.#clock = world.clock;
    this.#reach = reach;
    this.#annotationRate = mix.annotation ? 0.8 : 0;
    this.#trace = trace;
  }

  act() {
    const random = this.#random;
    const own = this.#scenario.drawAction?.();
    if (own) return this.#carryOut(own);
    const role = random.pick(this.#scenario.roles);
    const action = random.pick([
      "applyAll",
      "apply",
      "apply",
      "apply",
      "delete",
      "delete",
      "pause",
      "pause",
      "refresh",
    ]);
    if (action === "applyAll") return this.apply(this.#scenario.roles);
    if (action === "apply") {
      const scales = this.wanted[role] && this.#scenario.scalable.includes(role) && random.chance(0.5);
      return scales ? this.scale(role) : this.apply([role]);
    }
    if (action === "refresh") return this.refresh(role);
    if (action === "pause") return this.isPaused(role) ? this.resume(role) : this.pause(role);
    // Whether a second delete still reaches what was applied in between depends on how far the first has come.
    return this.wanted[role] && role !== "boot" ? this.delete(role) : this.apply([role]);
  }

  async #carryOut({ command, roles, data }) {
    if (command === "apply") return this.apply(roles);
    for (const role of roles) {
      if (command !== "delete") await this.#commandMachine(command, role, data);
      else if (this.wanted[role]) await this.delete(role);
    }
  }

  apply(roles, { manifests = {}, onHandled = undefined } = {}) {
    const data = roles.map((role) => this.#annotated(role, manifests[role] ?? this.#scenario.draw(role)));
    const message = event("apply", { data: [...data, ...this.#scenario.companionsOf(roles)] });
    this.#log(message, { edit: (wanted) => roles.forEach((role, index) => (wanted[role] = data[index])) });
    return this.#send(`apply ${roles.join(", ")}`, message, onHandled);
  }

  /**
   * An apply that only lifts the annotation asks for no new object if a delete is waiting, and does if that has overtaken
   * the pause and ended. So that the order of delivery does not decide, each apply of such a role also changes something else.
   */
  #annotated(role, manifest) {
    if (!this.#everAnnotated.has(role)) return manifest;
    const numbered = withAnnotation(manifest, "example.com/command", String(this.#commands.length));
    return this.#annotatedRoles.has(role) ? withAnnotation(numbered, "cluster.x-k8s.io/paused") : numbered;
  }

  /** After a restore: deletes again what has been deleted since the backup, and applies today's manifests. */
  async catchUp(backedUpAt) {
    const scenario = this.#scenario;
    const { wanted } = this;
    const isAsBefore = (role) => scenario.fleets.includes(role) && this.endsOf(role).at(-1) >= backedUpAt;
    for (const role of scenario.roles.filter((one) => !wanted[one] || isAsBefore(one)).reverse())
      await this.#deleteAgain(role);
    const roles = scenario.roles.filter((role) => wanted[role]);
    if (roles.length > 0) await this.apply(roles, { manifests: wanted });
  }

  async #deleteAgain(role) {
    if (this.endsOf(role).length === 0) return;
    // In the backup it may have the annotation, which only an apply lifts.
    const lift = this.#everAnnotated.has(role) && this.#annotated(role, this.#scenario.draw(role));
    if (lift) await this.#send(`apply ${role}`, event("apply", { data: lift }));
    const message = event("delete", { subject: this.subjectOf(role), data: { cascade: true } });
    this.#log(message, { mayBeRefused: role === "cluster" || role === "network" });
    await this.#send(`delete ${role} again`, message);
  }

  scale(role) {
    const replicas = this.#random.below(3);
    const message = event("scale", { subject: this.subjectOf(role), data: { replicas } });
    this.#log(message, { edit: (wanted) => (wanted[role] = edited(wanted[role], { replicas })) });
    return this.#send(`scale ${role} to ${replicas}`, message);
  }

  delete(role, cascade = this.#random.chance(0.5)) {
    const scenario = this.#scenario;
    const all = [role, ...scenario.ownedBy(role, cascade)];
    const message = event("delete", { subject: this.subjectOf(role), data: { cascade } });
    this.#log(message, {
      removes: all.filter((other) => other !== scenario.protected),
      // Whether a cluster has machines at that moment depends on the order in which commands are delivered.
      mayBeRefused: ["network", scenario.protected, this.#wasProtected].some((other) => all.includes(other)),
    });
    return this.#send(`delete ${role}${cascade ? " --cascade" : ""}`, message);
  }

  deleteMember(name) {
    return this.#send(`delete ${name}`, event("delete", { subject: `Machine/default/${name}` }));
  }

  release(role) {
    const message = event("release", { subject: this.subjectOf(role) });
    this.#log(message, { removes: [role, ...this.#scenario.ownedBy(role, true)] });
    return this.#send(`release ${role}`, message);
  }

  /** The machine may be gone, off or busy by the time that it comes. */
  #commandMachine(command, role, data) {
    const message = event(command, { subject: this.subjectOf(role), data });
    this.#log(message, { mayBeRefused: true });
    return this.#send(`${command} ${role}`, message);
  }

  /** Gives a machine a lifetime that is over already. */
  expire(role) {
    const message = event("apply", {
      data: withAnnotation(this.#scenario.draw(role), "millwright/ttl", "1s"),
    });
    this.#log(message, { removes: [role] });
    return this.#send(`expire ${role}`, message);
  }

  async unprotect() {
    const role = (this.#wasProtected = this.#scenario.protected);
    this.#scenario.protected = undefined;
    if (role) await this.apply([role]);
  }

  /** The last manifest of each role that should exist, by the commands that the user has not heard were refused. */
  get wanted() {
    return this.#replay().wanted;
  }

  /** When each command or lifetime that reached the role's own object was given. */
  endsOf(role) {
    return this.#replay()
      .ends.filter((end) => end.role === role)
      .map(({ at }) => at);
  }

  /** Answers whether that was a command which could be refused. */
  hearRefusal(id) {
    this.#refused.add(id);
    return this.#commands.some((command) => command.id === id && command.mayBeRefused);
  }

  #log({ id }, command) {
    this.#commands.push({ id, at: this.#clock.now(), ...command });
  }

  #replay() {
    const wanted = {};
    const ends = [];
    for (const { id, at, edit, removes = [] } of this.#commands) {
      if (this.#refused.has(id)) continue;
      edit?.(wanted);
      for (const role of removes.filter((role) => role in wanted)) {
        ends.push({ role, at });
        delete wanted[role];
      }
    }
    return { wanted, ends };
  }

  isPaused(role) {
    return this.#annotatedRoles.has(role) || this.pauses.has(this.subjectOf(role));
  }

  pause(role) {
    const pause = { since: Infinity };
    const onHandled = () => (pause.since = this.#clock.now());
    const isByAnnotation = this.#random.chance(this.#annotationRate);
    // The annotation on a fleet does not stop its machines.
    if (!isByAnnotation || !this.#scenario.fleets.includes(role))
      this.pauses.set(this.subjectOf(role), pause);
    if (!isByAnnotation) return this.#command("pause", role, onHandled);

    this.#reach("pause by annotation");
    this.#everAnnotated.add(role);
    this.#annotatedRoles.add(role);
    return this.apply([role], { onHandled });
  }

  /** A pause is lifted the way that it was set. */
  resume(role) {
    this.pauses.delete(this.subjectOf(role));
    return this.#annotatedRoles.delete(role) ? this.apply([role]) : this.#command("resume", role);
  }

  /** What the user has paused by command stays so. */
  async resumeAfterRestore(role) {
    if (!this.isPaused(role) || this.#annotatedRoles.has(role)) await this.#command("resume", role);
  }

  adopt(role) {
    const manifest = withAnnotation(this.wanted[role], "millwright/adopt", "true");
    return this.apply([role], { manifests: { [role]: manifest } });
  }

  refresh(role) {
    return this.#command("refresh", role);
  }

  async resumeAll() {
    for (const role of this.#scenario.roles) if (this.isPaused(role)) await this.resume(role);
  }

  subjectOf(role) {
    return subjectOf(this.#scenario.draw(role));
  }

  /** From the store itself, since a request to the app would meet the host's faults. Empty if there is none. */
  async recordOf(role) {
    return JSON.parse((await this.#world.store.get("objects", this.subjectOf(role)))?.value ?? "{}");
  }

  #command(command, role, onHandled) {
    return this.#send(`${command} ${role}`, event(command, { subject: this.subjectOf(role) }), onHandled);
  }

  #send(words, message, onHandled = () => undefined) {
    this.#trace(`USER ${words}`);
    return this.#delivery.send(message, onHandled);
  }
}
