import { abortable, within } from "../../async/abort.ts";
import { Changes } from "../../async/changes.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Dispatch } from "../desktop.ts";
import { chord } from "../gestures.ts";
import { KEY, keysymOfCharacter } from "../keysyms.ts";
import type { X11Clipboard } from "./clipboard.ts";
import type { XConnection } from "./connection.ts";
import { type Focus, type FocusedWindow, isXterm } from "./focus.ts";
import type { X11Input } from "./input.ts";
import type { Fetch, Selection } from "./selection.ts";

export interface PasteTools {
  x: XConnection;
  focus: Focus;
  input: X11Input;
  clipboard: X11Clipboard;
  /** On a shared display the clipboard is a person's, and a paste only borrows it. */
  isShared: boolean;
}

/** Terminals pass Ctrl+V on to the program inside them. */
const TERMINALS =
  /term(inal|inator)?($|[^a-z])|konsole|alacritty|kitty|tilix|guake|yakuake|kgx|gnome\.console|ptyxis|ghostty|^st(-256color)?$/i;
/** How long after it has taken the key an app may still come for the text. */
const FETCH_MS = 2000;
const RESTORE_MS = 2000;

/** Offers text, presses the focused app's paste key, and sees who comes for it. */
export async function paste(tools: PasteTools, text: string, dispatch: Dispatch): Promise<true | "unknown"> {
  const { x, input, clipboard, isShared } = tools;
  const { signal } = dispatch;
  const [window] = await abortable(Promise.all([tools.focus.find(), dispatch.check?.()]), signal);
  if (!window)
    throw new RdpError(
      "not_delivered",
      "No window has the keyboard focus.",
      "Click where the text should go.",
    );
  const { selection, keys } = wayToPaste(window, clipboard);
  const earlier = isShared ? await selection.copy(signal) : undefined;

  const offer = clipboard.offerOf(text);
  const hint = x.atoms["x-kde-passwordManagerHint"];
  // Clipboard managers keep what carries this mark out of their history.
  if (isShared) offer.set(hint, { type: hint, format: 8, data: Buffer.from("secret") });
  const fetchers: (Fetch & { pid: Promise<number | undefined> })[] = [];
  const fetches = new Changes();
  try {
    await selection.own(offer, signal, (fetch) => {
      if (fetch.target !== hint)
        fetchers.push({ ...fetch, pid: x.processOf(fetch.requestor).catch(() => undefined) });
      fetches.notify();
    });
    const sending = (): void => {
      dispatch.sending();
      fetchers.length = 0;
    };
    await input.perform(chord(keys), { ...dispatch, sending });
    await input.acknowledge(signal, window);
    const byApp = (): Fetch[] => fetchers.filter(({ requestor }) => x.sameClient(requestor, window.id));
    if (await fetches.until(() => byApp().length > 0, signal, FETCH_MS)) {
      const wholes = await abortable(Promise.all(byApp().map(({ isWhole }) => isWhole)), signal);
      await input.acknowledge(signal, window);
      return wholes.includes(true) || "unknown";
    }
    // The app may have used a second connection, or have got the text from a manager that took it over.
    const [appPid, ...pids] = await abortable(
      Promise.all([x.processOf(window.id), ...fetchers.map(({ pid }) => pid)]),
      signal,
    );
    if (pids.some((pid) => !pid || !appPid || pid === appPid) || !(await selection.isOurs(signal)))
      return "unknown";
    throw new RdpError(
      "not_delivered",
      "The paste key was pressed, but the focused app did not fetch the text.",
      "Take a screenshot and click in a text field, or use --method keys.",
    );
  } finally {
    // Unless the person has copied something newer. This runs after a time-out too.
    const restore = async (): Promise<unknown> =>
      earlier && (await selection.isOurs(x.closed)) && selection.own(earlier, x.closed);
    await within(RESTORE_MS, restore());
  }
}

function wayToPaste(
  window: FocusedWindow,
  { clipboard, primary }: X11Clipboard,
): { selection: Selection; keys: number[] } {
  if (isXterm(window) || /rxvt/i.test(window.className))
    return { selection: primary, keys: [KEY.shift, KEY.insert] };
  const modifiers = TERMINALS.test(window.className) ? [KEY.control, KEY.shift] : [KEY.control];
  return { selection: clipboard, keys: [...modifiers, keysymOfCharacter("v")] };
}
