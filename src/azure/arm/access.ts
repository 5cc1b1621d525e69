import type { TokenCredential } from "@azure/core-auth";
import { createDefaultHttpClient, type HttpClient } from "@azure/core-rest-pipeline";

/** Whose rights a call is made with, and where. */
export interface Account {
  subscriptionId: string;
  environment: keyof typeof endpoints;
  /** `namespace/name` of an AzureClusterIdentity. Absent for the app's own identity. */
  identity?: string;
}

/** The way to a Resource Manager. */
export interface Access {
  /** For a cluster that names no subscription. */
  defaultSubscriptionId?: string;
  /** An explanation, if the account cannot be used. */
  objectionTo(account: Account): string | undefined;
  endpointOf(account: Account): string;
  credential: TokenCredential;
  httpClient: HttpClient;
}

const endpoints = {
  AzurePublicCloud: "https://management.azure.com",
  AzureUSGovernmentCloud: "https://management.usgovcloudapi.net",
  AzureChinaCloud: "https://management.chinacloudapi.cn",
};

/** The identity that the app runs as. Nothing is looked for until a token is needed. */
export function ownCredential(): TokenCredential {
  let credential: Promise<TokenCredential> | undefined;
  return {
    async getToken(scopes, options) {
      credential ??= import("@azure/identity").then(
        ({ DefaultAzureCredential }) => new DefaultAzureCredential(),
      );
      return (await credential).getToken(scopes, options);
    },
  };
}

/** Real Azure, with the identity that the app runs as. */
export function azureAccess(credential: TokenCredential, defaultSubscriptionId: string | undefined): Access {
  return {
    defaultSubscriptionId,
    // Falling back on the app's own identity would act with rights that the manifest did not ask for.
    objectionTo: ({ identity }) =>
      identity && `This version acts only as the app's own identity, not as ${identity}`,
    endpointOf: ({ environment }) => endpoints[environment],
    credential,
    httpClient: createDefaultHttpClient(),
  };
}

/** The SDKs send a token only over HTTPS, so they are given a name that resolves nowhere and never used to connect. */
const simulatorEndpoint = "https://simulator.invalid";

/** A simulator, for which every identity gets a dummy token. */
export function simulatorAccess(httpClient: HttpClient, defaultSubscriptionId: string | undefined): Access {
  return {
    defaultSubscriptionId: defaultSubscriptionId ?? "00000000-0000-0000-0000-000000000000",
    objectionTo: () => undefined,
    endpointOf: () => simulatorEndpoint,
    credential: {
      getToken: () => Promise.resolve({ token: "simulated", expiresOnTimestamp: Number.MAX_SAFE_INTEGER }),
    },
    httpClient,
  };
}

/** Sends every request to one address, past any proxy. */
export function loopbackHttpClient(origin: string): HttpClient {
  const client = createDefaultHttpClient();
  return {
    async sendRequest(request) {
      const redirected = {
        ...request,
        url: rebase(request.url, origin),
        agent: undefined,
        allowInsecureConnection: true,
      };
      // The older SDKs find how to read a reply by the very request object that they sent.
      return { ...(await client.sendRequest(redirected)), request };
    },
  };
}

/** The URL's path and query, at another origin. */
export function rebase(url: string, origin: string): string {
  const { pathname, search } = new URL(url);
  return new URL(origin).origin + pathname.replace(/^\/+/, "/") + search;
}
