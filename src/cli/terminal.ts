import { escapeControls } from "../protocol/controls.js";

/** Bad input or usage: exit code 2. */
export class UsageError extends Error {}

/** An operation that failed: exit code 1. */
export class OperationError extends Error {}

/** Results go to standard output. */
export function print(text: string): void {
  process.stdout.write(`${harmless(text)}\n`);
}

/** Progress, warnings and errors go to standard error. */
export function tell(text: string): void {
  process.stderr.write(`${harmless(text)}\n`);
}

export function warn(warnings: readonly string[]): void {
  for (const warning of new Set(warnings)) tell(`Warning: ${escapeControls(warning)}`);
}

/** Azure's messages and users' text are shown, never obeyed: an escape sequence could rewrite the screen. */
export function harmless(text: string): string {
  return text.replace(/[^\n]+/g, escapeControls);
}

export function table(rows: readonly (readonly string[])[], indent = ""): string {
  const cells = rows.map((row) => row.map((cell) => escapeControls(cell.replace(/\s+/g, " "))));
  const widthOf = (column: number): number =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0);
  const widths = (cells[0] ?? []).map((_, column) => widthOf(column));
  return cells
    .map((row) =>
      (indent + row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("   ")).trimEnd(),
    )
    .join("\n");
}

/** Resolves on Ctrl-C, a request to terminate, or a closed terminal. Ask before announcing a server, or a prompt signal finds no handler. */
export function stopRequest(): Promise<void> {
  return new Promise((resolve) => {
    process.once("SIGINT", resolve).once("SIGTERM", resolve).once("SIGHUP", resolve);
  });
}
