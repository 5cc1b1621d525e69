import type { ObjectRef, ObjectStatus } from "../../api/objects.js";
import type { KindSchema, Manifest, OwnerReference, SecretMap } from "../../manifests/schema.js";
import type { ReviewDeclared } from "./declared.js";
import type { OwnedResource, UnrecordedMachine } from "./owned-resource.js";
import type { ObjectSecrets } from "./secrets.js";

/** An object as its kind sees it. */
export interface ObjectContext<M extends Manifest, State> {
  readonly ref: ObjectRef;
  readonly uid: string;
  /** With its secret values hidden. */
  readonly manifest: M;
  /** What the kind has chosen and learnt so far. */
  readonly state: State;
  readonly resources: readonly OwnedResource[];
  readonly secrets: ObjectSecrets;
  /** The store has been restored, and its record may lack what it has made. */
  readonly isRecovering: boolean;
}

/** Another object, as the one that depends on it sees it. */
export interface RelatedObject<M extends Manifest, State = unknown> {
  readonly ref: ObjectRef;
  readonly uid: string;
  readonly createdAt: number;
  readonly generation: number;
  readonly manifest: M;
  /** What was applied while it was being deleted, and will take its place. */
  readonly successor: M | undefined;
  /** What the object that made or adopted it last put on it. */
  readonly marks: ManagedMetadata | undefined;
  /** The parent that has applied it, if no user has. */
  readonly declaredBy: ObjectRef | undefined;
  readonly state: State | undefined;
  readonly status: ObjectStatus;
  readonly wasEverReady: boolean;
  /** The IDs of all that is on its record. Its status leaves out what has yet to be seen made. */
  readonly resourceIds: readonly string[];
  /** Rises with each refresh command. */
  readonly refreshes: number;
  /** Those of them that are a refresh of each machine that it owns. The others are answered by a check. */
  readonly inheritedRefreshes: number;
  readonly secrets: ObjectSecrets;
  withSecrets(): Promise<M>;
}

/** Reads another object as it is at this moment. Unlike `RelatedObjects`, it does not make the reader watch that object. */
export interface ObjectReader {
  get<M extends Manifest>(
    schema: KindSchema<M>,
    name: string,
    namespace: string,
  ): Promise<Pick<RelatedObject<M>, "manifest" | "state" | "secrets"> | undefined>;
}

/** Another object, which need not be related. */
export interface ListedObject<M extends Manifest, State> extends Pick<
  RelatedObject<M, State>,
  "ref" | "manifest" | "state"
> {
  readonly isDeleting: boolean;
}

/** Also finds objects by what they belong to, as they are at this moment. */
export interface ObjectLister extends ObjectReader {
  /** The objects of that kind that have this owner. */
  of<M extends Manifest, State>(
    owner: ObjectRef,
    schema: KindSchema<M>,
  ): AsyncIterable<Pick<RelatedObject<M, State>, "ref" | "manifest" | "state">>;
  /** Those that name this object in their manifests, or have read it. */
  watchersOf<M extends Manifest, State>(
    target: ObjectRef,
    schema: KindSchema<M>,
  ): AsyncIterable<Pick<RelatedObject<M, State>, "ref" | "manifest" | "state">>;
  /** Every object of that kind, in every namespace. It reads the record of each. */
  everywhere<M extends Manifest, State>(schema: KindSchema<M>): AsyncIterable<ListedObject<M, State>>;
  /** The `uid` of each object that has this resource on record. */
  indexedOwnersOf(id: string): Promise<string[]>;
  /** The same, with those whose first pass has yet to end. It reads every record. */
  scanOwnersOf(id: string): Promise<string[]>;
}

/** Reading an object through this subscribes the reader: it is woken when the other arrives, changes or goes. */
export interface RelatedObjects {
  /** Those of every kind of fleet. */
  readonly fleetSchemas: readonly KindSchema[];
  get<M extends Manifest>(
    schema: KindSchema<M> | ObjectRef,
    name: string,
    namespace?: string,
  ): Promise<RelatedObject<M> | undefined>;
  /** Like `get`, and makes the other an owner: its delete deletes the reader first. */
  owner<M extends Manifest>(schema: KindSchema<M>, name: string): Promise<RelatedObject<M> | undefined>;
  /** The object of that kind whose manifest says that it owns the reader. */
  declaredOwner<M extends Manifest>(schema: KindSchema<M>): Promise<RelatedObject<M> | undefined>;
  readonly review: ReviewDeclared;
  readonly secretMapsIn: (manifest: Manifest) => SecretMap[];

  // These may find thousands, and subscribe the reader to none. A member wakes its fleet.

  /** Every object of that kind in the reader's namespace. */
  all<M extends Manifest, State>(schema: KindSchema<M>): Promise<RelatedObject<M, State>[]>;
  /** Those that the reader owns. With a prefix it reads a page of such names at a time, deleted ones too. */
  members<M extends Manifest, State>(
    schema: KindSchema<M>,
    prefix?: string,
  ): Promise<RelatedObject<M, State>[]>;
  /** The machines that were made after a backup, and under whose names nothing of that kind is on record. */
  unrecorded(schema: Pick<ObjectRef, "kind">): Promise<UnrecordedMachine[]>;
  /** Those that depend on the reader. */
  users<M extends Manifest, State>(schema: KindSchema<M>): Promise<RelatedObject<M, State>[]>;
}

/** What a fleet keeps on its members. A user's apply of a member does not remove it. */
export interface ManagedMetadata {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  owner?: OwnerReference;
  /** The member is refreshed whenever this rises. */
  refreshes: number;
}
