// A process that runs the seeds it is sent, one at a time. Usage: worker.js BUNDLE
import { pathToFileURL } from "node:url";

const { runSeed } = await import(pathToFileURL(process.argv[2]).href);

let reportedMs = 0;

process.on("message", async (seed) => {
  // So that the process ends if the seed waits for something that nothing is left to bring about.
  process.channel.unref();
  const outcome = await runSeed(seed).then(
    (meta) => ({ meta }),
    (error) => ({ failure: describe(error) }),
  );
  process.channel.ref();
  const { user, system } = process.cpuUsage();
  const cpuMs = (user + system) / 1000 - reportedMs;
  reportedMs += cpuMs;
  process.send({ ...outcome, cpuMs, bytes: process.memoryUsage.rss() });
});

/** An assertion's own message abbreviates what it compared. */
function describe(error) {
  const { stack = String(error), actual, expected } = error ?? {};
  return actual === undefined
    ? stack
    : `${stack}\nActual: ${JSON.stringify(actual)}\nExpected: ${JSON.stringify(expected)}`;
}
