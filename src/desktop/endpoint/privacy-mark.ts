import { onAbort } from "../../async/abort.ts";
import { Changes } from "../../async/changes.ts";
import type { PrivacyMark } from "../desktop.ts";
import type { Endpoint } from "./endpoint.ts";

const marked = new Set<string>();
const news = new Changes();

/**
 * A VNC or RDP server has nowhere to keep a mark, so the broker keeps it for all its sessions on that server.
 * `wipe` empties this link's clipboard, and runs before any of them may look again.
 */
export function brokerMark({ id }: Endpoint, closed: AbortSignal, wipe: () => void): PrivacyMark {
  const changes = new Changes();
  let wasSet = marked.has(id);
  const stop = news.listen(() => {
    if (wasSet === marked.has(id)) return;
    wasSet = !wasSet;
    if (!wasSet) wipe();
    changes.notify();
  });
  onAbort(closed, stop);
  return {
    changes,
    get isSet() {
      return marked.has(id);
    },
    async write(on) {
      closed.throwIfAborted();
      marked[on ? "add" : "delete"](id);
      news.notify();
    },
  };
}
