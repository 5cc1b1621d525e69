import { join, resolve } from "node:path";
import topology from "../../infra/service-bus.json" with { type: "json" };
import { HostStartError, startLocalHost, type LogEntry } from "../local/index.js";
import { settingNames, wrongSettings } from "../protocol/settings.js";
import { serveSimulator, Simulator } from "../simulator/index.js";
import { systemClock } from "../time/clock.js";
import { createFolder, identityOf, readEndpoints, writeEndpoints, type Endpoints } from "./data-folder.js";
import { packageJson, packagePath, readPackageJson } from "./package-files.js";
import { OperationError, tell, UsageError } from "./terminal.js";

export interface Running<Address> {
  address: Address;
  stop(): Promise<void>;
}

export interface SimulatorOptions {
  port: number;
  /** Without one, its state is gone when it stops. */
  data?: string;
  speed?: number;
}

export async function startSimulator({ port, data, speed }: SimulatorOptions): Promise<Running<string>> {
  if (data !== undefined) createFolder(data);
  let simulator: Simulator;
  try {
    simulator = new Simulator({ clock: systemClock, speed, file: data && join(data, "simulator.db") });
  } catch (error) {
    throw cannotStart(data ?? "memory", error);
  }
  const server = await serveSimulator(simulator, port).catch((error: unknown) => {
    simulator.close();
    const isTaken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    throw isTaken ? new OperationError(`Port ${port} is in use. Choose another with --port.`) : error;
  });
  return {
    address: server.url,
    async stop() {
      await server.close();
      simulator.close();
    },
  };
}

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
export async function startServer({
  port,
  data,
  speed = 1,
  arm,
  azure,
}: ServerOptions): Promise<Running<Endpoints>> {
  createFolder(data);
  const { key, secretKey } = identityOf(data, azure ? "azure" : "simulator");
  const simulator = azure || arm !== undefined ? undefined : await startSimulator({ port: 0, data, speed });
  const cloud = simulator?.address ?? arm;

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

function cannotStart(data: string, cause: unknown): OperationError {
  return new OperationError(`Could not start from the data in ${data}: ${(cause as Error).message}`, {
    cause,
  });
}

/** So that a connection string stays good across a restart. */
function lastAmqpPort(data: string): number | undefined {
  const port = /^Endpoint=sb:\/\/[^:;]+:(\d+)/.exec(readEndpoints(data)?.serviceBus ?? "")?.[1];
  return port === undefined ? undefined : Number(port);
}

function log({ level, functionName, message }: LogEntry): void {
  if (level !== "debug") tell(`${new Date().toISOString()} ${level} ${functionName ?? "host"}: ${message}`);
}

/** Resolves on Ctrl-C, a request to terminate, or a closed terminal. Ask before announcing a server, or a prompt signal finds no handler. */
export function stopRequest(): Promise<void> {
  return new Promise((resolve) => {
    process.once("SIGINT", resolve).once("SIGTERM", resolve).once("SIGHUP", resolve);
  });
}
