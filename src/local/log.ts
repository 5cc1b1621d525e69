export interface LogEntry {
  level: "debug" | "info" | "warn" | "error";
  functionName?: string;
  message: string;
}

export type Log = (entry: LogEntry) => void;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
