import { keepsDataDisks, type Manifest } from "../../manifests/index.js";
import type { CommandMetadata, Stamp } from "../contract/command.js";
import type { Engine } from "../state/engine.js";
import { kindOf, resourceKindOf } from "../state/kinds.js";
import { pauseIn } from "../state/pause.js";
import { isLive, type Declaration, type LiveRecord, type ObjectRecord } from "../state/record.js";
import { actFor, addHistory, createLive } from "../state/records.js";
import { isAfter, isBefore, overtakingMs } from "../state/command-order.js";
import type { Admission } from "./admission.js";
import { changesBetween, pathsOf } from "./changed-fields.js";
import { keepDisksAsWhenSent, noteKeptDisks } from "./kept-disks.js";
import { notePowerAnnotation } from "./power.js";
import { noteProtection, protects } from "./protection.js";
import { replicasIn, setReplicas } from "./scale.js";

/** Changes the record as an apply that was admitted asks. Answers with the key of the secrets that it has replaced, if any. */
export async function writeApply(
  engine: Engine,
  record: ObjectRecord,
  applied: Manifest,
  { effect, manifest, secrets, secretsChanged }: Admission,
  command: CommandMetadata,
): Promise<string | undefined> {
  const { ref, live, stamps } = record;
  const { stamp, actor } = command;
  const now = engine.clock.now();
  const replicas = kindOf(engine, ref).schema.isScalable ? replicasIn(applied) : undefined;
  if (effect === "overtaken") {
    // The newer apply may have given no count.
    if (replicas !== undefined) setReplicas(record, replicas, command, now);
    if (isLive(record)) noteOvertaken(engine, record, applied, stamp);
    return undefined;
  }

  if (!isBefore(stamp, stamps.apply)) {
    stamps.apply = stamp;
    record.pausedByManifest = pauseIn(engine, manifest);
  }
  // These two are kept for the object's next life.
  if (effect !== "precedeDelete" && effect !== "liftHold") {
    if (replicas !== undefined && !isBefore(stamp, record.replicas?.stamp))
      record.replicas = { count: replicas, stamp };
    notePowerAnnotation(record, manifest, stamp);
  }
  if (effect === "none") return undefined;

  // A boot log goes on holding what the guest has printed of them.
  if (
    secretsChanged &&
    effect !== "succeed" &&
    live?.resources.length &&
    resourceKindOf(engine, ref)?.bootLog
  )
    await engine.secretStore.keepFormer(ref, live, secrets);
  // A successor has secrets of its own, since the live object's go when its delete ends.
  const oldKey = (effect === "succeed" ? record.successor : live)?.secretsKey;
  const secretsKey =
    oldKey !== undefined && !secretsChanged ? oldKey : await engine.secretStore.declare(ref, secrets);
  const changes =
    live && effect !== "succeed"
      ? changesBetween(
          kindOf(engine, ref),
          {
            manifest: live.manifest,
            state: live.memory,
            secrets: secretsChanged ? await engine.secretStore.declared(oldKey) : secrets,
          },
          { manifest, state: live.memory, secrets },
        )
      : [];
  const message = declare(engine, record, { manifest, secretsKey }, effect, command, now);
  addHistory(record, now, { action: "Applied", actor, message, ...pathsOf(changes) });
  return secretsKey === oldKey ? undefined : oldKey;
}

/** In order, what it says of a delete would have held until the newer apply. */
function noteOvertaken(engine: Engine, record: LiveRecord, applied: Manifest, stamp: Stamp): void {
  const { live, stamps } = record;
  const { deletion } = live;
  if (deletion && !isBefore(stamp, deletion.stamp)) return;
  const until = deletion ? deletion.lastApply : stamps.apply;
  if (!until) return;
  if (protects(engine, record, applied) && isAfter(until, live.protectedUntil)) live.protectedUntil = until;
  if (keepsDataDisks(applied) && isAfter(until, live.keptUntil)) live.keptUntil = until;
  keepDisksAsWhenSent(live);
  if (deletion) live.dueAt = engine.clock.now();
}

/** Answers with words for the history. */
function declare(
  engine: Engine,
  record: ObjectRecord,
  declaration: Declaration,
  effect: Admission["effect"],
  { stamp, origin, actor }: CommandMetadata,
  now: number,
): string {
  const { stamps } = record;
  if (!isLive(record)) {
    const created = createLive(record, { ...declaration, actor }, stamp, now);
    if (effect !== "createAndDelete") return `Created ${origin}`;
    created.deletion = {
      at: now,
      stamp: stamps.delete,
      lastApply: stamp,
      notBefore: now + overtakingMs,
      writes: 0,
    };
    return `Created ${origin}, which a later delete has overtaken`;
  }
  if (effect === "succeed") {
    record.successor = { ...declaration, actor, stamp };
    // It may have lifted a pause.
    record.live.dueAt = now;
    return `Applied ${origin}, to start afresh when the delete ends`;
  }

  const { live } = record;
  const { deletion } = live;
  noteKeptDisks(live, declaration.manifest, stamp);
  const edits = live.memory === undefined ? undefined : resourceKindOf(engine, record.ref)?.edits;
  if (edits && effect !== "relabel")
    live.memory = edits.note(declaration.manifest, live.manifest, live.memory, live.resources);
  // Whoever lifts what holds a delete back wants that very delete to go on.
  if (deletion && effect === "liftHold") deletion.liftedBy = stamp;
  else noteProtection(engine, record, declaration.manifest, stamp);
  if (deletion && effect === "precedeDelete") deletion.lastApply = stamp;
  // A service that asked for the delete did so under the old manifest, and will ask again if it still should.
  if (effect !== "relabel") Object.assign(live, { generation: live.generation + 1, expiry: undefined });
  Object.assign(live, declaration, { dueAt: now });
  actFor(record, actor);
  if (!deletion) return `Edited ${origin}`;
  return `Edited ${origin}, ${effect === "liftHold" ? "to let the delete go on" : "which was sent before the delete"}`;
}
