import pMap from "p-map";
import { subjectOf, type ObjectRef } from "../../api/objects.js";
import { hasEnded } from "../../api/runs.js";
import { abbreviateList } from "../../api/text.js";
import { carryOutBatch, storeBatch } from "../children/batch.js";
import type { Leftover, UnrecordedMachine } from "../contract/owned-resource.js";
import type { Finding, Survey } from "../contract/recovery.js";
import { liveObjects, SearchFailed } from "../gc/orphans.js";
import { WatchingReader } from "../reconcile/related-objects.js";
import { resolveContextOf } from "../reconcile/resolve.js";
import { contextOf, type Engine } from "../state/engine.js";
import { holdDeadline } from "../state/expiry.js";
import { fleetKindOf, isFleet, roleOf } from "../state/kinds.js";
import { ownersOf } from "../state/owner-references.js";
import { pauseCause } from "../state/pause.js";
import { isLive, type LiveRecord } from "../state/record.js";
import { addHistory } from "../state/records.js";
import { isSettled, markRecovering } from "../state/recovery.js";
import { Holds, isDeleteInDoubt } from "./holds.js";
import { endStaleRuns } from "./stale-runs.js";

/*
 * Brings restored records up to what the cloud shows, while the app is still frozen. It writes to no cloud. An unfreeze
 * runs it on the store, and a plan on a copy. A hold is stored before what it rests on is changed, so it may be run again.
 */

export interface Recovered {
  /** What the cloud holds and the records lack. */
  unrecorded: Leftover[];
  /** By subject: why each object has been paused, and the way on. */
  held: ReadonlyMap<string, string>;
}

/** By the subject of the outermost fleet: its machines that were deleted since, by name. */
type Losses = Map<string, Map<string, Finding>>;

/** One after another, the calls to the store for thousands of machines would outlast a request. */
const atOnce = 32;

export async function recover(engine: Engine, restoredAt: number): Promise<Recovered> {
  const survey = await engine.survey(liveObjects(engine));
  for await (const record of engine.records.scan()) await finishBatch(engine, record);

  const holds = new Holds(engine);
  const losses: Losses = new Map();
  const noteLoss = ({ ref: fleet }: LiveRecord, { name }: ObjectRef, finding: Finding): void => {
    const gone = losses.get(subjectOf(fleet)) ?? new Map<string, Finding>();
    losses.set(subjectOf(fleet), gone.set(name, finding));
  };
  const unmade: LiveRecord[] = [];
  const fleets: LiveRecord[] = [];
  // Once another request has ended the freeze, the loops are at work and what was read here no longer holds.
  const isStillFrozen = async (): Promise<boolean> => {
    const { freeze } = await engine.freezes.read();
    return freeze?.backupTakenAt !== undefined && freeze.at === restoredAt;
  };
  const compare = async (record: LiveRecord): Promise<void> => {
    const { ref, live } = record;
    holds.noteEarlier(record);
    if (isFleet(engine, ref) && !(await outermostFleetOf(engine, record))) fleets.push(record);
    const finding = live.release ? {} : await inspect(engine, survey, record, restoredAt);
    const { conflict } = finding;
    if (finding.isUnmade && !live.deletion) unmade.push(record);
    if (!live.deletion && isSettled(live) && !hasNews(finding) && live.runs?.every(hasEnded) !== false)
      return;
    const fleet = conflict && (await outermostFleetOf(engine, record));
    if (!(await isStillFrozen())) return;
    if (live.deletion) {
      if (conflict?.cause !== "deleted" && (await isDeleteInDoubt(engine, record, restoredAt)))
        await holds.add(record, "undeleted", "The backup has a delete of it that had removed nothing");
    } else if (fleet && conflict.cause === "deleted") {
      noteLoss(fleet, ref, finding);
    } else if (conflict && !conflict.isExpected) {
      await holds.add(fleet ?? record, conflict.cause, conflict.evidence);
    }
    await amend(engine, record, finding, restoredAt);
  };
  // A cluster's hold covers what is in it.
  const isCluster = ({ ref }: LiveRecord): boolean => roleOf(engine, ref) === "cluster";
  for await (const cluster of liveRecords(engine, isCluster)) await compare(cluster);
  await pMap(
    liveRecords(engine, (record) => !isCluster(record)),
    compare,
    { concurrency: atOnce },
  );

  const unrecorded = await survey.unrecorded(liveObjects(engine));
  await pMap(unrecorded, async (one) => (await isStillFrozen()) && engine.leftovers.put(one), {
    concurrency: atOnce,
  });
  const machines = unrecorded.flatMap((one) => one.unrecorded?.machine ?? []);
  if (await isStillFrozen()) await holdWhatWouldDouble(engine, machines, holds);
  const withParts = new Set(machines.map(({ name }) => name));
  const withVm = new Set(machines.filter(({ hasVm }) => hasVm).map(({ name }) => name));
  for (const member of machines.length > 0 ? unmade : []) {
    const { name } = member.ref;
    const fleet = withVm.has(name) ? undefined : await outermostFleetOf(engine, member);
    if (!fleet) continue;
    if (fleetKindOf(engine, fleet.ref)?.isSuperseded?.(fleet.live.memory, name, machines))
      noteLoss(fleet, member.ref, {});
    else if (!withParts.has(name)) noteLoss(fleet, member.ref, { isUnmade: true });
  }
  for (const { ref } of losses.size > 0 || machines.length > 0 ? fleets : [])
    if (await isStillFrozen()) await accountFor(engine, ref, losses.get(subjectOf(ref)) ?? new Map(), holds);
  return { unrecorded, held: holds.messages };
}

function hasNews({ conflict, state }: Finding): boolean {
  return conflict !== undefined || state !== undefined;
}

/** To pause what cannot be read is the way to unfreeze all the rest. */
async function inspect(
  engine: Engine,
  survey: Survey,
  record: LiveRecord,
  restoredAt: number,
): Promise<Finding> {
  try {
    return await survey.inspect({ ...contextOf(engine, record), commands: record.live.commands }, restoredAt);
  } catch (error) {
    if (!(error instanceof SearchFailed)) throw error;
    const isPaused = (await pauseCause({ ...engine, isDryRun: false }, record)) !== undefined;
    if (isPaused && (await isPausedSince(engine, record, restoredAt))) return {};
    const advice = `Try again, or pause ${subjectOf(record.ref)} or its cluster to leave that out`;
    throw new SearchFailed(`${error.message.replace(/\.$/, "")}. ${advice}`);
  }
}

/** A pause that came with the backup, or that an earlier try has made, is nobody's wish to go without the comparison. */
async function isPausedSince(engine: Engine, record: LiveRecord, restoredAt: number): Promise<boolean> {
  const { stamps, pausedByCommand, pausedByManifest, pausedAfterRestore } = record;
  if (pausedByCommand && pausedAfterRestore === undefined && (stamps.pause?.at ?? 0) >= restoredAt)
    return true;
  if (pausedByManifest && (stamps.apply?.at ?? 0) >= restoredAt) return true;
  for (const ref of ownersOf(engine, record)) {
    const owner = await engine.records.get(ref);
    if (isLive(owner) && (await isPausedSince(engine, owner, restoredAt))) return true;
  }
  return false;
}

async function* liveRecords(
  engine: Engine,
  isWanted: (record: LiveRecord) => boolean,
): AsyncGenerator<LiveRecord> {
  for await (const record of engine.records.scan()) if (isLive(record) && isWanted(record)) yield record;
}

async function outermostFleetOf(engine: Engine, { live }: LiveRecord): Promise<LiveRecord | undefined> {
  const parent = live.steered && (await engine.records.get(live.steered.by));
  return isLive(parent) ? ((await outermostFleetOf(engine, parent)) ?? parent) : undefined;
}

function amend(engine: Engine, { ref }: LiveRecord, finding: Finding, restoredAt: number): Promise<void> {
  return engine.records.update(ref, async (record) => {
    if (!isLive(record)) return;
    const { live } = record;
    const { conflict, state = live.memory, resources = live.resources, gone = [], notes = [] } = finding;
    const now = engine.clock.now();
    Object.assign(live, { memory: state, resources });
    // A delete looks once more for each, and a plan would count them as destroyed.
    if (engine.isDryRun) live.resources = resources.filter(({ id }) => !gone.includes(id));
    if (conflict?.cause === "replaced") Object.assign(live, { ready: false, reruns: (live.reruns ?? 0) + 1 });
    if (!isSettled(live)) live.recoveringSince ??= now;
    if (finding.hasVm && live.firstReadyAt === undefined) markRecovering(live, now);
    holdDeadline(live);
    for (const message of notes) addHistory(record, now, { action: "Warning", message });
    await endStaleRuns(engine, record, restoredAt);
  });
}

async function holdWhatWouldDouble(
  engine: Engine,
  machines: UnrecordedMachine[],
  holds: Holds,
): Promise<void> {
  if (machines.length === 0) return;
  for await (const record of liveRecords(
    engine,
    ({ live }) => !live.steered && !live.deletion && !live.release,
  )) {
    const kind = fleetKindOf(engine, record.ref);
    const found = await kind?.wouldDouble?.(
      contextOf(engine, record),
      new WatchingReader(engine, record),
      machines,
    );
    if (!found?.length) continue;
    const names = abbreviateList(found.map(({ name }) => name));
    await holds.add(record, "doubled", `It cannot take back VMs that may be its own: ${names}`);
  }
}

/** Takes a fleet's deleted machines off the records, so that it does not count on them. */
async function accountFor(
  engine: Engine,
  ref: ObjectRef,
  gone: ReadonlyMap<string, Finding>,
  holds: Holds,
): Promise<void> {
  const record = await engine.records.get(ref);
  const kind = fleetKindOf(engine, ref);
  if (!isLive(record) || !kind || record.live.deletion || record.live.release) return;
  const related = new WatchingReader(engine, record);
  const context = resolveContextOf(engine, record);
  const { instructions, isShort } = await kind.recover(contextOf(engine, record), related, context, gone);

  const lost = [...gone.values()].filter(({ isUnmade }) => !isUnmade).length;
  if (lost === 0 && instructions.length === 0) return;
  const count = lost === 1 ? "1 of its machines is" : `${lost} of its machines are`;
  if (lost > 0 && isShort)
    await holds.add(record, "shrunk", `${count} gone, and its manifest does not account for that`);
  const message =
    lost > 0
      ? `${count} gone since the backup`
      : "What it had yet to make gives way to what it made since the backup";
  const history = [{ action: "Removed", message }];
  await finishBatch(
    engine,
    await engine.records.update(ref, async (record) => {
      if (isLive(record))
        await storeBatch(engine, record, { instructions, history, state: record.live.memory });
      return record;
    }),
  );
}

const finishBatch: typeof carryOutBatch = (engine, record) =>
  carryOutBatch(engine, record, { evenIfFrozen: true });
