import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { afterAll, onTestFinished } from "vitest";

export const cli = resolve("dist/cli/main.js");

/** The developer's own settings must not point a test at a real server. */
export const environment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(MILLWRIGHT|AZURE)_/.test(name)),
);

/** Takes the place of `onTestFinished`, as the `defer` of whatever the tests of one suite share. */
export function deferToSuiteEnd() {
  const cleanups = [];
  afterAll(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
  });
  return (cleanup) => void cleanups.push(cleanup);
}

export function scratchFolder(defer = onTestFinished) {
  const folder = mkdtempSync(join(tmpdir(), "millwright-test-"));
  defer(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Sees to it that a process ends with the test. */
export function supervise(child, defer = onTestFinished) {
  const exit = once(child, "exit").then(([code]) => code);
  const stop = (signal) => {
    child.kill(signal);
    return exit;
  };
  defer(() => stop("SIGKILL"));
  return { child, exit, stop };
}

/** Starts a built program. */
export function launch(args, { cwd = undefined, env = {}, program = cli, defer = onTestFinished } = {}) {
  const child = spawn(process.execPath, [program, ...args], { cwd, env: { ...environment, ...env } });
  return supervise(child, defer);
}

/** Runs a command to its end. */
export async function run(args, { input = "", ...options } = {}) {
  const { child, exit } = launch(args, options);
  child.stdin.end(input);
  const [stdout, stderr, code] = await Promise.all([text(child.stdout), text(child.stderr), exit]);
  return { stdout, stderr, code };
}

/** Starts `serve` or `simulate` on a free port, and answers with what it printed when it was ready. */
export async function startServer(args, options = {}) {
  const { child, stop } = launch([...args, "--port", "0", "--json"], options);
  const stderr = text(child.stderr);
  for await (const line of createInterface(child.stdout)) return { ...JSON.parse(line), stop };
  throw new Error(`millwright ${args[0]} ended before it was ready: ${await stderr}`);
}
