import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { ArmError } from "./core/errors.js";
import type { SimulatorRequest, SimulatorResponse } from "./core/http.js";
import type { Simulator } from "./simulator.js";

const loopback = "127.0.0.1";

interface RunningServer {
  url: string;
  /** Stops listening. The simulator itself stays open. */
  close(): Promise<void>;
}

/** Serves the simulator over HTTP on the loopback address. Port 0 is any free port. */
export async function serveSimulator(simulator: Simulator, port: number): Promise<RunningServer> {
  const server = createServer((incoming, outgoing) => {
    void answer(simulator, incoming).then(({ status, headers, body }) => {
      outgoing.writeHead(status, headers).end(body);
    });
  });
  // Closing an idle connection races with a client that is about to reuse it, so clients close their own.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, loopback), "listening");

  return {
    url: `http://${loopback}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

async function answer(simulator: Simulator, incoming: IncomingMessage): Promise<SimulatorResponse> {
  try {
    return simulator.handle(await read(incoming));
  } catch (error) {
    return new ArmError(500, "InternalServerError", `The simulator failed: ${String(error)}`).toResponse();
  }
}

async function read(incoming: IncomingMessage): Promise<SimulatorRequest> {
  const headers = Object.entries(incoming.headers).map(([name, value]) => [name, String(value)] as const);
  return {
    method: incoming.method ?? "GET",
    // Joined as text: resolved as a relative URL, a path that starts with two slashes would name a host.
    url: `http://${incoming.headers.host ?? loopback}${incoming.url ?? "/"}`,
    headers: Object.fromEntries(headers),
    body: await text(incoming),
  };
}
