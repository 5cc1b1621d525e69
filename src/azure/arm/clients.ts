import { createHash } from "node:crypto";
import type { Failure } from "../../engine/kind.js";
import type { Clock } from "../../time/clock.js";
import type { Limits } from "../limits/limits.js";
import type { Login } from "../sign-in/login.js";
import { Session } from "../sign-in/session.js";
import type { Access, Account } from "./access.js";
import { Arm, type FailedPolls } from "./arm.js";
import { Recent } from "./recent.js";
import { SkuCache } from "./skus.js";
import { timed } from "./transport.js";

/** A token takes a few kilobytes to keep, and a subscription's SKUs some megabytes. */
const mostSessions = 256;
const mostSkuCaches = 32;
/** A poll URL is up to some kilobytes long. */
const mostFailingPolls = 10_000;

/** Makes the clients for each activity, and keeps what is worth keeping between them: tokens and SKUs. */
export class ArmClients {
  readonly #sessions = new Recent<Session>(mostSessions);
  readonly #skus = new Recent<SkuCache>(mostSkuCaches);
  readonly #failedPolls: FailedPolls = new Recent(mostFailingPolls);

  constructor(
    readonly access: Access,
    private readonly clock: Clock,
  ) {}

  /** Signs in, unless there is a token already. The clients write nothing outside `limits`. */
  async open(account: Account, login: Login, limits: Limits): Promise<Arm | Failure> {
    const { access, clock } = this;
    const { environment } = account;
    // The secret is part of the key, so that knowing a client's ID is not enough to be given its token.
    const key = createHash("sha256")
      .update(JSON.stringify([environment, login]))
      .digest("base64");
    const session = this.#sessions.obtain(key, () => new Session(clock));
    const token = await session.token(() => access.signIn(environment, login));
    return "problem" in token ? token : this.#arm(account, limits, token.token);
  }

  /** For code that is not meant to call Azure. Every call fails, unsent. */
  signedOut(account: Account): Arm {
    return this.#arm(account, this.access.limits, undefined);
  }

  #arm(account: Account, limits: Limits, token: string | undefined): Arm {
    const key = `${account.environment} ${account.subscriptionId}`;
    const skus = this.#skus.obtain(key, () => new SkuCache(this.clock));
    const endpoint = this.access.endpointOf(account);
    const httpClient = timed(this.access.httpClient, this.clock);
    return new Arm(
      { subscriptionId: account.subscriptionId, endpoint, token, limits },
      { httpClient, skus, failedPolls: this.#failedPolls },
    );
  }
}
