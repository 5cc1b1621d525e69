import { defineConfig } from "vitest/config";

const minutes = 60_000;

export default defineConfig({
  test: {
    include: ["test/real-engine/**/*.test.ts"],
    globalSetup: "test/real-engine/build.ts",
    // These only end a test that hangs. No test asserts how long something took.
    testTimeout: 5 * minutes,
    hookTimeout: 5 * minutes,
    // One file's processes are enough to keep two cores busy.
    fileParallelism: false,
    // What the engines and the apps log is shown for a test that fails.
    silent: "passed-only",
  },
});
