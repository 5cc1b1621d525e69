import type { ObjectRef, Problem } from "../../api/objects.js";
import type { ResourceChange } from "../../api/plan.js";
import type { Inventory, RepairBackoff } from "./inventory.js";
import type { Fate, OwnedResource } from "./owned-resource.js";
import type { StoredRun } from "./runs.js";

/**
 * A service's hold on its object, for the length of one call. A live step writes to the record and the cloud. A dry
 * one works on a copy of the record, and notes each write in place of making it. A live step throws once it has been
 * paused or overtaken, even by another run of itself: let that pass.
 */
export interface Step<State> {
  readonly ref: ObjectRef;
  /** The ID of the pass, or of the round of periodic tasks. */
  readonly pass: number;
  readonly generation: number;
  /** These three are as last read or written. `own` are the resources of this service. */
  readonly state: State;
  readonly resources: readonly OwnedResource[];
  readonly own: OwnedResource[];
  readonly runs: readonly StoredRun[];
  /** For a periodic task: how the object's latest pass stands. */
  readonly progress: PassProgress;
  /** For a fleet's task: what the webhooks since its last round were about. */
  readonly hints: readonly string[];
  readonly repairBackoff: Pick<RepairBackoff, "isDue" | "isNews">;
  readonly claims: SharedClaims;
  /** Only in a plan or a check for drift. */
  readonly dryRun?: DryRunContext;
  find(id: string): OwnedResource | undefined;

  /** Records what was learnt. That holds even if the step has since been paused or overtaken. */
  update(change: (inventory: Inventory<State>) => void): Promise<void>;
  /** Records a decision, which a step that has been paused or overtaken must not make. */
  updateIfCurrent(change: (inventory: Inventory<State>) => void): Promise<void>;
  /** A service's only way to write to a cloud. A dry step answers undefined, as a cloud that has finished at once. */
  write<Reply>(write: Write<State, Reply>): Promise<Reply | undefined>;

  /** Whether a read with this mark may be from before the resource's last write. */
  mayPredateWrite(id: string, mark: string): boolean;
  /** Whether it was made, or deleted, so lately that a read may not show that yet. */
  isNew(id: string): boolean;
  wasJustDeleted(id: string): boolean;
  /** True from the first time that it is asked of a resource, until reads must have caught up with that moment. */
  isInDoubt(id: string): Promise<boolean>;

  /** To be called before a resource that stays in the cloud is taken off the record, and once one is back on it. */
  addLeftover(id: string, fate: Fate): Promise<void>;
  removeLeftover(id: string): Promise<void>;

  /** Has other objects look now at operations that they wait for. */
  endWaits(waits: readonly OperationWait[]): Promise<void>;
}

/** An object that waits for the operation on one of its resources. */
export interface OperationWait {
  ref: ObjectRef;
  resource: string;
}

/** A cloud write in parts. All but the call may be run more than once. */
export interface Write<State, Reply> {
  /** What a plan shows for it. Absent for one that only clears the way for another. */
  change?: ResourceChange;
  /** What a read would show afterwards, for the rest of a dry run to go by. */
  expected?: unknown;
  /** Stored before the call, so that a crash cannot leave a resource off the record. */
  intent?(inventory: Inventory<State>): void;
  call(): Promise<Reply>;
  result?(inventory: Inventory<State>, reply: Reply | undefined): void;
  /** Takes back the intent, when the cloud has said that it did nothing. */
  refused?(inventory: Inventory<State>): void;
}

/** What a dry run adds to a step. It leaves the object's state as reads have shown it, and waits for nothing that passes. */
export interface DryRunContext {
  /** It may go by listings alone, since whatever it finds is read again before anything is done. */
  readonly listsOnly: boolean;
  /** One value for all the objects of a plan or a check, so that they sign in and read once between them. */
  share<Value>(key: string, create: () => Value): Value;
  /** The same for a listing. A timed check may be given another cluster's recent one, so the key must say who reads. */
  listing<Value>(key: string, list: () => Promise<Value>): Promise<Value>;
  /** Is told of every resource that is read. A check makes no other diff of an object until one of them changes. */
  noteRead(id: string, model: unknown): void;
  /** Those reads do not tell all: more was read, or part of a resource could not be. */
  noteIncomplete(): void;
  /** Adds a change that has no write of its own. */
  note(change: ResourceChange): void;
  changeTo(id: string): ResourceChange | undefined;
  /** For a resource that the run has written or deleted: what a read would show by now. */
  expected(id: string): { model: unknown } | undefined;
}

export interface PassProgress {
  /** Undefined before the first pass. */
  id: number | undefined;
  hasEnded: boolean;
  problem: Problem | undefined;
  /** Failed attempts at its current step. */
  failures: number;
  wasEverReady: boolean;
  hasReconciled(service: string): boolean;
}

/** Lets objects agree on something that they share, or that only one may have. */
export interface SharedClaims {
  /** Answers whether the object holds the key, alone. */
  takeAlone(key: string, uid: string): Promise<boolean>;
  /** Answers whether the object is now among the holders. If not, it should ask again shortly. */
  share(key: string, uid: string): Promise<boolean>;
  /** Gives up a share. The last holder is answered true, and must remove what was claimed and then `release`. */
  leave(key: string, uid: string): Promise<boolean>;
  /** Takes the object out of every claim under the prefix. */
  release(prefix: string, uid: string): Promise<void>;
}
