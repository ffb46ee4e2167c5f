import { type EventEmitter, once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { Duplex, PassThrough } from "node:stream";
import { constants, deflateSync } from "node:zlib";
import dbus from "dbus-native/lib/message.js";
import sftp from "ssh2/lib/protocol/SFTP.js";
import { afterAll, expect } from "vitest";
import "../../src/host/ssh/sftp-noise.ts";
import type { Endpoint } from "../../src/desktop/endpoint/endpoint.ts";
import { Log } from "../../src/desktop/rdp/log.ts";
import { securityOf } from "../../src/desktop/rdp/negotiation.ts";
import { openVncDesktop } from "../../src/desktop/vnc/vnc-desktop.ts";
import { pack } from "../../src/desktop/vnc/wire.ts";
import { decodeCompoundText } from "../../src/desktop/x11/compound-text.ts";
import { findCookie, writeAuthority } from "../../src/desktop/x11/xauthority.ts";
import { sightings } from "../../src/files/arrival.ts";
import type { Host } from "../../src/host/host.ts";
import { Shell } from "../../src/host/shell.ts";
import { agentKeys } from "../../src/host/ssh/agent.ts";
import { FileProbe } from "../../src/host/ssh/file-probe.ts";
import { asksForPassword } from "../../src/host/ssh/secrets.ts";
import { Bus } from "../../src/perception/accessibility/bus.ts";
import { ABOUT, Inquiry } from "../../src/perception/accessibility/inquiry.ts";
import { isImpossibleDay } from "../../src/perception/operate/date-parts.ts";
import { hasTaken } from "../../src/perception/operate/values.ts";
import { RdpError } from "../../src/protocol/errors.ts";
import { FrameReader, writeFrame } from "../../src/protocol/frames.ts";
import { listKept } from "../../src/session/application/kept.ts";
import { Supervisor } from "../../src/session/application/supervisor.ts";
import { findDesktops } from "../../src/session/desktops.ts";
import { isOwnRequest, LOOPBACK } from "../../src/viewer/address.ts";
import { parsePageMessage } from "../../src/viewer/page-messages.ts";
import { decodeFrame, encodeTile, frameHeader } from "../../src/viewer/wire/frames.ts";
import { GREETING, opening, update } from "../rig/scripted-vnc.ts";
import { folder } from "./files.ts";
import { fuzz } from "./harness.ts";

const never = new AbortController().signal;

/** A peer that says this, in pieces, and hangs up. */
function saying(input: Buffer): Duplex {
  let at = 0;
  return new Duplex({
    allowHalfOpen: false,
    write: (_chunk, _encoding, done) => done(),
    read() {
      const piece = input.subarray(at, at + 37 + (at >> 1));
      at += piece.length;
      setImmediate(() => this.push(piece.length > 0 ? piece : null));
    },
  }).on("error", () => {});
}

const frames = new PassThrough();
writeFrame(frames, { type: "hello", build: "é" });
writeFrame(frames, { type: "reply", id: 1 }, Buffer.from("picture"));
fuzz("the broker's frames", {
  samples: [frames.read()],
  async parse(input) {
    const reader = new FrameReader();
    for await (const chunk of saying(input)) reader.read(chunk);
  },
});

fuzz("a viewer's message", {
  samples: [
    '{"type":"pointer","keys":["ctrl"],"at":{"x":1,"y":2},"buttons":["left"]}',
    '{"type":"paste","text":"a\\u00e9"}',
  ],
  parse: (input) => parsePageMessage(`${input}`),
});

fuzz("an Xauthority file", {
  samples: [Buffer.concat([writeAuthority(Buffer.alloc(16, 7)), writeAuthority(Buffer.alloc(2))])],
  parse: (input) => findCookie(input, 0, "web"),
});

fuzz("a login's question", {
  samples: ["(ann@web) Password: "],
  swellings: ["a"],
  parse: (input) => asksForPassword(`${input}`),
});

fuzz("a shell's answers", {
  samples: ["Welcome\nMARK 0 . .\0MARK 1 key a\nb\0MARK 1 . .\0"],
  async parse(input) {
    const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
    const shell = new Shell({ stdin, stdout, stderr }, { name: "the host", closed: never });
    const [marker = ""] = /[0-9a-f]{24}/.exec(stdin.read()) ?? [];
    const answers = shell.run("", never);
    stdout.end(`${input}`.replaceAll("MARK", marker));
    return answers;
  },
});

const answering = (answers: object) =>
  ({ run: async () => answers, background: async () => answers }) as Shell;

fuzz("what a host's tools print", {
  samples: [
    "12 1767225600.5 ./a b.pdf\n3 1767225601.0 ./c\nd",
    "1767225602.1\n1767225600 2026-01-01 00:00:00.5 +0000 2026-01-01 00:00:00.5 +0000 7 12",
    '5 s_1 77 {"version":1}',
  ],
  swellings: ["\n3 ", "1"],
  parse(input) {
    const shell = answering({ files: `${input}`, now: "1767225602.1", answer: `${input}` });
    const probe = new FileProbe(async () => shell);
    return Promise.all([
      ...[sightings(shell, "/", "*", never), listKept(shell, never)],
      ...[probe.stamp("/a"), probe.digest("/a", 1, never)],
    ]);
  },
});

/** A shell that gives each script these answers, which are written `KEY VALUE` with a NUL between them. */
const answeringAll = (input: Buffer) =>
  answering(
    Object.fromEntries(`${input}`.matchAll(/(?:^|\0)([^\0 ]+) ([^\0]*)/g).map(([, ...pair]) => pair)),
  );
const authority = writeAuthority(Buffer.alloc(16, 7)).toString("hex").replaceAll(/../g, " $&");

fuzz("a host's list of displays", {
  samples: [`machine web\0socket.0 trusted\0socket.12 foreign\0file.1 ${authority}:/home/a:b/.Xauthority`],
  swellings: [" 07", ":"],
  async parse(input) {
    const refuse = () => Promise.reject(new RdpError("unreachable", "Refused.", "None."));
    const host = { name: "the host", closed: never, openSocket: refuse } as unknown as Host;
    for (const { number } of await findDesktops(host, answeringAll(input), () => true, never))
      expect(number).toSatisfy(Number.isSafeInteger);
  },
});

fuzz("the supervisor's answers", {
  samples: [
    `owner s_1\0authority ${authority}\0server yes\0app.2. 77 - main /bin/a b\0app.1. 70 3 extra /c`,
    "display 201\0pid 77\0status 3\0pids 70 77\0output bye\0program /bin/a\0folder /tmp/a\0group 70",
  ],
  swellings: ["7", " "],
  async parse(input) {
    const host = { name: "the host", openShell: async () => answeringAll(input) } as unknown as Host;
    const supervisor = await Supervisor.open(host, never);
    const answers = await Promise.allSettled([
      supervisor.adopt("s_1", { folder: "/tmp/a", group: "70" }, false, never),
      supervisor.survey("a", undefined, never),
      supervisor.startDisplay({ width: 1, height: 1 }, "near", never),
      supervisor.launch("app.1.", true, { argv: ["a"], env: {}, cwd: undefined }, never),
      supervisor.exit("app.1."),
      supervisor.processes(undefined, never),
      supervisor.kill("app.1.", never),
    ]);
    for (const each of answers) if (each.status === "rejected") expect(each.reason).toBeInstanceOf(RdpError);
  },
});

const SFTP_VERSION = pack("414", 5, 2, 3);
fuzz("what a login prints before SFTP starts", {
  samples: ["Welcome\r\n\x1b[0m\0\0\0\x05\x02\0\0"],
  swellings: ["\0"],
  async parse(noise) {
    const client = { _protocol: {} };
    const channel = Reflect.construct(sftp.SFTP as never, [client, { outgoing: {} }]) as EventEmitter & {
      push(data: Buffer): void;
    };
    // Noise that has such a packet in it cannot be told from a server.
    if (Buffer.concat([noise, SFTP_VERSION.subarray(0, -1)]).includes(SFTP_VERSION.subarray(4))) return;
    let isReady = false;
    channel.on("ready", () => (isReady = true));
    for await (const chunk of saying(Buffer.concat([noise, SFTP_VERSION]))) channel.push(chunk);
    expect(isReady).toBe(true);
  },
});

const stripes = Buffer.concat([Buffer.alloc(600, 9), Buffer.alloc(600, "abcd")]);
fuzz("a viewer's frame", {
  samples: [
    Buffer.concat([
      frameHeader({ width: 300, height: 9 }),
      encodeTile({ x: 1, y: 2, width: 200, height: 2 }, stripes, 600).subarray(0, 60),
    ]),
    Buffer.concat([
      frameHeader({ width: 9, height: 9 }),
      ...[0, 4].map((x) => encodeTile({ x, y: 0, width: 4, height: 2 }, stripes, 600)),
    ]),
  ],
  parse(input) {
    try {
      const { width, height, tiles } = decodeFrame(input);
      expect(tiles.some(({ rgba }) => rgba.length > 4 * width * height)).toBe(false);
    } catch (error) {
      if (!`${error}`.includes("outside its screen")) throw error;
    }
  },
});

const framed = (...parts: (Buffer | string)[]) => {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([pack("4", bytes.length), bytes]);
};
let agentSays: Buffer;
const agentPath = join(folder, "agent");
const agent = createServer((socket) =>
  socket
    .on("error", () => {})
    .resume()
    .end(agentSays),
).listen(agentPath);
afterAll(() => void agent.close());

fuzz("an SSH agent's keys", {
  samples: [framed(pack("14", 12, 1), framed(framed("ssh-ed25519"), framed("key")), framed("ann@web"))],
  parse(input) {
    agentSays = input;
    return agentKeys(agentPath, never).catch((error) => {
      // The login goes on without such an agent.
      if (!/^it (hung up|refused)$/.test(error.message)) throw error;
    });
  },
});

fuzz("a window's title", {
  samples: [
    Buffer.from("caf\xe9 \x1b-L\xbf\xe0\x1b$(B$+\x1b(B \x1b)I\xb6\x1b%G\xe2\x9c\x94\x1b%@.", "latin1"),
  ],
  swellings: ["\x1b%G", "\x1b"],
  maxBytes: 1024,
  parse: decodeCompoundText,
});

fuzz("a field's value", {
  samples: ["$-1,200.50 net", "2027-12-24T09:30:05", "(030) 12-3"],
  swellings: ["1", ",200", ".50", " "],
  parse: (input) => [
    ...["textbox", "cell", "date", "slider"].map((role) => hasTaken("1200.5", `${input}`, role)),
    hasTaken(`${input}`, "24.12.2027", "date"),
    isImpossibleDay(
      `${input}`,
      [12, 31, 9999, 12, 59, 59, 2].map((most) => ({ most, isFixed: false })),
    ),
  ],
});

fuzz("a request's Host and Origin", {
  samples: ["[::1]:8080"],
  swellings: [":8"],
  parse: (input) => isOwnRequest(LOOPBACK, `${input}`, `http://${input}`),
});

const flushed = (plain: Buffer) => deflateSync(plain, { finishFlush: constants.Z_SYNC_FLUSH });
const zrle = (tiles: Buffer) => update(0, 0, 70, 2, 16, pack("4", flushed(tiles).length), flushed(tiles));
const copied = Buffer.concat([pack("4", 0x1000_0001), flushed(Buffer.from("\0\0\0\x02a\0"))]);
const RAW = update(0, 0, 70, 2, 0, Buffer.alloc(70 * 2 * 4, 9));

async function hearVnc(input: Buffer): Promise<void> {
  const endpoint = {
    ...{ id: "fuzz", name: "the server", encryption: "optional", hasPassword: false },
    password: async () => "password",
    dial: async () => ({ stream: saying(input), isShielded: true }),
  };
  const { closed } = await openVncDesktop(endpoint as unknown as Endpoint, never);
  if (!closed.aborted) await once(closed, "abort");
  if (closed.reason.code !== "disconnected") throw closed.reason;
}

const TILES = [
  Buffer.from([128, 1, 2, 3, 99, 4, 5, 6, 27, 1, 7, 8, 9]),
  Buffer.from([130, 1, 2, 3, 4, 5, 6, 0, 129, 126, 2, 1, 2, 3, 4, 5, 6, 0xaa, 0x55]),
];
const ANSWER = update(0, 1, 1, 1, 0, Buffer.alloc(4));

fuzz("RFB", {
  samples: [
    Buffer.concat([
      ...[opening(70, 2), ANSWER, zrle(TILES[0] as Buffer), update(1, 0, 2, 2, 1, pack("22", 0, 0))],
      ...[update(0, 0, 1, 1, -239, Buffer.alloc(5)), update(3, 1, 0, 0, -232), update(0, 0, 9, 9, -223)],
      ...[pack("1124", 3, 0, 0, 2), Buffer.from("hi"), pack("1124", 3, 0, 0, -copied.length), copied],
      ...[pack("1122", 1, 0, 0, 1), Buffer.alloc(6), pack("1", 2)],
    ]),
    Buffer.concat([GREETING, pack("11", 1, 2), Buffer.alloc(20), opening(70, 2).subarray(-24), RAW]),
  ],
  parse: hearVnc,
});

fuzz("ZRLE's tiles", {
  samples: TILES,
  parse: (input) => hearVnc(Buffer.concat([opening(70, 2), zrle(input)])),
});

fuzz("RDP's negotiation", {
  samples: [Buffer.from("030000130ed000001234000200080002000000", "hex")],
  parse: (input) => securityOf(input, { name: "the server" }),
});

fuzz("FreeRDP's log", {
  samples: ["[1:2] [ERROR][com.freerdp.core] - recv ERRCONNECT_LOGON_FAILURE [0x1]\n [INFO] MonitorReady\n"],
  swellings: ["recv "],
  parse: (input) => new Log().reader()(`${input}`),
});

const reply = (replySerial: number, signature: string, ...body: unknown[]) =>
  dbus.marshall({ serial: replySerial, type: 2, replySerial, signature, body });

fuzz("an app's answers on D-Bus", {
  samples: [
    Buffer.concat([
      Buffer.from("DATA\r\nOK 0123\r\n"),
      reply(1, "s", ":1.9"),
      reply(2, "a(ss)", [[":1.2", "/a/b"]]),
      reply(3, "(iiii)", [1, 2, 3, 4]),
      reply(4, "v", ["a{ss}", [["placeholder", "Name"]]]),
    ]),
  ],
  async parse(input) {
    const inquiry = new Inquiry(new Bus(saying(input)), never);
    const app = [":1.2", "/root"] as const;
    const [children] = await Promise.all([
      inquiry.addresses(ABOUT.children(app)),
      inquiry.box(ABOUT.extents(app)),
      inquiry.text(ABOUT.name(app)),
    ]);
    for (const child of children) await inquiry.number(ABOUT.role(child));
  },
});
