import { expect } from "vitest";
import { deployment, kubeadmControlPlane, list, machineSet, template, vms } from "../../support/fleets.js";
import { extension, secret, spot } from "../../support/manifests.js";
import { Scenario, secretPrefix } from "./scenario.js";

const sizes = { small: "Standard_D2s_v3", large: "Standard_D4s_v3" };

/** The most VMs that each may ever have: its highest count, and a deployment's surge. */
const ceilings = { pool: 3, solo: 2, plane: 1 };

/** The objects of a run with fleets: a cluster, and either a deployment, or a set and a control plane. */
export class FleetScenario extends Scenario {
  #random;
  #spot;

  constructor(random, mix) {
    super(random, mix);
    this.#spot = mix.eviction ? spot(random.pick(["Deallocate", "Delete"])) : {};
    this.#random = random;
    this.fleets = random.pick([["pool"], ["pool"], ["solo", "plane"]]);
    this.machines = [];
    this.protected = undefined;
    this.roles = ["cluster", "network", ...this.fleets];
    this.scalable = this.fleets.filter((role) => role !== "plane");
  }

  drawPlain(role) {
    const random = this.#random;
    const passed = () => ({ labels: { edition: String(random.below(3)) } });
    switch (role) {
      case "pool":
        return deployment("pool", random.pick([1, 2, 2]), {
          from: random.pick(Object.keys(sizes)),
          passed: passed(),
        });
      case "solo":
        return machineSet("solo", random.below(3), { from: "scripted", passed: passed() });
      case "plane":
        return kubeadmControlPlane("plane", 1);
      default:
        return super.drawPlain(role);
    }
  }

  /** A cluster's delete takes the templates with it, so they are applied again with each fleet. */
  companionsOf(roles) {
    if (!roles.some((role) => this.fleets.includes(role))) return [];
    const vmExtensions = [extension("Script", { protectedSettings: { command: `${secretPrefix}0` } })];
    return [
      ...Object.entries(sizes).map(([name, vmSize]) => template(name, { vmSize, ...this.#spot })),
      template("scripted", { vmExtensions, ...this.#spot }),
      secret("plane", { value: `${secretPrefix}1` }),
    ];
  }

  /** A control plane removes no machine unasked, not even one that was evicted. Answers whether the user has asked. */
  async followAdvice(world, user) {
    const { advice = "" } = (user.wanted.plane && (await world.get(user.wanted.plane)))?.status.problem ?? {};
    const [name] = /(?<=^Delete Machine )\S+(?= to have it replaced)/.exec(advice) ?? [];
    if (!name || !this.#spot.spotVMOptions) return false;
    await user.deleteMember(name);
    return true;
  }

  /** The fleet that an object belongs to, or is. */
  fleetOf(name) {
    return this.fleets.find((role) => name === role || name.startsWith(`${role}-`));
  }

  generalize(name) {
    return super
      .generalize(name)
      .replace(/(?<=\/)(pool-\w{5}|solo|plane)-\w{5}/, (member) => `${this.fleetOf(member)}-*`);
  }

  resourcesFor(wanted) {
    const built = this.fleets.filter((role) => this.isBuilt(role, wanted));
    return [
      ...super.resourcesFor(wanted),
      ...built.flatMap((role) => this.#resourcesOf(role, wanted[role].spec)),
    ];
  }

  #resourcesOf(role, { replicas }) {
    const ofOne = [
      `virtualMachines/${role}-*`,
      `networkInterfaces/${role}-*-nic`,
      `disks/${role}-*_OSDisk`,
      ...(role === "solo" ? ["extensions/Script"] : []),
      ...(role === "plane" ? [`inboundNatRules/${role}-*`] : []),
    ];
    const hasSet = replicas > 0 && this.hasAvailabilitySets;
    const set = `availabilitySets/demo_${role === "plane" ? "control-plane" : role}-as`;
    return [...Array(replicas).fill(ofOne).flat(), ...(hasSet ? [set] : [])];
  }

  /** Why the cloud is not as it may be at any moment, if it is not. */
  excessIn(world) {
    const over = this.fleets.find((role) => this.#vmsOf(role, world).length > ceilings[role]);
    return over && `${over} has more than ${ceilings[over]} VMs`;
  }

  async verify(world, wanted) {
    const members = await list(world, "AzureMachine");
    const names = (objects) => objects.map((object) => object.metadata?.name ?? object.name).sort();
    expect(names(members), "AzureMachines, against VMs").toEqual(names(vms(world)));
    expect(names(await list(world, "Machine")), "Machines, against VMs").toEqual(names(vms(world)));
    for (const { metadata } of await list(world, "MachineSet"))
      expect(wanted, `The owner of ${metadata.name}`).toHaveProperty(this.fleetOf(metadata.name));

    for (const role of this.scalable.filter((role) => this.isBuilt(role, wanted))) {
      const { metadata, spec } = wanted[role].spec.template;
      for (const { name, properties } of this.#vmsOf(role, world)) {
        const member = members.find((member) => member.metadata.name === name);
        expect(member.metadata.labels, `The labels of ${name}`).toMatchObject(metadata.labels);
        expect(properties.hardwareProfile.vmSize, `The size of ${name}`).toBe(
          sizes[spec.infrastructureRef.name] ?? sizes.small,
        );
      }
    }
  }

  #vmsOf(role, world) {
    return vms(world).filter(({ name }) => this.fleetOf(name) === role);
  }
}
