/** Where a server is known to depart from the protocol, in ways that it does not announce. */
export interface Dialect {
  /** Whether its old clipboard, which should be Latin-1, is handed to apps as UTF-8. */
  takesUtf8: boolean;
  /** Whether it announces the extended clipboard, and then ignores what is sent by it. */
  feignsExtended: boolean;
  /** Whether it presses whichever key bears a character, with no care for that character's level in the layout. */
  ignoresLevels: boolean;
  missesSideways: boolean;
  mayBeWayland: boolean;
  /** Whether news of a copy may take many seconds. */
  tellsLate: boolean;
  /** The `performance.now()` from which it is sure to heed the clipboard. */
  clipboardFrom: number;
}

/** x11vnc waits up to 45 s for a display manager to be gone, and looks at its clock once a second or two. */
const X11VNC_CLIPBOARD_MS = 48_000;

export function dialectOf(desktopName: string, identity: string, linkedAt: number): Dialect {
  // x11vnc can be given any name, and says only which library it is built on.
  const isLibVnc = identity.includes("LibVNCServer");
  const isKrfb = isLibVnc && desktopName.endsWith("(shared desktop)");
  const isX11vnc = isLibVnc && !isKrfb;
  const isWayvnc = desktopName === "WayVNC";
  return {
    takesUtf8: isLibVnc || isWayvnc,
    feignsExtended: isLibVnc,
    ignoresLevels: isKrfb,
    missesSideways: isLibVnc || isWayvnc,
    mayBeWayland: isWayvnc || isKrfb,
    tellsLate: isX11vnc,
    clipboardFrom: linkedAt + (isX11vnc ? X11VNC_CLIPBOARD_MS : 0),
  };
}
