/** Where a server is known to depart from the protocol, in ways that it does not announce. */
export interface Dialect {
  /** Whether its old clipboard, which should be Latin-1, is handed to apps as UTF-8. */
  takesUtf8: boolean;
  /** Whether it announces the extended clipboard, and then ignores what is sent by it. */
  feignsExtended: boolean;
  /** What it takes in place of an empty clipboard, if it ignores one. */
  blank: string;
  /** The `performance.now()` from which it is sure to heed the clipboard. */
  clipboardFrom: number;
}

/** x11vnc waits up to 45 s for a display manager to be gone, and looks at its clock once a second or two. */
const X11VNC_CLIPBOARD_MS = 48_000;

export function dialectOf(desktopName: string, identity: string, linkedAt: number): Dialect {
  const isX11vnc = /^(x11vnc|unknown)\b/.test(identity);
  const isWayvnc = desktopName === "WayVNC";
  return {
    takesUtf8: isX11vnc || isWayvnc,
    feignsExtended: isX11vnc,
    blank: isWayvnc ? " " : "",
    clipboardFrom: linkedAt + (isX11vnc ? X11VNC_CLIPBOARD_MS : 0),
  };
}
