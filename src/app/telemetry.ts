import type { TokenCredential } from "@azure/core-auth";
import type { Sinks } from "../telemetry/telemetry.js";

/** Undefined without a connection string. The SDK is loaded only if it is needed. */
export async function openTelemetry(
  connectionString: string | undefined,
  credential: TokenCredential,
): Promise<Sinks | undefined> {
  if (connectionString === undefined) return undefined;
  const { applicationInsights } = await import("../telemetry/insights.js");
  return applicationInsights({ connectionString, credential });
}
