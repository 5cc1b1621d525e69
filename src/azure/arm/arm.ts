import { AuthorizationManagementClient } from "@azure/arm-authorization";
import { createComputeManagement, type ComputeManagementContext } from "@azure/arm-compute/api";
import { createNetworkManagement, type NetworkManagementContext } from "@azure/arm-network/api";
import { createResourceManagement, type ResourceManagementContext } from "@azure/arm-resources/api";
import { isRestError, type PipelinePolicy, type PipelineResponse } from "@azure/core-rest-pipeline";
import { callTimeoutSeconds } from "../../engine/ledger.js";
import { parseJson } from "../../protocol/json.js";
import type { Clock } from "../../time/clock.js";
import { rebase, type Access, type Account } from "./access.js";
import { ArmError } from "./arm-error.js";
import { SkuCache } from "./skus.js";

/** The SDK clients of one account. Whatever goes wrong in a call, they throw an `ArmError`. */
export class Arm {
  readonly compute: ComputeManagementContext;
  readonly network: NetworkManagementContext;
  readonly resources: ResourceManagementContext;
  readonly authorization: AuthorizationManagementClient;
  readonly skus: SkuCache;

  constructor(access: Access, account: Account, clock: Clock) {
    const endpoint = access.endpointOf(account);
    const scopes = [`${endpoint}/.default`];
    const options = {
      endpoint,
      credentials: { scopes },
      credentialScopes: scopes,
      httpClient: access.httpClient,
      userAgentOptions: { userAgentPrefix: "millwright" },
      // The SDK would sleep inside the activity. Every wait is a durable timer instead.
      retryOptions: { maxRetries: 0 },
    };
    this.compute = createComputeManagement(access.credential, account.subscriptionId, options);
    this.network = createNetworkManagement(access.credential, account.subscriptionId, options);
    this.resources = createResourceManagement(access.credential, account.subscriptionId, options);
    this.authorization = new AuthorizationManagementClient(
      access.credential,
      account.subscriptionId,
      options,
    );
    for (const { pipeline } of [this.compute, this.network, this.resources, this.authorization]) {
      pipeline.addPolicy(armPolicy(endpoint), { phase: "Serialize" });
    }
    this.skus = new SkuCache(this.compute, clock);
  }
}

/** Keeps one set of clients, and with it one token and one SKU cache, for each account. */
export class ArmClients {
  readonly #clients = new Map<string, Arm>();

  constructor(
    readonly access: Access,
    private readonly clock: Clock,
  ) {}

  of(account: Account): Arm {
    const key = [account.environment, account.subscriptionId, account.identity].join(" ");
    const arm = this.#clients.get(key) ?? new Arm(this.access, account, this.clock);
    this.#clients.set(key, arm);
    return arm;
  }
}

function armPolicy(endpoint: string): PipelinePolicy {
  return {
    name: "millwrightArm",
    async sendRequest(request, next) {
      // Poll and page URLs come from replies. Wherever they point, the token goes to the endpoint alone.
      request.url = rebase(request.url, endpoint);
      // Unlike `timeout`, this also covers the fetching of a token.
      request.abortSignal = AbortSignal.timeout(callTimeoutSeconds * 1000);

      let response: PipelineResponse;
      try {
        response = await next(request);
      } catch (error) {
        throw isRestError(error) && error.response
          ? ArmError.fromReply(error.response)
          : ArmError.unanswered(error);
      }
      // The SDK would read a gateway's error page as a resource with no properties, and so with no owner.
      if (response.status >= 300 || !isJson(response.bodyAsText)) throw ArmError.fromReply(response);
      return response;
    },
  };
}

function isJson(body: string | null | undefined): boolean {
  return !body || parseJson(body) !== undefined;
}
