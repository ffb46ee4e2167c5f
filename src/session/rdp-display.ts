import { join } from "node:path";
import { Cleanup } from "../async/cleanup.ts";
import type { OpenEndpoint } from "../desktop/endpoint/endpoint.ts";
import { openRdpDesktop, type StartDisplay } from "../desktop/rdp/rdp-desktop.ts";
import { LocalHost } from "../host/local/local-host.ts";
import { placeBesideApp } from "./application/placement.ts";
import { Supervisor } from "./application/supervisor.ts";

/** Gives FreeRDP a new display for each link, under the same supervisor that an app would have. */
export const openRdp: OpenEndpoint = (endpoint, signal) => {
  const { caller, sessionId } = endpoint;
  const startDisplay: StartDisplay = (size, signal) =>
    Cleanup.onFailure(async (cleanup) => {
      const host = new LocalHost({ ...caller, cwd: "/" });
      const supervisor = cleanup.use(await Supervisor.open(host, signal));
      const { display, xauthority, workplace } = await placeBesideApp(
        supervisor,
        { sessionId, size },
        signal,
      );
      const { folder } = workplace;
      // Nothing of the user's reaches it: no proxy, and no certificate that FreeRDP was once told to trust.
      const env = {
        PATH: `${caller.env.PATH}:/usr/bin:/bin`,
        HOME: join(folder, "run"),
        TMPDIR: join(folder, "run"),
        DISPLAY: `:${display.number}`,
        XAUTHORITY: xauthority,
        RDPCLI_OWNER: `${folder}:freerdp`,
      };
      return { host, display, folder, env, close: () => supervisor.close() };
    });
  return openRdpDesktop(endpoint, startDisplay, signal);
};
