import { shortName } from "../../support/cloud.js";

const guidOf = ({ properties }) => properties?.resourceGuid;

/** What docs/recovery.md and docs/disks.md say that a restore cannot know, and what their reader then does by hand. */
export class RecoveryLimits {
  #run;
  /** By ID: what the cloud held when the backup began. */
  #before;
  #strayRoles = [];
  #madeAgain = new Set();
  /** The roles of the machines that had yet to begin in the backup. */
  #unbegun = [];

  constructor(run) {
    this.#run = run;
    this.#before = new Map(run.world.cloud.resources().map((resource) => [resource.id, resource]));
  }

  /** For the moment at which the installation is lost. */
  noteLoss() {
    for (const resource of this.#run.world.cloud.resources()) {
      const before = this.#before.get(resource.id);
      if (!before && resource.id.includes("/roleAssignments/")) this.#strayRoles.push(resource);
      if (resource.id.includes("/disks/") && !resource.managedBy)
        this.#run.scenario.mayBeUnlisted?.(resource);
      if (before && guidOf(before) !== guidOf(resource)) this.#madeAgain.add(resource.id);
    }
  }

  async noteRestore() {
    const { scenario, user } = this.#run;
    for (const role of scenario.machines) {
      const { live } = await user.recordOf(role);
      if (live?.memory === undefined || live.deletion) this.#unbegun.push(role);
    }
  }

  /** Such a machine, like a fleet, is taken back by its manifest and its cluster's as they are then. */
  mayEdit(role) {
    if (this.#run.scenario.fleets.includes(role)) return false;
    return role === "network" ? this.#unbegun.length === 0 : !this.#unbegun.includes(role);
  }

  /** Answers whether nothing was left to do. */
  async clearUp() {
    return !this.#deleteStrayRoles() && !(await this.#adoptMadeAgain());
  }

  /** An assignment that was made since the backup may outlive its machine. */
  #deleteStrayRoles() {
    const { cloud } = this.#run.world;
    if (this.#strayRoles.length === 0) return false;
    const present = cloud.resources();
    const strays = this.#strayRoles.filter(
      ({ id, properties }) =>
        present.some((other) => other.id === id && other.properties.principalId === properties.principalId) &&
        !present.some(({ identity }) => identity?.principalId === properties.principalId),
    );
    for (const { id } of strays) this.#deleteByHand(id);
    return strays.length > 0;
  }

  /** A part of a network that was made again stops at `NotOwned`, and is to be adopted. */
  async #adoptMadeAgain() {
    const { world, user, reach } = this.#run;
    for (const [role, manifest] of this.#madeAgain.size > 0 ? Object.entries(user.wanted) : []) {
      const { code, resource } = (await world.get(manifest))?.status.problem ?? {};
      if (code !== "NotOwned" || !this.#madeAgain.delete(resource)) continue;
      reach("restore: what was made again was adopted");
      await user.adopt(role);
      return true;
    }
    return false;
  }

  #deleteByHand(id) {
    this.#run.trace(`USER deletes ${shortName(id)} in Azure`);
    this.#run.reach("restore: something was deleted by hand");
    this.#run.world.cloud.call("DELETE", id);
  }
}
