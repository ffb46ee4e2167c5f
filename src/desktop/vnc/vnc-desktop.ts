import { abortable, within } from "../../async/abort.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Desktop } from "../desktop.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";
import { brokerMark } from "../endpoint/privacy-mark.ts";
import { chord } from "../gestures.ts";
import { KEY } from "../keysyms.ts";
import { EXTENDED_CLIPBOARD, VncClipboard } from "./clipboard.ts";
import { Connection } from "./connection.ts";
import { type Dialect, dialectOf } from "./dialect.ts";
import { logIn } from "./handshake.ts";
import { VncInput } from "./input.ts";
import { ENCODINGS, SET_PIXEL_FORMAT, VncPixels } from "./pixels.ts";
import { pack, printable } from "./wire.ts";

const FAREWELL_MS = 2000;
const MAX_NAME_BYTES = 4096;
/** Unlike Ctrl+V, this pastes in terminals too: servers offer their text as the primary selection as well. */
const PASTE = chord([KEY.shift, KEY.insert]);

export async function openVncDesktop(endpoint: Endpoint, signal: AbortSignal): Promise<Desktop> {
  const life = new AbortController();
  try {
    return await abortable(open(endpoint, life), signal);
  } catch (error) {
    life.abort(error);
    throw error;
  }
}

async function open(endpoint: Endpoint, life: AbortController): Promise<Desktop> {
  const { wire, security, certificate } = await logIn(endpoint, life.signal);
  const connection = new Connection(wire, endpoint, life);
  // Shared, so that no other viewer is thrown out.
  wire.send(pack("1", 1));
  const init = await wire.bytes(24);
  if (init.readUInt32BE(20) > MAX_NAME_BYTES) throw connection.nonsense("has a name of no sane length");
  const desktopName = printable(await wire.bytes(init.readUInt32BE(20)));
  const linkedAt = performance.now();

  const pixels = new VncPixels(connection, { width: init.readUInt16BE(0), height: init.readUInt16BE(2) });
  const dialect = (): Dialect => dialectOf(desktopName, pixels.identity, linkedAt);
  const input = new VncInput(connection, pixels, dialect);
  const clipboard = new VncClipboard(connection, dialect);
  const offered = [...Object.values(ENCODINGS), EXTENDED_CLIPBOARD];
  wire.send(SET_PIXEL_FORMAT, pack("112", 2, 0, offered.length), ...offered.map((each) => pack("4", each)));
  connection.listen({
    0: () => pixels.readUpdate(),
    // A colour map, which true colour has no use for, and the bell.
    1: async () => wire.skip((await wire.bytes(5)).readUInt16BE(3) * 6),
    2: async () => {},
    3: () => clipboard.readMessage(),
  });
  await pixels.sync();

  const { closed } = connection;
  const writeClipboard = async (text: string, signal: AbortSignal): Promise<void> => {
    await clipboard.prepare(text, signal);
    clipboard.write(text);
    await abortable(pixels.sync(), signal);
  };
  const privacy = brokerMark(endpoint, closed, () => clipboard.wipe());
  privacy.changes.listen(() => privacy.isSet && clipboard.spare());
  return {
    get capabilities() {
      const features = [...pixels.features, ...(clipboard.isExtended ? ["extended_clipboard"] : [])].sort();
      const negotiated = { security, certificate, features };
      return { exactSync: false, acknowledge: false, clipboard: true, managesWindows: false, negotiated };
    },
    closed,
    pixels,
    cursor: pixels.cursor,
    privacy,
    async survey() {
      closed.throwIfAborted();
      return { pointer: pixels.cursor.at ?? { x: 0, y: 0 }, focus: undefined, surfaces: [] };
    },
    get missesSideways() {
      return dialect().missesSideways;
    },
    hasKey: (keysym) => input.hasKey(keysym),
    perform: (actions, dispatch) => input.perform(actions, dispatch),
    type: (keysyms, dispatch, onSent) => input.type(keysyms, dispatch, onSent).then(() => false),
    checkPaste: (text, signal) => clipboard.prepare(text, signal),
    async paste(text, dispatch) {
      await clipboard.prepare(text, dispatch.signal);
      await dispatch.check?.();
      await writeClipboard(text, dispatch.signal);
      await input.perform(PASTE, dispatch);
      return "unknown";
    },
    acknowledge: async () => false,
    isHeld: (button) => input.isHeld(button),
    release() {
      input.release();
      return pixels.sync();
    },
    async readClipboard(signal) {
      await abortable(pixels.sync(), signal);
      return clipboard.read(signal);
    },
    writeClipboard,
    readClipboardImage: async () => undefined,
    async writeClipboardImage() {
      throw new RdpError("unsupported", "VNC's clipboard carries only text.", "Upload the image as a file.");
    },
    followCopies: async (listener) => clipboard.copies.listen(listener),
    async close() {
      input.release();
      await within(FAREWELL_MS, pixels.sync()).catch(() => {});
      connection.close();
    },
  };
}
