import { abortable, onAbort, within } from "../../async/abort.ts";
import type { Host, Traffic } from "../../host/host.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Desktop } from "../desktop.ts";
import { X11Clipboard } from "./clipboard.ts";
import { XConnection } from "./connection.ts";
import { X11Cursor } from "./cursor.ts";
import { Devices, type Residue } from "./devices.ts";
import { X11Input } from "./input.ts";
import { X11Pixels } from "./pixels.ts";
import { X11PrivacyMark } from "./privacy-mark.ts";
import { watchSelection } from "./selection-watch.ts";
import { WindowManager } from "./window-manager.ts";
import { EVENT_MASK } from "./wire.ts";

export interface X11Display {
  number: number;
  screen: number;
  cookie?: Buffer;
  /** In a display of our own we manage the windows. A shared one has its own manager, and a person. */
  kind: "own" | "shared";
  residue: Residue;
}

const FAREWELL_MS = 2000;

export function socketOf(display: number): string {
  return `/tmp/.X11-unix/X${display}`;
}

/** Opens two connections, so that input and window management never wait behind an image. */
export async function openX11Desktop(host: Host, display: X11Display, signal: AbortSignal): Promise<Desktop> {
  const closing = new AbortController();
  const connect = async (traffic: Traffic): Promise<XConnection> => {
    const stream = await host.openSocket(socketOf(display.number), traffic, signal).catch((error) => {
      if (!(error instanceof RdpError) || error.code !== "unreachable") throw error;
      throw new RdpError(
        "display_unavailable",
        `Cannot open display :${display.number}: ${error.message}`,
        error.hint,
        { reason: "socket_refused" },
      );
    });
    const address = { ...display, name: `:${display.number} on ${host.name}` };
    const x = await XConnection.open(stream, address, host.closed, signal);
    onAbort(x.closed, () => closing.abort(x.closed.reason));
    onAbort(closing.signal, () => x.close());
    return x;
  };

  try {
    const [{ pixels, privacy, followCopies }, { x, devices, windows }] = await abortable(
      Promise.all([connect("pixels").then(watch), connect("messages").then((x) => takeControl(x, display))]),
      signal,
    );
    const input = new X11Input(x, devices);
    const clipboard = new X11Clipboard(x, input, display.kind === "shared");
    return {
      capabilities: { exactSync: true, acknowledge: true, clipboard: true },
      closed: closing.signal,
      pixels,
      cursor: new X11Cursor(x),
      privacy,
      windows,
      perform: (actions, dispatch) => input.perform(actions, dispatch),
      type: (keysyms, dispatch, onSent) => input.type(keysyms, dispatch, onSent),
      paste: (text, dispatch) => clipboard.paste(text, dispatch),
      acknowledge: (signal) => input.acknowledge(signal),
      isHeld: (button) => input.isHeld(button),
      release() {
        devices.release();
        return x.sync();
      },
      readClipboard: (signal) => clipboard.read(signal),
      writeClipboard: (text, signal) => clipboard.write(text, signal),
      followCopies,
      async close() {
        await input.close();
        await within(FAREWELL_MS, x.sync()).catch(() => {});
        x.close();
      },
    };
  } catch (error) {
    closing.abort(error);
    throw error;
  }
}

async function watch(x: XConnection): Promise<Pick<Desktop, "pixels" | "privacy" | "followCopies">> {
  // In this order, since the mark asks for more of the root window's events.
  const [pixels, privacy] = await Promise.all([X11Pixels.start(x), X11PrivacyMark.open(x)]);
  return { pixels, privacy, followCopies: (listener) => watchSelection(x, "CLIPBOARD", listener) };
}

async function takeControl(
  x: XConnection,
  display: X11Display,
): Promise<{ x: XConnection; devices: Devices; windows?: WindowManager }> {
  const manage = async (): Promise<WindowManager | undefined> => {
    await x.internAtoms();
    if (display.kind === "own") {
      // A key whose release is lost with the link would otherwise repeat for ever.
      x.send("ChangeKeyboardControl", { autoRepeatMode: 0 });
      return WindowManager.start(x);
    }
    // Apps send their answer to a ping to the root window.
    x.send("ChangeWindowAttributes", x.root, { eventMask: EVENT_MASK.substructureNotify });
    return undefined;
  };
  const [devices, windows] = await Promise.all([Devices.open(x, display.residue), manage()]);
  return { x, devices, windows };
}
