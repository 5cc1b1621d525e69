/** A token bucket, in simulated seconds. */
export interface Limit {
  capacity: number;
  perSecond: number;
}

interface Level {
  tokens: number;
  /** In simulated seconds, as is `fullAt`. */
  at: number;
  fullAt: number;
}

/** There is a bucket for each VM, so full ones are dropped once there are this many. */
const pruneAbove = 50_000;

/** Any number of buckets, each full until it is first drawn on. They refill evenly. */
export class Buckets {
  readonly #levels = new Map<string, Level>();

  constructor(private readonly seconds: () => number) {}

  tokens(key: string, { capacity, perSecond }: Limit): number {
    const level = this.#levels.get(key);
    if (!level) return capacity;
    // A clock that is set back must not empty a bucket. The nudge keeps rounding from hiding a whole token.
    const refill = Math.max(0, this.seconds() - level.at) * perSecond + 1e-6;
    return Math.min(capacity, level.tokens + refill);
  }

  /** Whole seconds until the bucket has a token. Zero if it has one now. */
  wait(key: string, limit: Limit): number {
    return Math.max(0, Math.ceil((1 - this.tokens(key, limit)) / limit.perSecond));
  }

  take(key: string, limit: Limit): void {
    const at = this.seconds();
    const tokens = this.tokens(key, limit) - 1;
    this.#levels.set(key, { tokens, at, fullAt: at + (limit.capacity - tokens) / limit.perSecond });
    if (this.#levels.size <= pruneAbove) return;
    for (const [other, { fullAt }] of this.#levels) if (fullAt <= at) this.#levels.delete(other);
  }
}
