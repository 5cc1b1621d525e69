import { fork } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { bundle } from "./bundle.js";

const execArgv = [
  // Records are parsed and dropped by the thousand, which a larger young generation takes in its stride.
  "--max-semi-space-size=64",
  // Every core has a seed of its own.
  "--single-threaded-gc",
  // What one seed in ten uses would otherwise be compiled again each time.
  "--no-flush-bytecode",
];

/** A process grows with each seed, and a new one takes some thirty seeds to come up to speed. */
const defaults = {
  workers: availableParallelism(),
  limitSeconds: 600,
  mostBytes: Math.max(totalmem() / 4 / availableParallelism(), 2 ** 29),
};

/**
 * Runs each of a file's seeds, and tells `onResult` of it as it ends: `{ seed, failure, meta, cpuMs }`.
 * The time is that of all a process's threads, and its first seed bears the loading. A seed that ends its process has none.
 */
export async function runSeeds(file, seeds, onResult, options = {}) {
  const { workers, limitSeconds, mostBytes } = { ...defaults, ...options };
  const folder = mkdtempSync(join(tmpdir(), "millwright-seeds-"));
  const left = seeds.values();

  async function work(module) {
    let child;
    for (const seed of left) {
      child ??= fork(join(import.meta.dirname, "worker.js"), [module], { execArgv });
      const { bytes, ...result } = await ask(child, seed, limitSeconds);
      onResult({ seed, ...result });
      // A seed that has failed may have left something running.
      if (result.failure === undefined && bytes < mostBytes) continue;
      dismiss(child);
      child = undefined;
    }
    if (child) dismiss(child);
  }

  try {
    const module = await bundle(file, folder);
    await Promise.all(Array.from({ length: workers }, () => work(module)));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function ask(child, seed, limitSeconds) {
  return new Promise((resolve) => {
    const end = (result) => {
      clearTimeout(timeout);
      child.off("message", end).off("exit", onExit);
      resolve(result);
    };
    const onExit = (code, signal) =>
      end({
        failure:
          code === 0 ? "It hung, with nothing left to run" : `Its process ended with ${signal ?? code}`,
      });
    const timeout = setTimeout(end, limitSeconds * 1000, { failure: `It hung for ${limitSeconds} s` });
    child.on("message", end).on("exit", onExit);
    child.send(seed, (error) => error && end({ failure: `Its process had ended: ${error.message}` }));
  });
}

function dismiss(child) {
  child.kill("SIGKILL");
}
