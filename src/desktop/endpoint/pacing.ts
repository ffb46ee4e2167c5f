import { RdpError } from "../../protocol/errors.ts";

/** A keyboard whose only feedback is the screen. */
export interface Typist {
  /** Resolves when the piece is on its way. `before` keysyms have gone already. */
  send(piece: number[], before: number): Promise<void>;
  /** How often the server has drawn so far. */
  drawings(): number;
  /** Whether it draws more often than `count` within `ms`. */
  drawsPast(count: number, ms: number): Promise<boolean>;
  mayBeWayland: boolean;
}

const PIECE = 32;
/** How long a piece waits for a sign that the app has got to the one before. */
const ECHO_MS = 50;
/** A Wayland compositor ends an app that falls a few hundred events behind, so no more pieces than this go unseen. */
const MAX_UNSEEN = 2;
const STALL_MS = 5000;

/** Types no faster than the app shows the text. */
export async function typeInStep(keysyms: number[], typist: Typist): Promise<void> {
  for (let sent = 0, unseen = 0; sent < keysyms.length; sent += PIECE) {
    const drawings = typist.drawings();
    await typist.send(keysyms.slice(sent, sent + PIECE), sent);
    if (sent + PIECE >= keysyms.length) return;
    const mustWait = typist.mayBeWayland && ++unseen >= MAX_UNSEEN;
    if (await typist.drawsPast(drawings, mustWait ? STALL_MS : ECHO_MS)) unseen = 0;
    else if (mustWait) {
      throw new RdpError(
        "not_delivered",
        "The screen shows nothing of what was typed, so the rest was held back. Wayland ends an app that falls behind.",
        "Take a screenshot, or paste the text with `linux text`.",
      );
    }
  }
}
