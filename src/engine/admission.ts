import { isDeepStrictEqual } from "node:util";
import {
  optionPrefix,
  type KindSchema,
  type Manifest,
  type Remark,
  type Review,
} from "../manifests/index.js";
import { hiddenValue, refOf } from "../protocol/objects.js";
import { kindOf, type Engine } from "./engine.js";
import type { Declaration, ObjectRecord } from "./record.js";
import { isBefore, type Stamp } from "./stamp.js";
import type { SecretValues } from "./vault.js";
import { completed } from "./view.js";

/** What applying a manifest would do to its record. */
export interface Admission extends Review {
  effect:
    | "overtaken" // a newer apply or delete is in effect already
    | "create"
    | "createAndDelete" // its delete overtook it, and has still to reach what it owns
    | "succeed" // create, once the delete under way has ended
    | "edit"
    | "relabel" // an edit that leaves the generation as it is
    | "none";
  /** With its secret values hidden. */
  manifest: Manifest;
  secrets: SecretValues;
  secretsChanged: boolean;
}

/** Judges a manifest against what is stored under its name. Writes nothing. */
export async function admit(
  engine: Engine,
  record: ObjectRecord | undefined,
  applied: Manifest,
  stamp: Stamp,
): Promise<Admission> {
  const kind = kindOf(engine, refOf(applied));
  const { live, successor, stamps } = record ?? {};
  const stored: Declaration | undefined = successor ?? live;
  const storedSecrets = await engine.vault.declared(stored?.secretsKey);
  const { manifest, secrets, errors } = separateSecrets(kind.schema, applied, storedSecrets);
  const secretsChanged = !isDeepStrictEqual(secrets, storedSecrets);
  const admission = { manifest, secrets, secretsChanged, errors, warnings: [] };

  if (isBefore(stamp, stamps?.apply)) return { ...admission, effect: "overtaken", errors: [] };
  if (isBefore(stamp, stamps?.delete)) {
    const isFirstSight = !live && (!stamps?.apply || isBefore(stamps.apply, stamp));
    return { ...admission, effect: isFirstSight ? "createAndDelete" : "overtaken", errors: [] };
  }
  if (!live) return { ...admission, effect: "create" };
  if (live.deletion) return { ...admission, effect: "succeed" };

  const before = asJson(completed(kind, live.manifest, live.memory));
  const after = asJson(completed(kind, manifest, live.memory));
  if (!secretsChanged && isDeepStrictEqual(before, after)) return { ...admission, effect: "none" };

  const review = kind.schema.reviewChange?.(before, after) ?? { errors: [], warnings: [] };
  const isEdit = secretsChanged || !isDeepStrictEqual(substanceOf(before), substanceOf(after));
  return {
    ...admission,
    effect: isEdit ? "edit" : "relabel",
    errors: [...errors, ...review.errors],
    warnings: review.warnings,
  };
}

/** Takes the secret values out of a copy of the manifest. A value that is hidden already keeps the stored one. */
function separateSecrets(
  schema: KindSchema,
  applied: Manifest,
  stored: SecretValues,
): { manifest: Manifest; secrets: SecretValues; errors: Remark[] } {
  const manifest = asJson(applied);
  const secrets: SecretValues = {};
  const errors: Remark[] = [];
  for (const { id, path, values } of schema.secretMaps?.(manifest) ?? []) {
    const found = new Map<string, string>();
    for (const [key, given] of Object.entries(values)) {
      const value: unknown = given === hiddenValue ? stored[id]?.[key] : given;
      if (typeof value === "string") found.set(key, value);
      else
        errors.push({ path: [...path, key], message: `is "${hiddenValue}", but no value is stored to keep` });
      values[key] = hiddenValue;
    }
    if (found.size > 0) secrets[id] = Object.fromEntries(found);
  }
  return { manifest, secrets, errors };
}

/** The part of a manifest whose change raises the generation. */
function substanceOf({ metadata, ...rest }: Manifest): unknown {
  const options = Object.entries(metadata.annotations ?? {}).filter(([name]) =>
    name.startsWith(optionPrefix),
  );
  return { ...rest, options: Object.fromEntries(options) };
}

/** As it would come back from the store, so that an undefined field equals an absent one. */
function asJson(manifest: Manifest): Manifest {
  return JSON.parse(JSON.stringify(manifest)) as Manifest;
}
