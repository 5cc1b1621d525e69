import type { z } from "zod";
import type { Json } from "./bodies.js";
import type { Cloud } from "./cloud.js";
import type { Kind, Resource } from "./resource.js";

/** How Azure answers one kind of write. */
export interface Step {
  status: number;
  /** How long the operation takes. Absent if the write has no operation. */
  seconds?: number;
  /** The wait that the reply asks for. */
  retryAfter?: number;
  /** The wait that a poll asks for while the operation runs. */
  pollRetryAfter?: number;
  /** The reply names the operation only if it is going to fail. */
  unannounced?: boolean;
  /** The reply to a delete holds what was deleted. */
  echoes?: boolean;
}

export interface Lifecycle {
  create: Step;
  update: Step;
  /** Without it, a PATCH changes only tags, and at once. */
  patch?: Step;
  delete: Step;
}

/** Fields to lay over the stored ones in a reply. One that is `undefined` is hidden. */
export type Overlay = Json & { properties?: Json };

/** What is particular to one type. Routing, etags, locks, operations and paging are the core's. */
export interface ResourceType<Properties extends object = object> {
  readonly kind: Kind;
  readonly schema: z.ZodType<Properties>;
  /** Absent for a part with no URL of its own. */
  readonly lifecycle?: Lifecycle;
  /** Whether it has a location and tags. */
  readonly tracked?: boolean;
  readonly names?: RegExp;
  /** Children that are listed in its properties, in an order in which each refers only to earlier ones. */
  readonly parts?: ResourceType[];
  /** Absent for a type without etags, and for a part, which shares its parent's. */
  readonly nextEtag?: (previous: string | undefined) => string;

  /** Turns what was asked for into what is stored, or refuses. It may write other resources. */
  build(cloud: Cloud, draft: Resource<Properties>, existing?: Resource<Properties>): Resource<Properties>;
  /** Checks what must hold among its parts, after a write to it or to any of them. */
  checkParts?(cloud: Cloud, resource: Resource<Properties>): void;
  /** Replaces `lifecycle.update` where the time taken depends on what is attached. */
  slowUpdate?(cloud: Cloud, resource: Resource<Properties>): Step | undefined;
  /** Adds what is derived, such as back-references. Changes nothing. */
  view?(cloud: Cloud, resource: Resource<Properties>): Overlay;
  /** Refuses a delete, or a write that drops this part. Changes nothing. */
  checkUnused?(cloud: Cloud, resource: Resource<Properties>): void;
  /** Runs as a delete ends. Refusing here fails the operation. */
  beforeRemoval?(cloud: Cloud, resource: Resource<Properties>): void;
  /** Leaves whatever trace a refused create leaves, after its other changes have been undone. */
  afterRefusedCreate?(cloud: Cloud, id: string, body: Json): void;
}
