/** No client can speak this scheme, so a call fails at once and reaches nothing. */
const nowhere = "no-management-api://embedded-host/";

/** The JSON that a `durableClient` input receives. Given `rpcBaseUrl`, the client sends everything there. */
export function durableClientBinding(taskHubName: string, rpcBaseUrl = nowhere): string {
  return JSON.stringify({ taskHubName, creationUrls: {}, managementUrls: { id: "INSTANCEID" }, rpcBaseUrl });
}
