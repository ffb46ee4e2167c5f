import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export interface LinkShape {
  roundTripMs: number;
  megabitsPerSecond: number;
}

export const WAN: LinkShape = { roundTripMs: 40, megabitsPerSecond: 50 };
export const UNSHAPED: LinkShape = { roundTripMs: 0, megabitsPerSecond: Number.POSITIVE_INFINITY };

export interface Link {
  port: number;
  /** Bytes carried so far, towards the server and back. */
  carried(): { up: number; down: number };
  /** Resets the open connections. New ones work. */
  cut(): void;
  /** The open connections fall silent and neither end is told, until the result is called. New ones work. */
  stall(): () => void;
  /**
   * No connection works until the result is called, and none that was made before then works after. They are
   * either `reset` at once, or left `silent`.
   */
  outage(kind: "reset" | "silent"): () => void;
  stop(): Promise<void>;
}

const PACKET_BYTES = 8192;
const QUEUE_MS = 10;

/** One direction of the link, which all connections share. */
class Wire {
  bytes = 0;
  private freeAt = 0;
  private readonly shape: LinkShape;

  constructor(shape: LinkShape) {
    this.shape = shape;
  }

  /** Takes a turn on the wire, and says when these bytes reach the other end. */
  send(bytes: number): number {
    this.bytes += bytes;
    this.freeAt = Math.max(this.freeAt, performance.now()) + bytes / (this.shape.megabitsPerSecond * 125);
    return this.freeAt + this.shape.roundTripMs / 2;
  }

  get backlogMs(): number {
    return this.freeAt - performance.now();
  }
}

/** One direction of one connection. */
class Lane {
  private readonly inFlight: { arrival: number; data: Buffer | "end" }[] = [];
  private timer?: NodeJS.Timeout;
  private stalled = false;
  private readonly from: Socket;
  private readonly to: Socket;
  private readonly wire: Wire;
  private readonly opensAt: number;

  constructor(from: Socket, to: Socket, wire: Wire, opensAt: number) {
    this.from = from;
    this.to = to;
    this.wire = wire;
    this.opensAt = opensAt;
    from.on("data", (chunk: Buffer) => {
      for (let offset = 0; offset < chunk.length; offset += PACKET_BYTES) {
        this.send(chunk.subarray(offset, offset + PACKET_BYTES));
      }
    });
    from.on("end", () => this.send("end"));
    from.on("error", () => this.send("end"));
    to.on("drain", () => this.advance());
    to.on("close", () => this.advance());
    this.advance();
  }

  setStalled(stalled: boolean) {
    this.stalled = stalled;
    this.advance();
  }

  private send(data: Buffer | "end") {
    this.inFlight.push({ arrival: this.wire.send(data === "end" ? 0 : data.length), data });
    this.advance();
  }

  private advance() {
    clearTimeout(this.timer);
    if (this.to.destroyed && !this.stalled && this.from.writableEnded) this.from.destroySoon();
    if (this.stalled || this.to.destroyed) {
      this.from.pause();
      return;
    }
    const now = performance.now();
    while (this.inFlight[0] && this.inFlight[0].arrival <= now) {
      const { data } = this.inFlight[0];
      this.inFlight.shift();
      if (data === "end") this.to.end();
      else this.to.write(data);
    }
    // A connection with nothing in flight may always send, or a bulk transfer would starve it.
    const queueFullMs = this.inFlight.length > 0 ? this.wire.backlogMs - QUEUE_MS : 0;
    const closedMs = Math.max(queueFullMs, this.opensAt - now);
    if (closedMs > 0 || this.to.writableNeedDrain) this.from.pause();
    else this.from.resume();
    const waits = [closedMs, (this.inFlight[0]?.arrival ?? 0) - now].filter((ms) => ms > 0);
    if (waits.length > 0) this.timer = setTimeout(() => this.advance(), Math.min(...waits));
  }
}

/** A loopback proxy to `targetPort`. It runs in this process, so blocking the event loop slows it. */
export async function startLink(targetPort: number, shape: LinkShape = WAN): Promise<Link> {
  const up = new Wire(shape);
  const down = new Wire(shape);
  const connections = new Set<{ sockets: Socket[]; lanes: Lane[] }>();
  const options = { noDelay: true, allowHalfOpen: true };
  const unheard = new Set<Socket>();
  let outage: "reset" | "silent" | undefined;

  const server = createServer(options, (near) => {
    if (outage === "reset") return void near.resetAndDestroy();
    if (outage === "silent") {
      near.on("error", () => {}).on("close", () => unheard.delete(near));
      return void unheard.add(near.resume().on("end", () => near.destroy()));
    }
    const far = connect({ host: "127.0.0.1", port: targetPort, ...options });
    // TCP's handshake: the client can send after one round trip, the server half a trip later.
    const now = performance.now();
    const lanes = [
      new Lane(near, far, up, now + shape.roundTripMs),
      new Lane(far, near, down, now + shape.roundTripMs * 1.5),
    ];
    const connection = { sockets: [near, far], lanes };
    connections.add(connection);
    for (const socket of connection.sockets) {
      socket.on("close", () => near.destroyed && far.destroyed && connections.delete(connection));
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  function cut() {
    for (const socket of [...connections].flatMap(({ sockets }) => sockets)) {
      if (socket.readyState === "open") socket.resetAndDestroy();
      else socket.destroy();
    }
  }

  function stall() {
    const lanes = [...connections].flatMap((connection) => connection.lanes);
    for (const lane of lanes) lane.setStalled(true);
    return () => {
      for (const lane of lanes) lane.setStalled(false);
    };
  }

  return {
    port: (server.address() as AddressInfo).port,
    carried: () => ({ up: up.bytes, down: down.bytes }),
    cut,
    stall,
    outage(kind) {
      outage = kind;
      if (kind === "reset") cut();
      else stall();
      return () => {
        outage = undefined;
      };
    },
    async stop() {
      cut();
      for (const socket of unheard) socket.destroy();
      await once(server.close(), "close");
    },
  };
}
