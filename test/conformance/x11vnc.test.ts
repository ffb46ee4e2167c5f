import { startX11vnc } from "../rig/vnc.ts";
import { conformance } from "./suite.ts";

// Its clipboard works only after 45 s, which the slow suite waits for.
conformance(startX11vnc, {
  status: { protocol: "vnc", capabilities: { security: "VncAuth" } },
  clipboard: { refusal: "timeout" },
});
