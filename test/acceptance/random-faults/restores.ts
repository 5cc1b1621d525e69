import { randomBytes } from "node:crypto";
import { gunzipSync } from "node:zlib";
import Sqlite from "libsql";
import { expect, onTestFinished } from "vitest";
import { simulatorAccess } from "../../../src/azure/arm/access.js";
import { backUpFrom, restoreThrough } from "../backup/backing-up.js";
import { newFile } from "./disk.js";
import { RecoveryLimits } from "./recovery-limits.js";
import { outageSeconds } from "../recovery/losing.js";

/** Each of these makes hundreds of calls, of which one is nearly sure to meet a fault. */
const triesAmidFaults = 2;

/** Takes a backup of the busy app, loses the installation some time later, and recovers as docs/recovery.md says. */
export class Restores {
  #run;
  #installation = 0;
  #backup;
  #limits;

  constructor(run) {
    this.#run = run;
  }

  /** The way to Azure for one start of the app. What a lost installation was doing goes no further. */
  azure = ({ cloud }) => {
    const installation = this.#installation;
    return simulatorAccess({
      sendRequest: (request) =>
        installation === this.#installation ? cloud.sendRequest(request) : new Promise(() => undefined),
    });
  };

  /** Not before there is a cluster, without which a backup has no installation ID. Answers whether it has been restored too. */
  async backUp() {
    const { world, random, trace } = this.#run;
    if (this.#limits || !world.cloud.find("virtualNetworks/demo-vnet")) return false;
    // With no command since the backup, the user has nothing to repeat, and so the loss can come in the middle of the work.
    const isLostSoon = random.chance(0.4);
    if (isLostSoon) await this.#untilHandled();
    const at = world.clock.now();
    this.#limits = new RecoveryLimits(this.#run);
    const file = await this.#persist(() => backUpFrom(this.#client));
    trace("USER backup");
    this.#backup = { file, at };
    if (!isLostSoon) return false;
    await world.clock.advance(random.pick([30, 120, 300]));
    await this.loseAndRestore({ isAtRest: false });
    return true;
  }

  get hasBackup() {
    return this.#backup !== undefined;
  }

  mayEdit(role) {
    return this.#limits.mayEdit(role);
  }

  /** Answers whether nothing was left to do. */
  async clearUp() {
    return this.hasBackup || ((await this.#limits?.clearUp()) ?? true);
  }

  async loseAndRestore({ isAtRest }) {
    const { world, scenario, user, disk, trace, reach } = this.#run;
    const { file, at } = this.#backup;
    this.#backup = undefined;

    trace("THE INSTALLATION IS LOST");
    disk.makeRoom();
    this.#installation++;
    const hostFile = newFile();
    const keeper = new Sqlite(hostFile);
    onTestFinished(() => void keeper.close());
    Object.assign(world, { hostFile, store: disk.newStore(), secretKey: randomBytes(32) });
    await world.restart();
    await world.clock.advance(outageSeconds);
    this.#limits.noteLoss();

    // It may have ended though its reply was lost, and a second would be refused.
    await this.#persist(async () => (await this.#isRestored()) || restoreThrough(this.#client, file));
    trace("USER restore");
    await this.#limits.noteRestore();
    const writes = world.cloud.writes.length;
    if (isAtRest) await user.catchUp(at);
    await this.#untilHandled();
    expect(world.cloud.writes.slice(writes), "Writes before the unfreeze").toEqual([]);

    const { paused = [], unrecorded } = await this.#persist(() => this.#call("POST", "unfreeze"));
    trace(`USER unfreeze: ${JSON.stringify({ paused, unrecorded })}`);
    reach(isAtRest ? "restore: after more commands" : "restore: in the middle of the work");
    if (unrecorded) reach("restore: something was made since");
    if (paused.length > 0) reach("restore: something was paused");
    // The backup may have a pause that has been lifted since.
    for (const role of scenario.roles)
      if (isAtRest || (await this.#isHeld(role))) await user.resumeAfterRestore(role);
  }

  /** As its status says. The reply that named it may have been lost. */
  async #isHeld(role) {
    return (await this.#run.user.recordOf(role)).pausedAfterRestore !== undefined;
  }

  async #isRestored() {
    const { body } = await this.#run.delivery.requestOnce("GET", "freeze");
    return body?.backupTakenAt !== undefined;
  }

  async #untilHandled() {
    const { world, delivery } = this.#run;
    const isCommand = ({ body }) => Buffer.from(body).includes('"type":"millwright.');
    const isHandled = () => delivery.isEmpty && !world.host.broker.peek("machine-events").some(isCommand);
    expect(await world.clock.advanceUntil(isHandled, 3600), "Commands are handled").toBe(true);
  }

  /** The steps of `backup` and `restore`, with no socket and no other thread, so that a seed repeats. */
  #client = {
    startBackup: () => this.#call("POST", "backup"),
    backupRows: (table, after) =>
      this.#call("GET", `backup/tables/${table}${after ? `?continue=${encodeURIComponent(after)}` : ""}`),
    backupRevisions: () => this.#call("GET", "backup/revisions"),
    backupObjects: (keys) => this.#call("POST", "backup/objects", { keys }),
    startRestore: (header) => this.#call("POST", "restore", header),
    restoreRows: (id, zipped) => this.#call("POST", `restore/${id}/rows`, JSON.parse(gunzipSync(zipped))),
    endRestore: (id) => this.#call("POST", `restore/${id}/end`),
  };

  /** The app goes on between two requests. */
  async #call(method, path, data = undefined) {
    const { world, random, delivery } = this.#run;
    await world.clock.advance(random.pick([0.001, 0.001, 1]));
    const { status, body } = await delivery.requestOnce(method, path, data);
    if (status !== 200) throw new Error(`${method} ${path} answered ${status}: ${body?.detail}`);
    return body;
  }

  /** Runs the whole command again when it is cut short, and at last with no faults. */
  async #persist(command) {
    const { world, disk, trace, reach, setFaults } = this.#run;
    for (let tries = 0; tries < triesAmidFaults; tries++) {
      try {
        return await command();
      } catch (error) {
        trace(error.message);
        reach("restore: a step was cut short and repeated");
      }
    }
    disk.makeRoom();
    setFaults(false);
    // A 429 still holds.
    await world.clock.advance(60);
    const result = await command();
    setFaults(true);
    return result;
  }
}
