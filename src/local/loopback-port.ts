import { once } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { messageOf } from "./log.js";
import { HostStartError } from "./start-error.js";

export type SocketHandler = (socket: Socket) => void;

const host = "127.0.0.1";

/** A port that is held from the start, so that its number is known. Callers wait until it is served. */
export class LoopbackPort {
  readonly #server = createServer({ pauseOnConnect: true, noDelay: true }, (socket) => this.#accept(socket));
  readonly #sockets = new Set<Socket>();
  #handler?: SocketHandler;

  /** Port 0 is any free port. */
  static async open(port: number): Promise<LoopbackPort> {
    const opened = new LoopbackPort();
    try {
      await once(opened.#server.listen(port, host), "listening");
      return opened;
    } catch (error) {
      const message =
        (error as NodeJS.ErrnoException).code === "EADDRINUSE"
          ? `Port ${port} is already in use.`
          : `Port ${port} cannot be used: ${messageOf(error)}`;
      throw new HostStartError(message, { cause: error });
    }
  }

  get number(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  get authority(): string {
    return `${host}:${this.number}`;
  }

  serve(handler: SocketHandler): void {
    this.#handler = handler;
    for (const socket of this.#sockets) this.#handOver(socket);
  }

  async close(): Promise<void> {
    const closed = once(this.#server.close(), "close");
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }

  #accept(socket: Socket): void {
    this.#sockets.add(socket);
    socket.on("close", () => this.#sockets.delete(socket));
    // With no listener, a caller that vanishes while it waits would end the process.
    socket.on("error", () => socket.destroy());
    this.#handOver(socket);
  }

  #handOver(socket: Socket): void {
    if (!this.#handler) return;
    this.#handler(socket);
    socket.resume();
  }
}
