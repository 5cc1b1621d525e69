export const cloudNames = ["AzurePublicCloud", "AzureChinaCloud", "AzureUSGovernmentCloud"] as const;

export type CloudName = (typeof cloudNames)[number];

interface Cloud {
  resourceManager: string;
  /** Where Microsoft Entra ID hands out tokens. */
  authority: string;
  /** The audience of a token that is to be exchanged under a federated credential. */
  tokenExchange: string;
}

export const clouds: Record<CloudName, Cloud> = {
  AzurePublicCloud: {
    resourceManager: "https://management.azure.com",
    authority: "https://login.microsoftonline.com",
    tokenExchange: "api://AzureADTokenExchange",
  },
  AzureChinaCloud: {
    resourceManager: "https://management.chinacloudapi.cn",
    // MSAL knows this name. For its alias, login.chinacloudapi.cn, it would first ask where the endpoints are.
    authority: "https://login.partner.microsoftonline.cn",
    tokenExchange: "api://AzureADTokenExchangeChina",
  },
  AzureUSGovernmentCloud: {
    resourceManager: "https://management.usgovcloudapi.net",
    authority: "https://login.microsoftonline.us",
    tokenExchange: "api://AzureADTokenExchangeUSGov",
  },
};
