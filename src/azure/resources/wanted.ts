import type { FieldChange } from "../../api/plan.js";
import type { Failure, OwnedResource, Step, Tags } from "../../engine/contract/index.js";
import { differences, fieldOf, overlay, satisfies, withoutDropped } from "./compare.js";
import type { ArmModel, ResourceType } from "./resource-type.js";

/** One resource that an object asks for. */
export interface Wanted<Model extends ArmModel = ArmModel, State = unknown> {
  type: ResourceType<Model>;
  id: string;
  /** What to create it with, or why it cannot be. Called only just before a real write, so this is where secrets are read. */
  body(step: Step<State>): Model | Failure | Promise<Model | Failure>;
  /** The properties that are restored whenever they differ. The rest count only at creation. */
  enforced?: Partial<Model>;
  /** What counts as applied before, though the record lacks it. It goes unless it is still enforced. */
  mayBeApplied?: Partial<Model>;
  /** The manifest's field behind each property of `enforced`, for a plan to name. */
  sources?: Partial<Record<string, string>>;
  /** Tags to keep in sync as part of this service. */
  enforcedTags?: Tags;
  /** Those that `enforced` cannot express. */
  differences?(actual: Model): FieldChange[];
  /** Whether an update would restart a VM. */
  restartsVm?(actual: Model): boolean;
  /** What to put back over a resource that differs or has failed, if `enforced` laid over it is not enough. With it, a failure is repaired by a PUT. */
  rewrite?(actual: Model): Model | Promise<Model>;
  /** Whether a property of `enforced` may stay as someone else has set it. `isEdited`: the manifest has just changed it. */
  tolerates?(property: string, actual: Model, isEdited: boolean): boolean;
  /** Why the resource, though ours, must not be brought into line. `lastApplied` is all of `enforced` that may have reached it. */
  conflict?(actual: Model, lastApplied: Partial<Model> | undefined): Failure | undefined;
  /** What a patch is to say, if `enforced` is not enough. */
  patch?: Partial<Model>;
  /** Why no write can be made for now. A plan lists the change all the same. */
  blockedBy?: Failure;
  /** For a fault that no update can repair. The resource is deleted and made again. */
  mustBeReplaced?(actual: Model): boolean;
  /** Stops the pass with this failure rather than create the resource. */
  ifAbsent?: Failure;
  /** To create it is to repair a loss, whatever has been edited since. */
  isLost?: boolean;
  /** Someone else's resource of this name will do. It is then only read. */
  mayBeBorrowed?: boolean;
  /** For what objects share: whether another's record shows it to be ours, where this one's and its tags do not. */
  isShared?(actual: Model): Promise<boolean>;
  /** It is not adopted, even by an object that adopts the rest. */
  isOnlyRead?: true;
  /** Whether it must be observed before it is updated, since a failure of that could pass for one of its create. */
  isObservedFirst?(actual: Model): boolean;
  /** Takes note of the resource once it is in order. */
  observe?(actual: Model, state: State, isOwned: boolean): void;
}

/** How a resource stands against what is wanted of it. */
export interface Comparison {
  /** Empty if it is as wanted. */
  fields: FieldChange[];
  /** What was read, less what Millwright once applied and no longer wants. */
  trimmed: ArmModel;
  /** The part of `enforced` to lay over that. */
  toApply: Partial<ArmModel>;
  /** The properties that the manifest has changed since they were last found as wanted. */
  edited: string[];
}

export function compare(
  wanted: Partial<Wanted>,
  actual: ArmModel,
  entry: OwnedResource | undefined,
): Comparison {
  const enforced = Object.entries(wanted.enforced ?? {});
  const isEdited = ([property, value]: [string, unknown]): boolean => {
    const last = fieldOf(entry?.properties, property);
    return (entry?.edited?.includes(property) ?? false) || !satisfies(last, value) || !satisfies(value, last);
  };
  const edited = enforced.filter(isEdited).map(([property]) => property);
  const toApply = Object.fromEntries(
    enforced.filter(([property]) => !wanted.tolerates?.(property, actual, edited.includes(property))),
  );

  const trimmed = withoutDropped(actual, overlay(entry?.properties, wanted.mayBeApplied), wanted.enforced);
  const fields = differences(actual, overlay(trimmed, toApply)).map(({ property, from, to }) => {
    const [top = ""] = property.split(/[.[]/);
    return { path: wanted.sources?.[top] ?? property, property, from, to };
  });
  return { fields: [...fields, ...(wanted.differences?.(actual) ?? [])], trimmed, toApply, edited };
}

/** Whether the resource has been as this generation wants it. Any write to it since is then a repair. */
export function wasSettled(entry: OwnedResource | undefined, generation: number): boolean {
  return entry?.generation === generation;
}
