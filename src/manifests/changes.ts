import type { FieldPath, Manifest, Remark } from "./schema.js";
import { isAbsent, isMap, valueAt } from "./values.js";
import { isControlPlane, labels } from "./well-known.js";

export const fixedMessage = "cannot be changed; delete the object and apply it again";

/** Compares two versions of a manifest, field by field. Each remark is at the deepest path that differs. */
export class Edit {
  constructor(
    private readonly before: unknown,
    private readonly after: unknown,
  ) {}

  changed(path: FieldPath, message: string): Remark[] {
    const paths = differences(valueAt(this.before, path), valueAt(this.after, path), path);
    return paths.map((changedPath) => ({ path: changedPath, message }));
  }

  /** Refuses any change, even setting a field that was empty. */
  fixed(path: FieldPath): Remark[] {
    return this.changed(path, fixedMessage);
  }

  fixedOnceSet(path: FieldPath): Remark[] {
    return isAbsent(valueAt(this.before, path)) ? [] : this.changed(path, "cannot be changed once it is set");
  }

  /** For a field that may be edited, but is read only when a machine's VM is made. */
  createOnly(path: FieldPath): Remark[] {
    return this.changed(path, "does not affect a VM that already exists");
  }
}

/** A machine's role decides its subnet and load balancers, so it is fixed. */
export function roleChange(before: Manifest, after: Manifest): Remark[] {
  if (isControlPlane(before) === isControlPlane(after)) return [];
  const message = "cannot be added or removed; delete the object and apply it again";
  return [{ path: ["metadata", "labels", labels.controlPlane], message }];
}

function differences(before: unknown, after: unknown, path: FieldPath): FieldPath[] {
  if (before === after || (isAbsent(before) && isAbsent(after))) return [];
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return before.flatMap((item, index) => differences(item, after[index], [...path, index]));
  }
  if (isMap(before) && isMap(after)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys].flatMap((key) => differences(before[key], after[key], [...path, key]));
  }
  return [path];
}
