/** A map that drops the entry used longest ago once it is full. Manifests choose the keys, so there may be any number. */
export class Recent<Value> {
  readonly #entries = new Map<string, Value>();

  constructor(private readonly capacity: number) {}

  /** The key's value, which is made if there is none. */
  obtain(key: string, create: () => Value): Value {
    const value = this.#entries.get(key) ?? create();
    this.#entries.delete(key);
    this.#entries.set(key, value);
    const [oldest] = this.#entries.keys();
    if (oldest !== undefined && this.#entries.size > this.capacity) this.#entries.delete(oldest);
    return value;
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }
}
