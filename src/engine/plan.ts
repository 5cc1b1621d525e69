import { isDeepStrictEqual } from "node:util";
import { subjectOf } from "../protocol/objects.js";
import { kindOf, type Engine } from "./engine.js";
import { ownedBy, ownersOf, pauseCause, RelativesReader } from "./family.js";
import type { Preparation } from "./kind.js";
import { isLive, type LiveRecord } from "./links.js";
import { Objects } from "./objects.js";
import type { LoopKey, Turn } from "./orchestrator.js";
import { deliverOutbox, recordNews, recordTransition, wakeLater } from "./outbox.js";
import { currentPass, dropUnfinishedReports, failPass, finishPass } from "./pass.js";
import type { LiveObject, ObjectRecord, Pass } from "./record.js";
import { addHistory, beginLife } from "./records.js";
import { subjectFor } from "./run-step.js";
import type { Stamp } from "./stamp.js";
import { remainingPauseHooks, remainingSteps } from "./steps.js";

/** An object at rest costs nothing: it sleeps until it is signalled, or for a day. */
const restMs = 24 * 60 * 60 * 1000;

/** One that waits for another is signalled too. This only bounds the harm of a signal that was lost. */
const waitForOthersMs = 10 * 60 * 1000;

/** Decides the loop's next turn from the record, and writes what follows from that: ready, paused, deleted. */
export async function planTurn(engine: Engine, key: LoopKey): Promise<Turn> {
  for (;;) {
    const { record, turn, before } = await engine.records.update(key.ref, async (record) => {
      const before = record.live;
      const turn: Turn | undefined = isLive(record, key.uid)
        ? await decide(engine, record)
        : { state: "deleted" };
      return { record, turn, before };
    });
    if (!turn) continue;

    if (turn.state === "deleted") {
      await engine.vault.discardKept(key.ref, key.uid);
      if (before?.uid === key.uid) await engine.vault.discard(before.secretsKey);
    }
    try {
      await deliverOutbox(engine, record);
    } catch (error) {
      // The work goes on while the broker is down. The next turn or the sweep delivers what is left.
      engine.log.warn(`The news of ${subjectOf(key.ref)} will be sent later: ${String(error)}`);
    }
    return turn;
  }
}

/** Undefined means: write the record, then decide again. */
async function decide(engine: Engine, record: LiveRecord): Promise<Turn | undefined> {
  const { live } = record;
  const now = engine.clock.now();
  live.leases = Object.fromEntries(Object.entries(live.leases).filter(([, until]) => until > now));

  let turn: Turn;
  if (live.deletion) {
    turn = (await pausedTurn(engine, record)) ?? (await deletingTurn(engine, record, live.deletion.stamp));
  } else {
    const preparation = await prepare(engine, record);
    if (!preparation) return undefined;
    turn = (await pausedTurn(engine, record)) ?? applyingTurn(engine, record, preparation);
  }

  if (turn.state !== "deleted") {
    live.dueAt = turn.state === "working" ? now : turn.until;
    recordNews(engine, record);
  }
  return turn;
}

/**
 * Answers undefined if the kind read an object that this one was not yet known to watch or belong to.
 * That object could change, or be deleted, without telling this one, so what was read cannot be used.
 */
async function prepare(engine: Engine, record: LiveRecord): Promise<Preparation<unknown> | undefined> {
  const { ref, live } = record;
  const reader = new RelativesReader(engine, record);
  const preparation = await kindOf(engine, ref).prepare(subjectFor(engine, record), reader);

  const relations = reader.relations();
  if (!isDeepStrictEqual(relations, { watches: live.watches, owners: live.owners })) {
    await engine.links.add(ref, live.uid, relations.watches);
    Object.assign(live, relations);
    return undefined;
  }
  if (preparation.memory !== undefined) live.memory = preparation.memory;
  return preparation;
}

/** The turn of a paused object, or undefined if it is free to go on. */
async function pausedTurn(engine: Engine, record: LiveRecord): Promise<Turn | undefined> {
  const { ref, live } = record;
  const cause = await pauseCause(engine, record);
  if (cause === undefined) {
    const hadStopped = live.pause?.stopped;
    delete live.pause;
    if (hadStopped) recordTransition(engine, record, "resumed", "Going on from the last checkpoint");
    return undefined;
  }

  const pause = (live.pause = { hooked: [], stopped: false, ...live.pause, cause });
  if (!pause.stopped) {
    const steps = remainingPauseHooks(kindOf(engine, ref), live, pause);
    const turn =
      leaseTurn(live) ?? (steps.length > 0 ? { state: "working", pass: live.passCount, steps } : undefined);
    if (turn) return turn;
    pause.stopped = true;
    recordTransition(engine, record, "paused", `Paused ${cause}`);
  }
  return { state: "paused", until: engine.clock.now() + restMs, reason: `Paused ${cause}` };
}

function applyingTurn(engine: Engine, record: LiveRecord, preparation: Preparation<unknown>): Turn {
  const { live } = record;
  const now = engine.clock.now();

  if (preparation.state === "waiting") {
    const { wait } = preparation;
    if (live.wait?.message !== wait.message)
      addHistory(record, now, { action: "Waiting", message: wait.message });
    dropUnfinishedReports(live);
    Object.assign(live, { wait, pass: undefined, ready: false, observedGeneration: live.generation });
    return { state: "waiting", until: now + waitForOthersMs, reason: wait.message };
  }
  delete live.wait;

  const pass = currentPass(
    live,
    preparation.state === "failed" ? preparation.failure : preparation.inputs,
    now,
  );
  if (!pass.end) {
    if (preparation.state === "failed") {
      failPass(engine, record, pass, preparation.failure, preparation.service);
    } else {
      const turn = workingTurn(engine, record, pass);
      if (turn) return turn;
      finishPass(engine, record, pass);
    }
  }
  return { state: live.ready ? "ready" : "failed", until: now + restMs, reason: pass.problem?.message };
}

async function deletingTurn(engine: Engine, record: LiveRecord, stamp: Stamp): Promise<Turn> {
  const { ref, live } = record;
  const now = engine.clock.now();
  const pass = currentPass(live, undefined, now);
  for (const resource of live.resources) resource.unwanted = true;

  // The owner's stamp goes with the delete, so that it does not undo a later apply of what it owned.
  const objects = new Objects(engine);
  const remaining: string[] = [];
  for (const owned of await ownedBy(engine, record)) {
    const order = { stamp, origin: `with ${subjectOf(ref)}` };
    if (await objects.deleteOwned(owned, order)) remaining.push(subjectOf(owned));
  }
  if (remaining.length > 0) {
    const others = remaining.length > 3 ? ` and ${remaining.length - 3} more` : "";
    const message = `Waiting for the delete of ${remaining.slice(0, 3).join(", ")}${others}`;
    live.wait = { reason: "WaitingForOwnedObjects", message };
    return { state: "waiting", until: now + waitForOthersMs, reason: message };
  }
  delete live.wait;

  const turn = leaseTurn(live) ?? workingTurn(engine, record, pass);
  if (turn) return turn;
  endLife(engine, record);
  return { state: "deleted" };
}

/** Undefined when no step is left. */
function workingTurn(engine: Engine, { ref, live }: LiveRecord, pass: Pass): Turn | undefined {
  const steps = remainingSteps(kindOf(engine, ref), live, pass);
  const [step] = steps;
  if (!step) return undefined;

  // A signal that changed nothing must not cut short a wait that the cloud asked for.
  if (pass.notBefore !== undefined && pass.notBefore > engine.clock.now()) {
    return {
      state: "waiting",
      until: pass.notBefore,
      reason: live.reports[step.service]?.message,
      step,
    };
  }
  return { state: "working", pass: pass.id, steps };
}

/** A write that is still on the wire could land after a pause was reported, or after its resource was deleted. */
function leaseTurn(live: LiveObject): Turn | undefined {
  const ends = Object.values(live.leases);
  if (ends.length === 0) return undefined;
  return { state: "waiting", until: Math.max(...ends), reason: "Waiting for a call that may be under way" };
}

function endLife(engine: Engine, record: LiveRecord): void {
  recordTransition(engine, record, "deleted", "Nothing of it is left");
  // Its own name is among those to wake, for the sake of a successor.
  wakeLater(record, `${record.live.uid} deleted`, [...ownersOf(engine, record), record.ref]);

  const ended: ObjectRecord = record;
  const { successor } = record;
  delete ended.live;
  delete ended.successor;
  if (successor) {
    const now = engine.clock.now();
    beginLife(ended, successor, successor.stamp, now);
    addHistory(ended, now, { action: "Applied", message: "Created afresh, now that the delete has ended" });
  }
}
