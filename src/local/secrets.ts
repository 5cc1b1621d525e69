import { createHash, timingSafeEqual } from "node:crypto";

/** Takes the same time wherever the two differ. Hashing first hides the secret's length too. */
export function matchesSecret(presented: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(presented), digest(secret));
}
