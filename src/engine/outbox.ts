import type { Transition } from "../protocol/events.js";
import { subjectOf, type ObjectRef } from "../protocol/objects.js";
import { kindOf, type Engine } from "./engine.js";
import { distinct, referencesOf } from "./family.js";
import { Objects } from "./objects.js";
import { revisionOf, type LiveRecord, type ObjectRecord } from "./record.js";
import { addHistory } from "./records.js";
import { phaseOf, statusOf } from "./view.js";

export const eventSource = "millwright";

const historyActions: Record<Transition, string> = {
  ready: "Ready",
  failed: "Failed",
  paused: "Paused",
  resumed: "Resumed",
  deleted: "Deleted",
};

/** Puts a transition in the history, and its event in the outbox under an ID that every delivery will share. */
export function recordTransition(
  engine: Engine,
  record: LiveRecord,
  transition: Transition,
  message: string,
): void {
  const { ref, live } = record;
  const now = engine.clock.now();
  addHistory(record, now, { action: historyActions[transition], message });
  record.outbox.events.push({
    specversion: "1.0",
    id: `${live.uid}-${++live.eventCount}`,
    source: eventSource,
    type: `millwright.${transition}`,
    subject: subjectOf(ref),
    time: new Date(now).toISOString(),
    data: { uid: live.uid, generation: live.generation, status: statusOf(kindOf(engine, ref), live) },
  });
}

/** Arranges to wake the object's watchers, and what it owns, if it has changed in a way that they can see. */
export function recordNews(engine: Engine, record: LiveRecord): void {
  const { live } = record;
  const pauses = [record.pausedByCommand, record.pausedByManifest];
  const news = [live.uid, revisionOf(live), live.observedGeneration, phaseOf(live), ...pauses].join(" ");
  if (news === live.news) return;
  live.news = news;
  wakeLater(record, news, referencesOf(engine, record).owned);
}

export function wakeLater(record: ObjectRecord, news: string, also: ObjectRef[]): void {
  record.outbox.wake = { news, also: distinct([...(record.outbox.wake?.also ?? []), ...also]) };
}

/** Delivers the outbox and then clears it, so that a crash in between repeats a message rather than losing it. */
export async function deliverOutbox(engine: Engine, { ref, outbox }: ObjectRecord): Promise<void> {
  const { events, wake } = outbox;
  if (events.length === 0 && !wake) return;

  // Watchers first: they should not be held up by a broker that is down.
  if (wake) {
    const others = [...wake.also];
    for await (const watcher of engine.links.watchersOf(ref)) others.push(watcher.ref);
    await new Objects(engine).wakeWatchers(others);
  }
  for (const event of events) await engine.publish(event);

  await engine.records.update(ref, ({ outbox: current }) => {
    current.events = current.events.filter(({ id }) => !events.some((sent) => sent.id === id));
    if (current.wake?.news === wake?.news) delete current.wake;
  });
}
