// An execution's history, in the shapes and numbers that Azure's engine gives to `durable-functions`.

export const EventType = {
  ExecutionStarted: 0,
  ExecutionCompleted: 1,
  ExecutionTerminated: 3,
  TaskScheduled: 4,
  TaskCompleted: 5,
  TaskFailed: 6,
  TimerCreated: 10,
  TimerFired: 11,
  OrchestratorStarted: 12,
  OrchestratorCompleted: 13,
  EventRaised: 15,
} as const;

type Types = typeof EventType;

/** JSON text, or null for no value. */
export type Payload = string | null;

type EventDetails =
  | { EventType: Types["OrchestratorStarted"] | Types["OrchestratorCompleted"] }
  | {
      EventType: Types["ExecutionStarted"];
      Name: string;
      Version: null;
      Input: Payload;
      OrchestrationInstance: { InstanceId: string; ExecutionId: string };
    }
  | { EventType: Types["ExecutionCompleted"]; Result: Payload }
  | { EventType: Types["ExecutionTerminated"]; Input: string }
  | { EventType: Types["TaskScheduled"]; EventId: number; Name: string }
  | { EventType: Types["TaskCompleted"]; TaskScheduledId: number; Result: Payload }
  | { EventType: Types["TaskFailed"]; TaskScheduledId: number; Reason: string; Details: string }
  | { EventType: Types["TimerCreated"]; EventId: number; FireAt: string }
  | { EventType: Types["TimerFired"]; TimerId: number; FireAt: string }
  | { EventType: Types["EventRaised"]; Name: string; Input: Payload };

export type HistoryEvent = EventDetails & {
  /** The task's number on an event that schedules one, and otherwise -1. */
  EventId: number;
  IsPlayed: boolean;
  Timestamp: string;
};

export function historyEvent(time: number, details: EventDetails): HistoryEvent {
  return { EventId: -1, IsPlayed: false, Timestamp: new Date(time).toISOString(), ...details };
}

export function toPayload(value: unknown): Payload {
  return value === undefined || value === null ? null : JSON.stringify(value);
}

export function fromPayload(payload: Payload): unknown {
  return payload === null ? null : JSON.parse(payload);
}
