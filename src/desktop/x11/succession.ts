import type { XConnection } from "./connection.ts";
import { CURRENT_TIME, NONE } from "./wire.ts";

/**
 * Marks a connection with a selection of this name, and ends the one that had it. After a silent loss of the
 * link, sshd holds an old connection for hours, with its claim on the windows and the clipboard, and might
 * still deliver input that was given up for lost.
 */
export async function succeed(x: XConnection, name: string): Promise<void> {
  const selection = await x.query("InternAtom", false, name);
  const predecessor = await x.query("GetSelectionOwner", selection);
  if (predecessor !== NONE) x.send("KillClient", predecessor);
  // The server gives a closed connection's ids to the next program, but no program gets as far as the last one.
  const marker = x.createHiddenWindow(x.display.resource_base | x.display.resource_mask);
  x.send("SetSelectionOwner", marker, selection, CURRENT_TIME);
}
