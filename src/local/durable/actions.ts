// What `durable-functions` answers after replaying an orchestrator.

export const ActionType = {
  CallActivity: 0,
  CallActivityWithRetry: 1,
  ContinueAsNew: 4,
  CreateTimer: 5,
  WaitForExternalEvent: 6,
  WhenAny: 11,
  WhenAll: 12,
} as const;

type Types = typeof ActionType;

export interface RetryOptions {
  firstRetryIntervalInMilliseconds: number;
  maxNumberOfAttempts: number;
  backoffCoefficient?: number;
  maxRetryIntervalInMilliseconds?: number;
  retryTimeoutInMilliseconds?: number;
}

export interface ActivityCall {
  functionName: string;
  input?: unknown;
}

export type Action =
  | ({ actionType: Types["CallActivity"] } & ActivityCall)
  | ({ actionType: Types["CallActivityWithRetry"]; retryOptions: RetryOptions } & ActivityCall)
  | { actionType: Types["ContinueAsNew"]; input?: unknown }
  | { actionType: Types["CreateTimer"]; fireAt: string; isCanceled: boolean }
  | { actionType: Types["WaitForExternalEvent"]; externalEventName: string }
  | { actionType: Types["WhenAny"] | Types["WhenAll"]; compoundActions: Action[] };

export interface OrchestratorState {
  /** Also true after `continueAsNew`. */
  isDone: boolean;
  /** Everything since the execution began, and not only what is new. */
  actions: Action[][];
  output?: unknown;
  customStatus?: unknown;
  error?: string;
}

const unsupportedActions: Record<number, string> = {
  2: "sub-orchestrations",
  3: "sub-orchestrations",
  7: "entities",
  8: "durable HTTP calls",
  9: "entities",
  13: "entities",
  14: "entities",
};

export function describeUnsupported({ actionType }: { actionType: number }): string {
  const feature = unsupportedActions[actionType] ?? `actions of type ${actionType}`;
  return `The embedded host does not support ${feature}.`;
}
