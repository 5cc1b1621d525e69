import { app as functions } from "@azure/functions";
import { getClient } from "durable-functions";
import { createApp } from "../src/app/app.js";
import { openPorts } from "../src/app/ports.js";
import { readSettings } from "../src/app/settings.js";
import { registerFunctions } from "./register.js";

const settings = readSettings(process.env);
const ports = await openPorts(settings);
registerFunctions(createApp(settings, ports), getClient);

const { telemetry } = ports;
if (telemetry) {
  // Tells the host that the app exports its own log records, which would otherwise arrive twice.
  functions.setup({ capabilities: { WorkerOpenTelemetryEnabled: true } });
  functions.hook.appTerminate(() => telemetry.flush());
}
