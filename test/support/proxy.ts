import { once } from "node:events";
import { createServer, request as send } from "node:http";
import { buffer } from "node:stream/consumers";

/**
 * Stands in front of an HTTP server, and answers with its own origin. `intercept` is shown each
 * request, and may return a JSON body with which to answer it in the server's place.
 */
export async function startProxy(origin, intercept, defer) {
  async function relay(incoming, outgoing) {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming);
    const substitute = intercept({ method, url, body });
    if (substitute) {
      outgoing.setHeader("content-type", "application/json").end(JSON.stringify(substitute));
      return;
    }
    // A connection of its own, since the server may close an idle one just as it is used again.
    const onward = send(origin + url, { method, headers, agent: false });
    const [reply] = await once(onward.end(body), "response");
    const replyBody = await buffer(reply);
    outgoing.writeHead(reply.statusCode, reply.rawHeaders).end(replyBody);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => {
    relay(incoming, outgoing).catch(() => outgoing.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
