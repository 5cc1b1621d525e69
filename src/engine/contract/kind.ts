import type { ObjectRef, KindStatus, Phase } from "../../api/objects.js";
import type { KindSchema, Manifest, FieldIssue } from "../../manifests/schema.js";
import type { BootLogSource } from "./boot-log.js";
import type {
  ChangeReasons,
  FastForward,
  FleetResult,
  Finalizer,
  ParentTask,
  Snapshot,
  SyncContext,
} from "./children.js";
import type { ApplyContext } from "./declared.js";
import type { DriftDetection } from "./drift.js";
import type { EditPolicy } from "./edits.js";
import type { ObjectContext, ObjectReader, RelatedObjects } from "./objects.js";
import type { OneTimeCommand, OneTimeCommands } from "./one-time-command.js";
import type { Failure } from "./outcome.js";
import type { OwnedResource, UnrecordedMachine } from "./owned-resource.js";
import type { Finding, FleetRecovery } from "./recovery.js";
import type { ReleasePolicy } from "./release.js";
import type { ResolveContext, Resolves } from "./resolution.js";
import type { PeriodicTask, Service } from "./service.js";
import type { DryRunContext } from "./step.js";
import type { WebhookReceiver } from "./webhook.js";

/** A kind is a schema, and what to do with each object that has it. The engine does the rest. */
export type Kind = ResourceKind | ParentKind | PassiveKind;

/** An object as its record has it. */
export type StoredObject<M extends Manifest, State> = Pick<
  ObjectContext<M, State>,
  "manifest" | "state" | "resources"
> & { commands?: OneTimeCommands };

/** What any kind may say of its objects. `State` is what the kind has chosen and learnt of one, and is stored with it. */
interface KindBase<M extends Manifest, State> {
  readonly schema: KindSchema<M>;
  /** Whether it may delete itself: by its annotations on lifetime, or as a service asks. */
  readonly expires?: true;
  /** The other objects that the manifest names. An owner's delete deletes what it owns first. */
  references?(manifest: M): { owners?: ObjectRef[]; owned?: ObjectRef[] };
  /** Errors that refuse an apply, and take other objects into account. */
  errors?(manifest: M, context: ApplyContext): Promise<FieldIssue[]>;
  /** Warnings for an apply that take other objects into account. */
  warnings?(manifest: M, find: FindManifest): Promise<FieldIssue[]>;
  /** Fills in what the manifest left to Millwright. Users see this form, and edits are compared in it. */
  complete?(manifest: M, state: State): M;
  /** The status fields of its own. */
  status?(object: StoredObject<M, State>, phase: Phase): KindStatus;
  /** The objects whose periodic tasks should run whenever this one changes or goes. */
  nudges?(object: Pick<ObjectContext<M, State>, "ref" | "manifest" | "state">): ObjectRef[];
}

/** Makes things outside, through an ordered list of services: AzureMachine, AzureCluster, AWSCluster. */
export interface ResourceKind<M extends Manifest = Manifest, State = unknown, Scope = unknown>
  extends KindBase<M, State>, Resolves<M, State> {
  readonly sort: "resource";
  /** A cluster's delete takes a machine only if a fleet keeps that, or the delete cascades. */
  readonly role: "cluster" | "machine";
  /** Run in this order, and in reverse for a delete. */
  readonly services: readonly Service<Scope, State, M>[];
  /** Those that are due are run in this order, before the check for drift. */
  readonly tasks?: readonly PeriodicTask<Scope, State, M>[];
  readonly drift: DriftDetection<M, State, Scope>;
  readonly deletion?: DeletionPolicy<M, State>;
  readonly bootLog?: BootLogSource<Scope>;
  readonly release: ReleasePolicy<M, State, Scope>;
  /**
   * Signs in, and gathers what a service works from. Runs before each, so a failure here has touched nothing.
   * It must not need another object, which may be gone.
   */
  connect(object: ObjectContext<M, State>, purpose: ConnectOptions): Promise<{ scope: Scope } | Failure>;
  /** What is known to keep a user's command from running in it. A task with the trigger `run` does the running. */
  whyCannotRun?(object: ObjectContext<M, State>, command: string[]): string | undefined;
  /** Why the object cannot be restarted or rebuilt, if its record shows that. */
  refusalOf?(command: OneTimeCommand, object: StoredObject<M, State>): string | undefined;
  /** What messages call the resource with this ID. By default, the ID. */
  describe?(id: string): string;
  readonly edits?: EditPolicy<M, State>;
}

export interface ConnectOptions {
  action: "reconcile" | "delete";
  dryRun?: DryRunContext;
  /** For the objects that say whom to sign in as. A step connects several times, and this reads each of them once. */
  objects?: ObjectReader;
  /** How far the pass under way has come, and how long its step has waited, for a cloud at which objects take turns. */
  pass?: { hasWritten: boolean; waitedSeconds: number };
}

/** What the engine must know to delete an object's resources, and to say beforehand what that would take. */
interface DeletionPolicy<M extends Manifest, State> {
  /** Those of its resources that its delete leaves in the cloud. */
  retains?(manifest: M, state: State, resources: readonly OwnedResource[]): OwnedResource[];
  /** The IDs of the data disks that it declares. A user is warned before these go. */
  dataDisks?(manifest: M, state: State): string[];
  /** The IDs of the resources that it makes only if it is the first to need them, and deletes only if it is the last. */
  shares?(state: State): string[];
  /** The keys of what `resolve` may have claimed, which no service gives up. */
  claims?(manifest: M, state: State): string[];
}

/** Keeps other objects, and calls no cloud. To pause or delete it is to pause or delete them. It comes by them in one of two ways. */
type ParentKind = OwnerKind | FleetKind;

/** A parent whose manifest names its children: Cluster, Machine. */
export interface OwnerKind<M extends Manifest = Manifest, State = unknown>
  extends KindBase<M, State>, Resolves<M, State> {
  readonly sort: "parent";
  readonly role: "cluster" | "machine";
  readonly task?: ParentTask<M, State>;
  readonly finalizer?: Finalizer<M, State>;
  /** What the objects that it declares follow from. An apply that changes one is judged for this object too, and starts its pass. */
  sources?(state: State): ObjectRef[];
  /** Whether the manifest pauses this object and all that it owns. */
  pauses?(manifest: M): boolean;
  /** What its owners and watchers must hear of, beside a change in its phase. */
  watched?(state: State): unknown;
}

/** A parent that makes its children: MachineSet, MachineDeployment, KubeadmControlPlane, RunnerPool. */
export interface FleetKind<M extends Manifest = Manifest, State = unknown> extends KindBase<M, State> {
  readonly sort: "parent";
  readonly role: "fleet";
  /** Reads its children, and says how they stand and what to do to them. Runs whenever the loop wakes, in a delete too. */
  sync(
    object: ObjectContext<M, State | undefined>,
    related: RelatedObjects,
    context: SyncContext,
  ): Promise<FleetResult<State>>;
  readonly task?: ParentTask<M, State>;
  readonly webhook?: WebhookReceiver<M>;
  /**
   * After a restore, for an outermost fleet. `gone` has its machines that were deleted since the backup, by name, and
   * with `isUnmade` those of which the cloud has nothing, and which may have been.
   */
  recover(
    object: ObjectContext<M, State | undefined>,
    related: RelatedObjects,
    context: ResolveContext,
    gone: ReadonlyMap<string, Finding>,
  ): Promise<FleetRecovery>;
  /** Likewise: those of the machines on no record that may be its own, and that it would make again beside them. */
  wouldDouble?(
    object: ObjectContext<M, State | undefined>,
    related: RelatedObjects,
    unrecorded: readonly UnrecordedMachine[],
  ): Promise<UnrecordedMachine[]>;
  /** Likewise: whether the machines on no record show that a member which had made nothing has come and gone since. */
  isSuperseded?(state: State | undefined, member: string, unrecorded: readonly UnrecordedMachine[]): boolean;
  /** Its members are Machines, and a refresh checks their infrastructure objects. */
  readonly checksMachines?: true;
  /** Only it knows whether a member is at work, so no other's delete takes one. */
  readonly deletesMembersAlone?: true;
  /** Whether the manifest gives its machines `millwright/protect`. */
  protectsMembers(manifest: M): boolean;
  /** What its owners must hear of, beside a change in its phase. */
  watched(state: State): unknown;
  /** For a plan: a manifest that comes to the same end in fewer steps. */
  fastForward?(manifest: M, options: FastForward): M;
  /** For a plan: the fields on account of which its machines come and go. */
  explain(before: Snapshot<M>, after: Snapshot<M>): Promise<ChangeReasons>;
}

/** Changes nothing, and is read by others: Secret, the templates, the identities, MachineHealthCheck. Without `resolve` it is ready at once. */
export interface PassiveKind<M extends Manifest = Manifest, State = unknown>
  extends KindBase<M, State>, Partial<Resolves<M, State>> {
  readonly sort: "passive";
  readonly task?: ParentTask<M, State>;
  /** What those whom it nudges must hear of. */
  watched?(state: State): unknown;
}

/** Finds a manifest in the same namespace: among those being applied, or else among those stored. */
export type FindManifest = <M extends Manifest>(
  schema: KindSchema<M>,
  name: string,
) => Promise<M | undefined>;
