import { WebSocket } from "ws";
import { PROTOCOL } from "../../../src/viewer/wire/messages.ts";

/** Opens a viewer's socket as its page does. `key` tells one page from another. */
export function openViewerSocket(url: string, key: string): WebSocket {
  const { origin, hash } = new URL(url);
  return new WebSocket(`${origin.replace("http", "ws")}/socket`, [PROTOCOL, hash.slice(1), key]);
}
