import { defineConfig } from "vitest/config";

// Terraform waits as long as Azure asks, and ten seconds after each delete, however fast the simulator runs.
export default defineConfig({ test: { include: ["test/terraform/*.test.ts"], testTimeout: 900_000 } });
