import { getClient } from "durable-functions";
import { createApp } from "../src/app/app.js";
import { openPorts } from "../src/app/ports.js";
import { readSettings } from "../src/app/settings.js";
import { registerFunctions } from "./register.js";

const settings = readSettings(process.env);
registerFunctions(createApp(settings, await openPorts(settings)), getClient);
