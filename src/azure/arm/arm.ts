import { AuthorizationManagementClient } from "@azure/arm-authorization";
import { createComputeManagement, type ComputeManagementContext } from "@azure/arm-compute/api";
import { createNetworkManagement, type NetworkManagementContext } from "@azure/arm-network/api";
import { createResourceManagement, type ResourceManagementContext } from "@azure/arm-resources/api";
import type { TokenCredential } from "@azure/core-auth";
import {
  isRestError,
  type Pipeline,
  type PipelineOptions,
  type PipelinePolicy,
  type PipelineRequest,
  type PipelineResponse,
} from "@azure/core-rest-pipeline";
import { callTimeoutSeconds } from "../../engine/ledger.js";
import { parseJson } from "../../protocol/json.js";
import { objectionTo, type Limits } from "../limits/limits.js";
import { usesOfId } from "../limits/uses.js";
import { rebase, type Access, type Account } from "./access.js";
import { ArmError } from "./arm-error.js";
import type { SkuCache, Skus } from "./skus.js";

/** What one activity may do in Azure. */
export interface Grant {
  account: Account;
  token: string | undefined;
  limits: Limits;
}

/** The SDK clients of one activity. Whatever goes wrong in a call, they throw an `ArmError`. */
export class Arm {
  // Building a client costs more than a call does, and most activities use one or none.
  #compute: ComputeManagementContext | undefined;
  #network: NetworkManagementContext | undefined;
  #resources: ResourceManagementContext | undefined;
  #authorization: AuthorizationManagementClient | undefined;
  readonly skus: { in(location: string): Promise<Skus> };

  constructor(
    private readonly access: Access,
    private readonly grant: Grant,
    skus: SkuCache,
  ) {
    this.skus = { in: (location) => skus.in(location, () => this.compute) };
  }

  get compute(): ComputeManagementContext {
    return (this.#compute ??= this.#build(createComputeManagement));
  }

  get network(): NetworkManagementContext {
    return (this.#network ??= this.#build(createNetworkManagement));
  }

  get resources(): ResourceManagementContext {
    return (this.#resources ??= this.#build(createResourceManagement));
  }

  get authorization(): AuthorizationManagementClient {
    return (this.#authorization ??= this.#build((...parts) => new AuthorizationManagementClient(...parts)));
  }

  #build<Client extends { pipeline: Pipeline }>(
    create: (credential: TokenCredential, subscriptionId: string, options: PipelineOptions) => Client,
  ): Client {
    const { account, token, limits } = this.grant;
    const endpoint = this.access.endpointOf(account);
    const scopes = [`${endpoint}/.default`];
    const options = {
      endpoint,
      credentials: { scopes },
      credentialScopes: scopes,
      httpClient: this.access.httpClient,
      userAgentOptions: { userAgentPrefix: "millwright" },
      // The SDK would sleep inside the activity. Every wait is a durable timer instead.
      retryOptions: { maxRetries: 0 },
    };
    const client = create(credentialOf(token), account.subscriptionId, options);
    client.pipeline.addPolicy(armPolicy(endpoint, limits), { phase: "Serialize" });
    return client;
  }
}

/** The token is good for as long as an activity runs, so the pipeline is told never to renew it. */
function credentialOf(token: string | undefined): TokenCredential {
  return {
    getToken: () =>
      token === undefined
        ? Promise.reject(new Error("This step is not signed in to Azure"))
        : Promise.resolve({ token, expiresOnTimestamp: Number.MAX_SAFE_INTEGER }),
  };
}

function armPolicy(endpoint: string, limits: Limits): PipelinePolicy {
  return {
    name: "millwrightArm",
    async sendRequest(request, next) {
      // Poll and page URLs come from replies. Wherever they point, the token goes to the endpoint alone.
      request.url = rebase(request.url, endpoint);
      if (request.method !== "GET") holdToLimits(request, limits);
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

/** A backstop: the manifest has been judged already. Reads pass, since SKUs and operations belong to no group. */
function holdToLimits({ url }: PipelineRequest, limits: Limits): void {
  const id = decodeURIComponent(new URL(url).pathname);
  const objection = objectionTo(usesOfId(id), limits);
  if (objection !== undefined) throw ArmError.outsideLimits(`${id} ${objection}`);
}

function isJson(body: string | null | undefined): boolean {
  return !body || parseJson(body) !== undefined;
}
