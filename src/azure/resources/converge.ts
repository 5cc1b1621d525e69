import { isDeepStrictEqual } from "node:util";
import type { Failure, Outcome } from "../../engine/kind.js";
import type { Operation } from "../../engine/record.js";
import { ArmError } from "../arm/arm-error.js";
import { defaultPollSeconds, submit, type CallOptions, type SdkCall } from "../arm/operations.js";
import { differences, overlay, withoutDropped } from "./compare.js";
import { isOurs, markMade, notOwned } from "./ownership.js";
import { describe, placeOf, stateOf, type ArmModel, type ResourceType, type Tags } from "./resource-type.js";
import { keepTagsInStep } from "./tags.js";
import { addDone, follow, isOver, read, underWay, type Target } from "./target.js";

/** One resource that an object asks for. */
export interface Wanted<Model extends ArmModel = ArmModel, Memory = unknown> {
  type: ResourceType<Model>;
  id: string;
  /** What to create it with, or why it cannot be. Called only just before the write, so this is where secrets are read. */
  body(): Model | Promise<Model | Failure>;
  /** The properties that are put right whenever they differ. The rest count only at creation. */
  kept?: Partial<Model>;
  /** Tags to keep in step as part of this service. */
  keptTags?: Tags;
  /** Changes when something changes that cannot be read back. */
  writeOnlyDigest?: string;
  /** What to put back over a resource that differs or has failed, if `kept` laid over it is not enough. */
  rewrite?(actual: Model): Promise<Model>;
  /** Stops the pass with this failure rather than create the resource. */
  ifAbsent?: Failure;
  /** Someone else's resource of this name will do. It is then only read. */
  mayBeBorrowed?: boolean;
  /** Takes note of the resource once it is in order. */
  observe?(actual: Model, memory: Memory, isOwned: boolean): void;
}

const done: Outcome = { state: "done" };

/** Takes one resource a step nearer to what is wanted: poll, read, compare, and write at most once. */
export async function converge(target: Target, wanted: Wanted): Promise<Outcome> {
  const { ledger, type, id, owner } = target;
  const { operation, settledIn } = ledger.find(id) ?? {};
  if (settledIn === ledger.pass) return done;
  if (operation) {
    const progress = await follow(target, operation);
    if (progress.state === "running") return underWay(target, operation.action, progress.seconds);
    // The failure of an earlier pass's write says nothing of what this pass wants.
    if (progress.state === "failed" && operation.pass === ledger.pass) throw progress.error;
  }

  const actual = await read(target);
  const entry = ledger.find(id);
  if (!actual && wanted.ifAbsent) {
    // The entry stays, so that a delete looks once more.
    if (entry) await ledger.update((entries) => (entries.resource(id).made = false));
    return wanted.ifAbsent;
  }
  if (!actual) return create(target, wanted);
  if (!isOurs(type, actual, owner, entry)) {
    await ledger.update((entries) => {
      entries.forget(id);
      if (wanted.mayBeBorrowed) wanted.observe?.(actual, entries.memory, false);
    });
    return wanted.mayBeBorrowed ? done : notOwned(type, id);
  }

  const state = stateOf(type, actual);
  const hasFailed = state === "Failed" || state === "Canceled";
  if (!hasFailed && state !== "Succeeded") {
    await ledger.update((entries) => markMade(entries, id));
    return {
      state: "waiting",
      reason: `Azure reports ${describe(type, id)} as ${state}`,
      seconds: defaultPollSeconds,
    };
  }

  // Once in a pass: a property that Azure takes and reports otherwise must not start an endless run of writes.
  if (entry?.writtenIn !== ledger.pass) {
    const trimmed = withoutDropped(actual, entry?.properties, wanted.kept);
    const differs =
      differences(wanted.kept, actual).length > 0 ||
      !isDeepStrictEqual(trimmed, actual) ||
      entry?.writeOnlyDigest !== wanted.writeOnlyDigest;
    if (hasFailed || differs) return update(target, wanted, trimmed, hasFailed);
  } else if (hasFailed) {
    await ledger.update((entries) => delete entries.resource(id).writtenIn);
    throw ArmError.failed({ code: "ProvisioningFailed", message: `Azure reports it as ${state}.` });
  }

  const tagging = wanted.keptTags ? await keepTagsInStep(target, actual, wanted.keptTags) : done;
  if (tagging.state !== "done") return tagging;
  await ledger.update((entries) => {
    const settled = {
      settledIn: ledger.pass,
      fingerprint: type.fingerprint?.(actual),
      properties: wanted.kept,
    };
    Object.assign(markMade(entries, id), settled);
    wanted.observe?.(actual, entries.memory, true);
  });
  return done;
}

async function create(target: Target, wanted: Wanted): Promise<Outcome> {
  const { arm, ledger, type, id } = target;
  // It was written a moment ago and a read does not show it yet. The next attempt may write it again, which is harmless.
  if (ledger.find(id)?.writtenIn === ledger.pass) {
    await ledger.update((entries) => delete entries.resource(id).writtenIn);
    return underWay(target, "create", defaultPollSeconds);
  }
  const body = await wanted.body();
  if ("problem" in body) return body;
  return write(target, wanted, { action: "create", tags: body.tags }, (options) =>
    type.put(arm, placeOf(id), body, options),
  );
}

async function update(
  target: Target,
  wanted: Wanted,
  actual: ArmModel,
  hasFailed: boolean,
): Promise<Outcome> {
  const { arm, type, id } = target;
  const { kept = {} } = wanted;
  const request = { action: "update", etag: actual.etag } as const;
  const patch = hasFailed ? undefined : type.patch?.bind(type);
  if (patch) return write(target, wanted, request, (options) => patch(arm, placeOf(id), kept, options));

  const body = (await wanted.rewrite?.(actual)) ?? overlay(actual, kept);
  return write(target, wanted, request, (options) => type.put(arm, placeOf(id), body, options));
}

async function write(
  target: Target,
  wanted: Wanted,
  { action, etag, tags }: { action: Operation["action"]; etag?: string; tags?: Tags },
  send: (options: CallOptions) => SdkCall,
): Promise<Outcome> {
  const { ledger, id } = target;
  const running = await ledger.write({
    intent(entries) {
      const entry = entries.resource(id);
      if (action === "create") Object.assign(entry, { made: false, fingerprint: undefined, tags });
    },
    call: () => submit(action, send, etag === undefined ? {} : { "if-match": etag }),
    result(entries, running) {
      const entry = markMade(entries, id);
      entry.writtenIn = ledger.pass;
      entry.writeOnlyDigest = wanted.writeOnlyDigest;
      if (action === "create") entry.properties = wanted.kept;
      entry.operation = running && { ...running.operation, pass: ledger.pass };
      if (!running) addDone(entries, target, action);
    },
    isOver,
  });
  return running ? underWay(target, action, running.seconds) : converge(target, wanted);
}
