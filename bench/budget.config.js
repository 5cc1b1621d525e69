import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["bench/budget.ts"], testTimeout: 3_600_000, disableConsoleIntercept: true },
});
