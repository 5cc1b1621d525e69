import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/infra/**/*.test.ts"],
    globalSetup: "test/infra/obtain-bicep.js",
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // One process, so that the files share what Bicep has evaluated and what the app was seen to do.
    maxWorkers: 1,
    isolate: false,
  },
});
