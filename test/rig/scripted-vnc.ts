import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { pack } from "../../src/desktop/vnc/wire.ts";

export const GREETING = Buffer.from("RFB 003.008\n");

/** All that a server says up to its first message, if it asks for no login. */
export function opening(width = 64, height = 48): Buffer {
  return Buffer.concat([
    GREETING,
    pack("114", 1, 1, 0),
    pack("22", width, height),
    Buffer.alloc(16),
    pack("4", 0),
  ]);
}

export function update(
  x: number,
  y: number,
  width: number,
  height: number,
  encoding: number,
  ...data: Buffer[]
) {
  return Buffer.concat([pack("11222224", 0, 0, 1, x, y, width, height, encoding), ...data]);
}

/** A server on loopback that says whatever `script` writes, and keeps what it hears. */
export async function startScripted(script: (socket: Socket) => void) {
  const sockets: Socket[] = [];
  const heard: Buffer[] = [];
  const server = createServer((socket) => {
    sockets.push(socket.on("error", () => {}).on("data", (chunk) => heard.push(chunk)));
    script(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    sockets,
    heard: () => Buffer.concat(heard),
    async stop() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}

/** Opens, and answers each request for pixels with a grey screen. */
export function wellBehaved(socket: Socket): void {
  socket.write(opening());
  socket.on("data", (chunk) => {
    const isProbe = chunk.subarray(-10, -8).equals(pack("11", 3, 0));
    if (isProbe) socket.write(update(0, 0, 64, 48, 0, Buffer.alloc(64 * 48 * 4, 128)));
  });
}
