import { EventType, historyEvent, toPayload, type HistoryEvent, type Payload } from "./history.js";
import type { Instance } from "./instance.js";
import { replay, ReplayError, type Work } from "./replay.js";
import type { DurableWorker } from "./worker.js";

/** Azure measures a custom status as UTF-16, at two bytes a character. */
const maxCustomStatusBytes = 16 * 1024;

export type Ending =
  | { status: "Completed"; output: unknown }
  | { status: "Failed" | "Terminated"; output: string }
  | { status: "ContinuedAsNew"; input: unknown; carriedOver: HistoryEvent[] };

interface Decision {
  newWork: Work[];
  customStatus: Payload;
  /** Absent while the execution goes on. */
  ending?: Ending;
}

/** One turn of an orchestrator: what it was shown, and what came of it. */
export interface Episode extends Decision {
  events: HistoryEvent[];
}

interface EpisodeOptions {
  instance: Instance;
  past: HistoryEvent[];
  arrived: HistoryEvent[];
  now: number;
  worker: DurableWorker;
}

/** Shows an orchestrator the events that have arrived for it. Stores nothing. */
export async function playEpisode({
  instance,
  past,
  arrived,
  now,
  worker,
}: EpisodeOptions): Promise<Episode> {
  const shown = [historyEvent(now, { EventType: EventType.OrchestratorStarted }), ...arrived];
  const termination = arrived.find((event) => event.EventType === EventType.ExecutionTerminated);
  const decision = termination
    ? endAtOnce(instance, { status: "Terminated", output: termination.Input })
    : await decide(instance, [...past, ...shown], worker);

  const events = [...shown, ...decision.newWork.map((work) => schedulingEvent(work, now))];
  if (decision.ending && decision.ending.status !== "ContinuedAsNew") {
    const Result = toPayload(decision.ending.output);
    events.push(historyEvent(now, { EventType: EventType.ExecutionCompleted, Result }));
  }
  events.push(historyEvent(now, { EventType: EventType.OrchestratorCompleted }));
  return { ...decision, events };
}

async function decide(instance: Instance, history: HistoryEvent[], worker: DurableWorker): Promise<Decision> {
  const state = await worker.orchestrate(instance, history);
  const customStatus = toPayload(state.customStatus) ?? instance.customStatus;
  if (customStatus !== null && customStatus.length * 2 > maxCustomStatusBytes) {
    const reason = `Its custom status is over the limit of ${maxCustomStatusBytes / 1024} KB in UTF-16.`;
    return endAtOnce(instance, failure(instance, reason));
  }
  // Without even a list of actions, the orchestrator itself never ran, and there is nothing to replay.
  const [actions] = state.actions;
  if (!actions) return endAtOnce(instance, failure(instance, state.error ?? "It gave no actions."));

  try {
    const { newWork, isAtEnd, continuation } = replay(actions, history, (name) => worker.hasActivity(name));
    const goingOn = { newWork, customStatus };
    if (!isAtEnd) return goingOn;
    if (state.error) return { ...goingOn, ending: failure(instance, state.error) };
    if (continuation) return { ...goingOn, ending: { status: "ContinuedAsNew", ...continuation } };
    // One that threw something other than an Error is neither failed nor done, and stays so.
    return state.isDone ? { ...goingOn, ending: { status: "Completed", output: state.output } } : goingOn;
  } catch (error) {
    if (error instanceof ReplayError) return endAtOnce(instance, failure(instance, error.message));
    throw error;
  }
}

function endAtOnce({ customStatus }: Instance, ending: Ending): Decision {
  return { newWork: [], customStatus, ending };
}

function failure({ name }: Instance, reason: string): Ending {
  return { status: "Failed", output: `Orchestrator function '${name}' failed: ${reason}` };
}

function schedulingEvent(work: Work, now: number): HistoryEvent {
  const EventId = work.taskId;
  if (work.kind === "activity") {
    return historyEvent(now, { EventType: EventType.TaskScheduled, EventId, Name: work.name });
  }
  const FireAt = new Date(work.fireAt).toISOString();
  return historyEvent(now, { EventType: EventType.TimerCreated, EventId, FireAt });
}
