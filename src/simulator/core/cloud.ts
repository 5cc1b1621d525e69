import type { Clock } from "../../time/clock.js";
import { Faults } from "../control/faults.js";
import { keyOf } from "./ids.js";
import type { Journal } from "./journal.js";
import { Operations } from "./operations.js";
import type { Resource } from "./resource.js";
import type { ResourceType } from "./resource-type.js";
import { Resources } from "./resources.js";

/** All that a rule may look at: what exists, what is under way, and the time. */
export class Cloud {
  readonly resources: Resources;
  readonly operations: Operations;
  readonly faults = new Faults();
  readonly #clock: Clock;
  readonly #speed: number;
  readonly #types: Map<string, ResourceType>;
  readonly #parts: Set<ResourceType>;

  constructor(clock: Clock, speed: number, types: ResourceType[], journal: Journal | undefined) {
    this.resources = new Resources(journal);
    this.operations = new Operations(journal);
    this.#clock = clock;
    this.#speed = speed;
    this.#parts = new Set(types.flatMap((type) => type.parts ?? []));
    this.#types = new Map([...types, ...this.#parts].map((type) => [keyOf(type.kind.name), type]));
  }

  now(): number {
    return this.#clock.now();
  }

  timestamp(): string {
    return new Date(this.now()).toISOString();
  }

  /** The time on the clock when that many simulated seconds will have passed. */
  after(seconds: number): number {
    return this.now() + Math.round((seconds * 1000) / this.#speed);
  }

  findType(name: string): ResourceType | undefined {
    return this.#types.get(keyOf(name));
  }

  typeOf(resource: Resource): ResourceType {
    const type = this.findType(resource.type);
    if (!type) throw new Error(`${resource.id} is of the unknown type ${resource.type}.`);
    return type;
  }

  isPart(type: ResourceType): boolean {
    return this.#parts.has(type);
  }

  /** The resource whose etag and lock this one shares: its parent if it is a part, else itself. */
  wholeOf(resource: Resource): Resource {
    const id = this.isPart(this.typeOf(resource)) ? resource.parent : resource.id;
    return this.resources.get(id) ?? resource;
  }

  partsOf(resource: Resource): Resource[] {
    const { parts = [] } = this.typeOf(resource);
    return parts.flatMap((part) => this.resources.children(resource.id, part.kind));
  }
}
