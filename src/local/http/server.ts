import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { messageOf, type Log } from "../log.js";
import type { SocketHandler } from "../loopback-port.js";
import { problemResponse, type HttpHandler, type HttpRequest } from "./messages.js";

/** Speaks HTTP on the sockets it is given. */
export function httpServer(handler: HttpHandler, log: Log): SocketHandler {
  async function respond(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { status, headers, body } = await handler(toRequest(incoming)).catch((error: unknown) => {
      const callerLeft = incoming.socket.destroyed;
      log({ level: callerLeft ? "debug" : "error", message: `A request failed: ${messageOf(error)}` });
      return problemResponse(500, "The host could not answer; see its log.");
    });
    // Discards the rest of a refused body. Many clients read no answer until they have sent it all.
    incoming.resume();
    outgoing.statusCode = status;
    for (const [name, value] of Object.entries(headers)) outgoing.setHeader(name, value);
    outgoing.end(body);
  }

  // Only the client closes an idle connection. If both may, a request can cross the close and be lost,
  // and the durable client never retries.
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => {
    respond(incoming, outgoing).catch((error: unknown) => {
      log({ level: "error", message: `A response could not be sent: ${messageOf(error)}` });
      outgoing.destroy();
    });
  });
  return (socket) => server.emit("connection", socket);
}

function toRequest(incoming: IncomingMessage): HttpRequest {
  const { method = "GET", url = "/", socket } = incoming;
  const headers = Object.entries(incoming.headersDistinct).map(([name, values = []]) => [
    name,
    values.join(", "),
  ]);
  return {
    method,
    url: url.startsWith("/") ? `http://127.0.0.1:${socket.localPort ?? 80}${url}` : url,
    headers: Object.fromEntries(headers) as Record<string, string>,
    // Giving up on the body must leave the connection standing, to carry the refusal.
    body: incoming.iterator({ destroyOnReturn: false }),
  };
}
