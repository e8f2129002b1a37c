import { EventEmitter, once } from "node:events";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";

/**
 * A socket that QEMU connects to, carrying lines of JSON: answers with the `id` of their request, and events.
 * QEMU's monitor and the guest's agent both speak this way.
 */
export async function openChannel(path: string) {
  const messages = new EventEmitter().setMaxListeners(0);
  let socket: Socket | undefined;
  let closed = false;
  let requests = 0;

  const server = createServer((connection) => {
    socket = connection;
    server.close();
    createInterface(connection)
      .on("line", (line) => line.endsWith("}") && messages.emit("message", JSON.parse(line)))
      .on("error", () => undefined);
    connection.on("close", () => {
      closed = true;
      messages.emit("close");
    });
  });
  await once(server.listen(path).unref(), "listening");

  /** The next message that matches. */
  const next = (what: string, matches: (message) => boolean, seconds: number) =>
    new Promise<ReturnType<typeof JSON.parse>>((resolve, reject) => {
      const finish = (settle: () => void) => {
        clearTimeout(timer);
        messages.off("message", onMessage).off("close", onClose);
        settle();
      };
      const onMessage = (message) => matches(message) && finish(() => resolve(message));
      const onClose = () => finish(() => reject(new Error(`The guest stopped before ${what}.`)));
      const timer = setTimeout(
        () => finish(() => reject(new Error(`Waited ${seconds} s for ${what}.`))),
        seconds * 1000,
      );
      messages.on("message", onMessage).on("close", onClose);
      if (closed) onClose();
    });

  async function call(what: string, request: object, seconds: number) {
    const id = ++requests;
    const answer = next(what, (message) => message.id === id, seconds);
    socket?.write(`${JSON.stringify({ ...request, id })}\n`);
    const { error, return: result } = await answer;
    if (error) throw new Error(`No ${what}: ${error.desc}`);
    return result;
  }

  return { next, call, isClosed: () => closed };
}
