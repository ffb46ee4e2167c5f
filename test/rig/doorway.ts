import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";

/** For a server that listens on every address, and so runs in a network of its own: a port on loopback that leads to it. */
export async function startDoorway(socket: string, innerPort: number) {
  const server = createServer({ noDelay: true }, (outer) => {
    const inner = connect(socket).on("error", () => outer.destroy());
    outer.on("error", () => inner.destroy());
    outer.pipe(inner).pipe(outer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const far = `const net = require("net");
    net.createServer((outer) => {
      const inner = net.connect({ host: "127.0.0.1", port: ${innerPort}, noDelay: true });
      outer.on("error", () => inner.destroy()).pipe(inner.on("error", () => outer.destroy())).pipe(outer);
    }).listen("${socket}")`;
  return {
    port: (server.address() as AddressInfo).port,
    /** To run inside that network. */
    script: `ip link set lo up; '${process.execPath}' -e '${far}' &`,
    stop: () => void server.close(),
  };
}
