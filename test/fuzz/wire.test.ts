import { once } from "node:events";
import { Duplex, PassThrough } from "node:stream";
import { constants, deflateSync } from "node:zlib";
import dbus from "dbus-native/lib/message.js";
import type { Endpoint } from "../../src/desktop/endpoint/endpoint.ts";
import { Log } from "../../src/desktop/rdp/log.ts";
import { securityOf } from "../../src/desktop/rdp/negotiation.ts";
import { openVncDesktop } from "../../src/desktop/vnc/vnc-desktop.ts";
import { pack } from "../../src/desktop/vnc/wire.ts";
import { findCookie, writeAuthority } from "../../src/desktop/x11/xauthority.ts";
import { Shell } from "../../src/host/shell.ts";
import { asksForPassword } from "../../src/host/ssh/secrets.ts";
import { Bus } from "../../src/perception/accessibility/bus.ts";
import { ABOUT, Inquiry } from "../../src/perception/accessibility/inquiry.ts";
import { FrameReader, writeFrame } from "../../src/protocol/frames.ts";
import { parsePageMessage } from "../../src/viewer/page-messages.ts";
import { GREETING, opening, update } from "../rig/scripted-vnc.ts";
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
