import type { TokenCredential } from "@azure/core-auth";

/** A storage account, reached with a connection string or with an identity. */
export type StorageAccount =
  { connectionString: string } | { tableService: string; blobService: string; credential: TokenCredential };

/** The name of both the table and the blob container. */
export const containerName = "records";

/**
 * Bounds a call and its retries. A lease on a cloud write starts before the write of its intent, and
 * has 15 s to spare for it.
 */
export function inTime(): { abortSignal: AbortSignal } {
  return { abortSignal: AbortSignal.timeout(10_000) };
}

export const retries = { retryDelayInMs: 200, maxRetryDelayInMs: 2000 };
