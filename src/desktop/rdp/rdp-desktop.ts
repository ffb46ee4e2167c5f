import { join } from "node:path";
import { bounded, onAbort, scoped } from "../../async/abort.ts";
import { Cleanup, type Closable } from "../../async/cleanup.ts";
import type { Host } from "../../host/host.ts";
import { RdpError } from "../../protocol/errors.ts";
import { logFault } from "../../protocol/log.ts";
import type { Desktop, Dispatch, PrivacyMark } from "../desktop.ts";
import { type Endpoint, Nonsense } from "../endpoint/endpoint.ts";
import { brokerMark } from "../endpoint/privacy-mark.ts";
import type { Size } from "../geometry.ts";
import { keysymsOfText } from "../keysyms.ts";
import { connectTo, openX11Desktop, type X11Display } from "../x11/x11-desktop.ts";
import { startClient } from "./client.ts";
import { RdpClipboard } from "./clipboard.ts";
import { failureOf, lossOf } from "./endings.ts";
import { Frame } from "./frame.ts";
import { RdpInput } from "./input.ts";
import { findFreeRdp } from "./installation.ts";
import { Keys } from "./keys.ts";
import { dependsOnLayout, setLayout, unknownLayout } from "./layout.ts";
import { negotiate, type Terms } from "./negotiation.ts";
import { Relay } from "./relay.ts";

/** An empty display on this machine. Closing it, or the broker's death, ends whatever was started with `env`. */
export interface PrivateDisplay extends Closable {
  host: Host;
  display: X11Display;
  folder: string;
  env: Record<string, string>;
}

export type StartDisplay = (size: Size, signal: AbortSignal) => Promise<PrivateDisplay>;

const DEFAULT_SIZE = { width: 1280, height: 800 };
/** A server that shares a running desktop has a size of its own. There is room for this much, or for --size. */
const ROOM = { width: 5120, height: 2880 };
const FIRST_PICTURE_MS = 8000;
/** After this much silence, a black screen is the picture. */
const BLACK_MS = 2000;
const RESTLESS_MS = 1000;
const QUIET_MS = 150;
const FAREWELL_MS = 1000;

/** A desktop behind an RDP server: FreeRDP's window, in a display that holds nothing else. */
export async function openRdpDesktop(
  endpoint: Endpoint,
  startDisplay: StartDisplay,
  signal: AbortSignal,
): Promise<Desktop> {
  const freeRdp = await findFreeRdp(endpoint.caller);
  const terms = await negotiate(endpoint, signal);
  const password = await passwordFor(endpoint, terms, signal);
  const { size = DEFAULT_SIZE, user = "", keyboard } = endpoint;
  const room = { width: Math.max(size.width, ROOM.width), height: Math.max(size.height, ROOM.height) };
  const closing = new AbortController();
  /** Runs a job that the link's loss cuts short. */
  const live = <T>(cause: AbortSignal, job: (signal: AbortSignal) => Promise<T>): Promise<T> =>
    scoped([closing.signal, cause], job);

  return Cleanup.onFailure(async (cleanup) => {
    const { host, display, folder, env } = cleanup.use(await startDisplay(room, signal));
    const x = cleanup.use(await connectTo(host, display, "messages", signal));
    if (keyboard) await setLayout(keyboard, env, signal);
    // The server repeats a held key by itself.
    x.send("ChangeKeyboardControl", { autoRepeatMode: 0 });
    const [keys, frame] = await Promise.all([
      Keys.trim(x),
      Frame.open(x, (size) => closing.abort(tooLarge(endpoint, size, room))),
      x.internAtoms(),
    ]);
    const socket = join(folder, "relay");
    const relay = cleanup.use(await Relay.open(socket, endpoint));
    const { log, ended } = cleanup.use(
      startClient({ freeRdp, terms, socket, user, size, keyboard }, password, env),
    );
    let isShown = false;
    ended.then(() =>
      closing.abort(isShown ? lossOf(log, endpoint) : (relay.failure ?? failureOf(log, endpoint))),
    );

    await live(signal, (signal) => frame.shown(signal));
    isShown = true;
    relay.allowAnother();
    const clipboard = new RdpClipboard(x, log, endpoint);
    await live(signal, async (signal) => {
      await Promise.race([frame.painted(signal), relay.rests(BLACK_MS, FIRST_PICTURE_MS, signal)]);
      await relay.rests(QUIET_MS, RESTLESS_MS, signal);
    });
    await frame.countDrawings();
    // As a shared one, since a window manager would fit the window to the screen and not the screen to the window.
    const local = cleanup.use(await openX11Desktop(host, { ...display, kind: "shared" }, signal));
    const privacy = await privacyOf(endpoint, local, clipboard, closing.signal);
    const input = new RdpInput({ local, frame, relay, clipboard, keys });
    if (log.hasGraphicsPipeline) await live(signal, (signal) => input.wakeKeyboard(signal));
    closing.signal.throwIfAborted();

    let closed: Promise<void> | undefined;
    onAbort(local.closed, () => closing.abort(lossOf(log, endpoint)));
    onAbort(closing.signal, () => {
      closed = cleanup.close().catch((error) => logFault("ending FreeRDP", error));
    });
    const sent = <T>(dispatch: Dispatch, job: (dispatch: Dispatch) => Promise<T>): Promise<T> =>
      live(dispatch.signal, (signal) => job({ ...dispatch, signal }));
    // GNOME and FreeRDP's server pay no heed to the layout that a client names. Both have the pipeline.
    const isGuess = (keysym: number): boolean =>
      !keyboard && log.hasGraphicsPipeline && dependsOnLayout(keysym);
    const release = async (): Promise<void> => {
      await local.release();
      await frame.drained(closing.signal);
    };
    return {
      get capabilities() {
        const features = [log.hasGraphicsPipeline && "gfx", log.hasClipboard && "clipboard"].filter(
          (name) => name !== false,
        );
        return {
          exactSync: false,
          acknowledge: false,
          clipboard: log.hasClipboard,
          managesWindows: false,
          negotiated: { security: terms.security, certificate: terms.fingerprint, features },
        };
      },
      closed: closing.signal,
      pixels: local.pixels,
      cursor: local.cursor,
      privacy,
      survey: async (signal) => ({ ...(await live(signal, local.survey)), focus: undefined, surfaces: [] }),
      // Only xrdp is known to have it right, and only that has a clipboard without the pipeline.
      get missesSideways() {
        return log.hasGraphicsPipeline || !log.hasClipboard;
      },
      hasKey: (keysym) => keys.has(keysym) && !isGuess(keysym),
      async checkPaste(text, signal) {
        if (!log.hasClipboard && keysymsOfText(text).some(isGuess)) throw unknownLayout();
        await live(signal, (signal) => clipboard.check(text, signal));
      },
      async perform(actions, dispatch) {
        if (actions.some((action) => action.type === "key" && isGuess(action.keysym))) throw unknownLayout();
        await sent(dispatch, (dispatch) => input.perform(actions, dispatch));
      },
      async type(keysyms, dispatch, onSent) {
        if (keysyms.some(isGuess)) throw unknownLayout();
        return sent(dispatch, (dispatch) => input.type(keysyms, dispatch, onSent));
      },
      paste: (text, dispatch) => sent(dispatch, (dispatch) => input.paste(text, dispatch)),
      acknowledge: async () => false,
      isHeld: local.isHeld,
      release,
      readClipboard: (signal) =>
        live(signal, (signal) => input.copied(signal).then(() => clipboard.read(signal))),
      async writeClipboard(text, signal) {
        await live(signal, (signal) => clipboard.write(text, signal));
      },
      readClipboardImage: (signal) => live(signal, local.readClipboardImage),
      writeClipboardImage: () => Promise.reject(noImages()),
      followCopies: local.followCopies,
      async close() {
        await bounded(FAREWELL_MS, closing.signal, release).catch(() => {});
        closing.abort(new RdpError("disconnected", "The session was closed.", "Connect again."));
        await closed;
      },
    };
  });
}

/** The private display goes with its link, so the mark cannot be kept there. */
async function privacyOf(
  endpoint: Endpoint,
  local: Desktop,
  clipboard: RdpClipboard,
  closed: AbortSignal,
): Promise<PrivacyMark> {
  const mark = brokerMark(endpoint, closed, () => {
    if (mayHoldSecret) clipboard.write("", closed).catch(() => {});
    mayHoldSecret = false;
  });
  let mayHoldSecret = mark.isSet;
  await local.followCopies(() => {
    mayHoldSecret ||= mark.isSet;
  });
  return mark;
}

/** NLA cannot do without one. After plain TLS the server shows a login screen of its own, if it wants to. */
async function passwordFor(endpoint: Endpoint, { security }: Terms, signal: AbortSignal): Promise<string> {
  if (security === "NLA" && !endpoint.user)
    throw new RdpError("auth_failed", `${endpoint.name} wants a user name.`, "Give it as --user.");
  return security === "NLA" || endpoint.hasPassword ? endpoint.password(signal) : "";
}

function tooLarge(endpoint: Endpoint, { width, height }: Size, room: Size): RdpError {
  return new Nonsense(
    endpoint,
    `has a screen of ${width}x${height}, and there is room for ${room.width}x${room.height} unless --size is larger`,
  );
}

function noImages(): RdpError {
  return new RdpError(
    "unsupported",
    "Only text can be put on the clipboard over RDP.",
    "Upload the image as a file.",
  );
}
