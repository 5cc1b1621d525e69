// What a kind may use of the engine: the contract, and the rules that every kind and cloud share.

export type { BootLogSource, NoBootLog, RawBootLog } from "./boot-log.js";
export type {
  ChangeReasons,
  ConditionState,
  FastForward,
  FinalizerContext,
  Finalizing,
  FleetResult,
  ParentTask,
  Snapshot,
  SyncContext,
} from "./children.js";
export type { PowerCommand } from "./command.js";
export type { ApplyContext, DeclaredObject, Reviewed, ReviewDeclared } from "./declared.js";
export type { ObservedState } from "./drift.js";
export type { EditPolicy } from "./edits.js";
export type { ChildChanges, Creation, Instruction } from "./instructions.js";
export type { HistoryEvent, Inventory } from "./inventory.js";
export type {
  ConnectOptions,
  FindManifest,
  FleetKind,
  OwnerKind,
  PassiveKind,
  ResourceKind,
  StoredObject,
} from "./kind.js";
export type {
  ListedObject,
  ManagedMetadata,
  ObjectContext,
  ObjectLister,
  ObjectReader,
  RelatedObject,
  RelatedObjects,
} from "./objects.js";
export type { OneTimeCommand, OneTimeCommands } from "./one-time-command.js";
export type { Failure, Outcome, ProgressDeadline, Retry } from "./outcome.js";
export type { Drift, Fate, HistoryNote, Leftover, Operation, OwnedResource } from "./owned-resource.js";
export type { UnrecordedMachine } from "./owned-resource.js";
export type { Finding, FleetRecovery, Surveyor } from "./recovery.js";
export type { ReleasePolicy } from "./release.js";
export type { Resolution, ResolveContext, Wait } from "./resolution.js";
export type { RunResult, StoredRun } from "./runs.js";
export type { ObjectSecrets, SecretValues } from "./secrets.js";
export type { PeriodicTask, Service } from "./service.js";
export type { DryRunContext, OperationWait, PassProgress, Step, Write } from "./step.js";
export type { Addressee, WebhookReading, WebhookReceiver } from "./webhook.js";

export { Claims } from "../state/claims.js";
export { generationContent } from "../state/generation.js";
export { Installation } from "../state/installation.js";
export { Leftovers } from "../state/leftover-resources.js";
export { findResource } from "../state/record.js";
export { scrubOutput } from "../state/secrets/console-output.js";
export { RunSecrets } from "../state/secrets/run-secrets.js";
export { withSecrets } from "../state/secrets/secret-values.js";
export { scrub } from "../state/secrets/scrub.js";

export { conditionFalse, summarize, type ConditionVerdict } from "../status/summary.js";

export { CloudError } from "../resources/cloud-error.js";
export { outcomeOfError, type Treatment } from "../resources/error-table.js";
export { callTimeoutSeconds } from "../resources/live-step.js";
export { done, invalid, isUnfinished, skipped } from "../resources/outcomes.js";
export { ownershipVerdict, whomTagNames } from "../resources/ownership.js";
export { markOf, mayExistUnseen, waitForFreshRead } from "../resources/stale-reads.js";
export { tagChanges, type Tags } from "../resources/tags.js";

export { SearchFailed, type TaggedResource, type TaggedResourceFinder } from "../gc/orphans.js";
export type { KeptDiskReleaser } from "../gc/release-kept.js";

export { backoffSeconds, slowly, soon } from "../reconcile/backoff.js";
export { burstSeconds, deadlineToWaitFor, usualDeadline } from "../reconcile/stalls.js";
