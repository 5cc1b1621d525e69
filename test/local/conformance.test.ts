import { beforeAll } from "vitest";
import { startLocalHost } from "../../src/local/index.js";
import { deferToSuiteEnd, scratchFolder } from "../support/processes.js";
import { ObservedEngine } from "./conformance/observed-engine.js";
import { conformanceApp, conformanceRules } from "./conformance/rules.js";
import { key, topology } from "./test-host.js";

const defer = deferToSuiteEnd();
const engine = new ObservedEngine();

beforeAll(async () => {
  const host = await startLocalHost({
    bundle: conformanceApp,
    hostJson: {},
    topology,
    dataDir: scratchFolder(defer),
    port: 0,
    key,
    settings: () => ({}),
    log() {},
  });
  defer(host.stop);
  await engine.connect(host.api);
});

conformanceRules(engine);
