import { resolve } from "node:path";
import topology from "../../infra/service-bus.json" with { type: "json" };
import { HostStartError, startLocalHost, type LogEntry } from "../local/index.js";
import { settingNames, wrongSettings } from "../protocol/settings.js";
import {
  cannotStart,
  createFolder,
  identityOf,
  readEndpoints,
  writeEndpoints,
  type Endpoints,
} from "./data-folder.js";
import { startSimulator, type Running, type SimulatorOptions } from "./local-simulator.js";
import { packageJson, packagePath, readPackageJson } from "./package-files.js";
import { OperationError, tell, UsageError } from "./terminal.js";

export interface ServerOptions extends SimulatorOptions {
  data: string;
  /** The address of a simulator that is running already. */
  arm?: string;
  azure?: boolean;
}

/**
 * Runs the app's bundle on the embedded host, with a simulator of its own unless it is given a cloud.
 * The app runs in this process, so it finds its other settings, such as the limits, in this environment.
 */
export async function startServer(options: ServerOptions): Promise<Running<Endpoints>> {
  const { port, data, speed = 1, arm, azure } = options;
  createFolder(data);
  const { key, secretKey } = identityOf(data, azure ? "azure" : "simulator");
  const simulator = azure || arm !== undefined ? undefined : await startSimulator({ ...options, port: 0 });
  const cloud = simulator?.address.arm ?? arm;

  const host = await startLocalHost({
    bundle: packagePath(packageJson().main),
    hostJson: readPackageJson("host.json"),
    topology,
    dataDir: data,
    port,
    amqpPort: lastAmqpPort(data),
    key,
    settings: ({ serviceBus }) => ({
      [settingNames.storeFile]: resolve(data, "store.db"),
      [settingNames.secretKey]: secretKey,
      // The shell may hold another installation's settings. Only --azure may reach a real cloud, even with telemetry.
      [settingNames.storage]: "",
      [settingNames.tableService]: "",
      [settingNames.blobService]: "",
      [settingNames.serviceBusNamespace]: "",
      ...(azure ? {} : { [settingNames.insights]: "" }),
      [settingNames.serviceBus]: serviceBus,
      [settingNames.simulator]: cloud ?? "",
      [settingNames.speed]: String(speed),
    }),
    log,
  }).catch(async (error: unknown) => {
    await simulator?.stop();
    if (error instanceof Error && error.message.startsWith(wrongSettings))
      throw new UsageError(error.message);
    throw error instanceof HostStartError ? new OperationError(error.message) : cannotStart(data, error);
  });

  const address = { api: host.api, key, serviceBus: host.serviceBus, arm: cloud };
  writeEndpoints(data, address);
  return {
    address,
    async stop() {
      await host.stop();
      await simulator?.stop();
    },
  };
}

/** So that a connection string stays good across a restart. */
function lastAmqpPort(data: string): number | undefined {
  const port = /^Endpoint=sb:\/\/[^:;]+:(\d+)/.exec(readEndpoints(data)?.serviceBus ?? "")?.[1];
  return port === undefined ? undefined : Number(port);
}

function log({ level, functionName, message }: LogEntry): void {
  if (level !== "debug") tell(`${new Date().toISOString()} ${level} ${functionName ?? "host"}: ${message}`);
}
