import { expect } from "vitest";
import { group, shortName } from "../../support/cloud.js";
import { withAnnotation } from "../../support/fleets.js";
import { azureMachine } from "../../support/manifests.js";
import { keyNumber, parametersOf } from "../guest/guest.js";
import { Scenario, secretPrefix } from "./scenario.js";

const identityId = (name) => `${group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/${name}`;

/** One machine whose disks, key, address and identities are edited, and which is restarted, rebuilt and given commands. */
export class EditScenario extends Scenario {
  #random;
  #sizes = { os: 30, data: 8 };
  #waitsForCloudInit;
  /** How many of each command the user has given. */
  #given = { restart: 0, rebuild: 0, run: 0 };
  #restarts = 0;
  /** Each command of the user's that Azure has started. */
  #executed = [];
  /** By Azure's own mark, for each VM that has been in working order: the keys that open it. */
  #keys = new Map();
  #kept = [];
  /** By Azure's own mark. */
  #unlisted = new Set();
  #hasRefreshed = false;
  /** What the cloud held when the user released it all. */
  #released;

  constructor(random, mix) {
    super(random, mix);
    this.#random = random;
    this.machines = ["box"];
    this.protected = undefined;
    this.roles = ["cluster", "network", "box"];
    this.#waitsForCloudInit = random.chance(0.5);
    this.endsInRelease = random.chance(0.5);
  }

  drawPlain(role) {
    if (role !== "box") return super.drawPlain(role);
    const random = this.#random;
    for (const disk of random.some(["os", "data"])) this.#sizes[disk]++;
    const storageAccountType = random.pick(["Premium_LRS", "Premium_LRS", "StandardSSD_LRS"]);
    const identities = random.some(["a", "b"]).map((name) => ({ providerID: identityId(name) }));
    const box = azureMachine("box", {
      vmSize: random.pick(["Standard_D2s_v3", "Standard_D2s_v3", "Standard_D4s_v3"]),
      additionalTags: { own0: String(random.below(3)) },
      sshPublicKey: keyNumber(random.below(3)),
      allocatePublicIP: random.chance(0.5),
      ...(identities.length > 0 && { identity: "UserAssigned", userAssignedIdentities: identities }),
      osDisk: { diskSizeGB: this.#sizes.os },
      dataDisks: [
        // It is always the same, since a new machine refuses a kept disk that differs.
        ...random.some([{ nameSuffix: "spare", lun: 1, diskSizeGB: 8 }]),
        { nameSuffix: "data", lun: 0, diskSizeGB: this.#sizes.data, managedDisk: { storageAccountType } },
      ],
    });
    return this.#waitsForCloudInit ? withAnnotation(box, "millwright/ready-when", "cloud-init") : box;
  }

  /** Most of what this user does is to the machine. Undefined leaves the choice to the user. */
  drawAction() {
    const command = this.#random.pick(["apply", "apply", "apply", "restart", "rebuild", "run", "", "", ""]);
    if (command === "") return undefined;
    if (command === "apply") return { command, roles: ["box"] };
    const count = ++this.#given[command];
    const data = command === "run" ? { command: ["echo", `${secretPrefix}${count}`] } : undefined;
    return { command, roles: ["box"], data };
  }

  /** An edit that faults have ended with the VM off is not tried again unasked. Answers whether the user has asked. */
  async followAdvice(world, user) {
    const { advice = "" } = (user.wanted.box && (await world.get(user.wanted.box)))?.status.problem ?? {};
    if (this.#hasRefreshed || !advice.includes("it waits for an edit or a refresh")) return false;
    this.#hasRefreshed = true;
    await user.refresh("box");
    return true;
  }

  /** A kept disk would keep a resource group of the cluster's own. */
  get strangers() {
    return [[group, { location: this.location, tags: { team: "others" } }]];
  }

  noteRelease({ cloud }) {
    this.#released = cloud.names();
  }

  /** The simulator runs no script, so what each would do to the keys is played here. */
  watchResult({ cloud }, { method, path, body }, { status }) {
    const { properties } = cloud.find("virtualMachines/box") ?? {};
    if (properties?.provisioningState === "Succeeded" && !this.#keys.has(properties.vmId))
      this.#keys.set(properties.vmId, [properties.osProfile.linuxConfiguration.ssh.publicKeys[0].keyData]);

    if (path.endsWith("/restart") && status < 300) this.#restarts++;
    if (method !== "PUT" || !path.includes("/runCommands/") || status !== 201) return;
    const { MILLWRIGHT_COMMAND, MILLWRIGHT_OLD_KEYS, MILLWRIGHT_NEW_KEY } = parametersOf(body.properties);
    if (MILLWRIGHT_COMMAND) this.#executed.push(MILLWRIGHT_COMMAND);
    if (!MILLWRIGHT_NEW_KEY) return;
    const others = this.#keys.get(properties.vmId).filter((key) => !MILLWRIGHT_OLD_KEYS.includes(key));
    this.#keys.set(properties.vmId, [...new Set([...others, MILLWRIGHT_NEW_KEY])]);
  }

  /** A disk may remain only if `millwright disks` lists it. */
  async listKeptDisks(world) {
    const { items } = (await world.http("GET", "disks")).body;
    const spare = world.cloud.find("disks/box_spare");
    const unlisted = this.#unlisted.has(spare?.properties.uniqueId) && !spare.managedBy ? [spare] : [];
    this.#kept = [...new Set([...items, ...unlisted].map(({ id }) => shortName(id)))];
  }

  /** A restored store lacks the disks that were kept since its backup. */
  mayBeUnlisted({ properties }) {
    this.#unlisted.add(properties.uniqueId);
  }

  resourcesFor(wanted) {
    return this.#released ?? [...super.resourcesFor(wanted), ...this.#kept];
  }

  verify(world, wanted, user) {
    const { cloud } = world;
    expect(
      this.#kept.filter((name) => name !== "disks/box_spare"),
      "Disks that no edit dropped",
    ).toEqual([]);
    expect(this.#executed, "Commands that ran").toEqual([...new Set(this.#executed)]);
    expect(this.#restarts, "Restarts").toBeLessThanOrEqual(this.#given.restart);
    const lives = 1 + user.endsOf("box").length;
    expect(this.#keys.size, "VMs that have run").toBeLessThanOrEqual(lives + this.#given.rebuild);

    if (this.#released) {
      const handedBack = cloud.resources().filter(({ id }) => !this.#kept.includes(shortName(id)));
      const marks = handedBack.flatMap(({ tags = {} }) => Object.keys(tags));
      expect(
        marks.filter((tag) => !/^(own\d|all\d|team)$/.test(tag)),
        "Marks after a release",
      ).toEqual([]);
    } else if (this.isBuilt("box", wanted)) this.#verifyBox(cloud, wanted.box.spec);
  }

  #verifyBox(cloud, spec) {
    const { id, identity, properties } = cloud.find("virtualMachines/box");
    const { statuses } = cloud.call("GET", `${id}/instanceView`);
    const { ipConfigurations } = cloud.find("networkInterfaces/box-nic").properties;
    const disk = (name) => cloud.find(`disks/box_${name}`);
    const nameIn = (id) => id.split("/").at(-1);

    expect({
      power: statuses.at(-1).code,
      keys: this.#keys.get(properties.vmId),
      hasAddress: ipConfigurations[0].properties.publicIPAddress !== undefined,
      identities: Object.keys(identity?.userAssignedIdentities ?? {})
        .map(nameIn)
        .sort(),
      attached: properties.storageProfile.dataDisks.map(({ lun, name }) => `${name} at ${lun}`).sort(),
      sizes: ["OSDisk", "data"].map((name) => disk(name).properties.diskSizeGB),
      type: disk("data").sku.name,
    }).toEqual({
      power: "PowerState/running",
      keys: [spec.sshPublicKey],
      hasAddress: spec.allocatePublicIP,
      identities: (spec.userAssignedIdentities ?? []).map(({ providerID }) => nameIn(providerID)),
      attached: spec.dataDisks.map(({ lun, nameSuffix }) => `box_${nameSuffix} at ${lun}`).sort(),
      sizes: [spec.osDisk.diskSizeGB, spec.dataDisks.at(-1).diskSizeGB],
      type: spec.dataDisks.at(-1).managedDisk.storageAccountType,
    });
  }
}
