import type { Retry } from "./kind.js";

/** For a fault that usually passes within moments, and costs little to try again. */
export const soon: Retry = { firstSeconds: 5, longestSeconds: 300 };

/** For a refusal that someone, or the cloud's own capacity, must first set right. */
export const slowly: Retry = { firstSeconds: 60, longestSeconds: 1800 };

/** The wait after that many failures in a row. The upper half is random, so that a fleet does not retry as one. */
export function backoffSeconds(
  { firstSeconds, longestSeconds, atLeastSeconds = 0 }: Retry,
  failures: number,
): number {
  const ceiling = Math.min(firstSeconds * 2 ** (failures - 1), longestSeconds);
  return Math.max(ceiling * (0.5 + Math.random() / 2), atLeastSeconds);
}
