import { InvalidArgumentError, Option, type Command } from "commander";
import { isLoopbackUrl } from "../../protocol/settings.js";
import type { ServerOptions, SimulatorOptions } from "../local-server.js";
import { dataOption, portOption, speedOption } from "../options.js";
import { print, table, tell } from "../terminal.js";

interface Announcing {
  json?: boolean;
}

// The host and the simulator load on demand, to keep the other commands quick.

export function addServerCommands(program: Command): void {
  program
    .command("serve")
    .description("run the app on this machine, against a simulator unless --azure is given")
    .addOption(portOption(7071))
    .addOption(dataOption("where to keep its state"))
    .addOption(speedOption())
    .addOption(new Option("--arm <url>", "use the simulator at this loopback address").argParser(loopbackUrl))
    .addOption(
      new Option("--azure", "use real Azure, as whoever is signed in here").conflicts(["arm", "speed"]),
    )
    .option("--json", "when ready, print its addresses and key as one line of JSON")
    .action(serve);

  program
    .command("simulate")
    .description("run the Azure Resource Manager simulator alone")
    .addOption(portOption(7072))
    .option("--data <dir>", "keep its state here, rather than in memory")
    .addOption(speedOption())
    .option("--json", "when ready, print its address as one line of JSON")
    .action(simulate);
}

async function serve(options: ServerOptions & Announcing): Promise<void> {
  const { startServer, stopRequest } = await import("../local-server.js");
  const server = await startServer(options);
  const stopped = stopRequest();
  const { api, arm } = server.address;
  if (options.json) {
    print(JSON.stringify(server.address));
  } else {
    const cloud = arm === undefined ? "Azure" : `a simulator at ${arm}, at speed ${options.speed ?? 1}`;
    print(
      table([
        ["API:", api],
        ["Cloud:", cloud],
        ["Data:", options.data],
      ]),
    );
    tell(
      "Millwright is serving. The key and the Service Bus connection string are in server.json in the data folder.",
    );
  }
  await stopped;
  await server.stop();
  // The app's own connections would keep the process alive. Whatever it was doing resumes at the next start.
  process.exit(0);
}

async function simulate(options: SimulatorOptions & Announcing): Promise<void> {
  const { startSimulator, stopRequest } = await import("../local-server.js");
  const simulator = await startSimulator(options);
  const stopped = stopRequest();
  print(
    options.json ? JSON.stringify({ arm: simulator.address }) : `The simulator is at ${simulator.address}`,
  );
  await stopped;
  await simulator.stop();
}

function loopbackUrl(url: string): string {
  if (isLoopbackUrl(url)) return url;
  throw new InvalidArgumentError(
    "It must be a URL on this machine, such as http://127.0.0.1:7072. For Azure, use --azure.",
  );
}
