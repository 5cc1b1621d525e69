import pMap, { pMapSkip } from "p-map";
import { refOf, subjectOf, type ObjectRef, type ObjectStatus } from "../../api/objects.js";
import type { KindSchema, Manifest, SecretMap } from "../../manifests/index.js";
import { reviewDeclared } from "../commands/declared.js";
import type { ReviewDeclared } from "../contract/declared.js";
import type { RelatedObject, RelatedObjects } from "../contract/objects.js";
import type { Leftover, UnrecordedMachine } from "../contract/owned-resource.js";
import type { Engine } from "../state/engine.js";
import { fleetSchemasOf, kindOf, roleOf } from "../state/kinds.js";
import { declaredOwnerOf, distinct, includesRef, referencesOf } from "../state/owner-references.js";
import { isLive, type LiveObject, type LiveRecord } from "../state/record.js";
import { withSecrets } from "../state/secrets/secret-values.js";
import { completed, phaseOf, statusOf } from "../status/view.js";

const readsAtOnce = 32;

/** A plan gives every machine the same record of its cluster, whose status is dear to work out. */
const views = new WeakMap<LiveObject, { manifest: Manifest; status?: ObjectStatus }>();

/** Reads other objects for one run of a kind's `resolve` or `sync`, and notes which it read. */
export class WatchingReader implements RelatedObjects {
  readonly #watches: ObjectRef[];
  readonly #owners: ObjectRef[] = [];
  readonly #unreadyClusters: ObjectRef[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly reader: LiveRecord,
  ) {
    const { owners, owned } = referencesOf(engine, reader);
    this.#watches = [...owners, ...owned];
  }

  get fleetSchemas(): KindSchema[] {
    return fleetSchemasOf(this.engine);
  }

  async get<M extends Manifest>(
    schema: KindSchema<M> | ObjectRef,
    name: string,
    namespace = this.reader.ref.namespace,
  ): Promise<RelatedObject<M> | undefined> {
    const ref = { kind: schema.kind, namespace, name };
    this.#watches.push(ref);
    const record = await this.engine.records.live(ref);
    if (record && roleOf(this.engine, ref) === "cluster" && phaseOf(record.live) !== "Ready")
      this.#unreadyClusters.push(ref);
    return record && this.#describe<M>(record);
  }

  owner<M extends Manifest>(schema: KindSchema<M>, name: string): Promise<RelatedObject<M> | undefined> {
    this.#owners.push({ kind: schema.kind, namespace: this.reader.ref.namespace, name });
    return this.get(schema, name);
  }

  async declaredOwner<M extends Manifest>(schema: KindSchema<M>): Promise<RelatedObject<M> | undefined> {
    const declaredOwner = await declaredOwnerOf(this.engine, this.reader.ref, schema.kind);
    return declaredOwner && this.owner(schema, declaredOwner.ref.name);
  }

  readonly review: ReviewDeclared = (object) => reviewDeclared(this.engine, this.reader.ref, object);

  readonly secretMapsIn = (manifest: Manifest): SecretMap[] =>
    kindOf(this.engine, refOf(manifest)).schema.secretMaps?.(manifest) ?? [];

  async all<M extends Manifest, State>({ kind }: KindSchema<M>): Promise<RelatedObject<M, State>[]> {
    const all: RelatedObject<M, State>[] = [];
    for await (const record of this.#scan(kind, "")) all.push(this.#describe(record));
    return all;
  }

  async members<M extends Manifest, State>(
    { kind }: KindSchema<M>,
    prefix?: string,
  ): Promise<RelatedObject<M, State>[]> {
    const { engine, reader } = this;
    const members: RelatedObject<M, State>[] = [];
    // Each as it is read, since only the reading lets other work have a turn.
    const take = (record: LiveRecord): void => {
      if (includesRef(referencesOf(engine, record).owners, reader.ref)) members.push(this.#describe(record));
    };
    if (prefix !== undefined) for await (const record of this.#scan(kind, prefix)) take(record);
    const wasScanned = ({ name }: ObjectRef): boolean => prefix !== undefined && name.startsWith(prefix);
    for await (const adopted of engine.watchIndex.watchersOf(reader.ref, kind, wasScanned)) take(adopted);
    return members;
  }

  async users<M extends Manifest, State>({ kind }: KindSchema<M>): Promise<RelatedObject<M, State>[]> {
    const users: RelatedObject<M, State>[] = [];
    for await (const watcher of this.engine.watchIndex.watchersOf(this.reader.ref, kind)) {
      if (includesRef(watcher.live.watches, this.reader.ref)) users.push(this.#describe(watcher));
    }
    return users;
  }

  async unrecorded({ kind }: Pick<ObjectRef, "kind">): Promise<UnrecordedMachine[]> {
    const unlessRecorded = async ({
      unrecorded: { machine } = {},
    }: Leftover): Promise<UnrecordedMachine | typeof pMapSkip> =>
      machine && !(await this.engine.records.get({ ...this.reader.ref, kind, name: machine.name }))
        ? machine
        : pMapSkip;
    return pMap(this.engine.leftovers.scan(), unlessRecorded, { concurrency: readsAtOnce });
  }

  /** A page of records takes one call, where following links takes one for each. */
  async *#scan(kind: string, prefix: string): AsyncGenerator<LiveRecord> {
    for await (const record of this.engine.records.scan(
      subjectOf({ ...this.reader.ref, kind, name: prefix }),
    )) {
      if (isLive(record)) yield record;
    }
  }

  /** The relations that were used, as the record keeps them. */
  relations(): Pick<LiveObject, "watches" | "owners"> {
    return { watches: distinct(this.#watches), owners: distinct(this.#owners) };
  }

  unreadyClusters(): LiveObject["unreadyClusters"] {
    return this.#unreadyClusters.length > 0 ? distinct(this.#unreadyClusters) : undefined;
  }

  #describe<M extends Manifest, State = unknown>({
    ref,
    live,
    successor,
  }: LiveRecord): RelatedObject<M, State> {
    const kind = kindOf(this.engine, ref);
    const secrets = this.engine.secretStore.of(ref, live);
    const view = views.get(live) ?? { manifest: completed(kind, live.manifest, live.memory) };
    if (this.engine.isDryRun) views.set(live, view);
    return {
      ref,
      uid: live.uid,
      createdAt: live.created.at,
      generation: live.generation,
      state: live.memory as State | undefined,
      manifest: view.manifest as M,
      successor: successor?.manifest as M | undefined,
      marks: live.steered?.marks,
      declaredBy: live.declaredBy?.ref,
      get status() {
        return (view.status ??= statusOf(kind, live));
      },
      wasEverReady: live.firstReadyAt !== undefined || live.mayHaveBeenReady === true,
      resourceIds: live.resources.map(({ id }) => id),
      refreshes: live.refreshes,
      inheritedRefreshes: live.refreshes - (live.checkedRefreshes ?? 0),
      secrets,
      withSecrets: async () => withSecrets(kind.schema, live.manifest, await secrets.declared()) as M,
    };
  }
}
