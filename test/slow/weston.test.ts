import { conformance } from "../conformance/suite.ts";
import { startWeston } from "../rig/rdp.ts";

conformance(startWeston, {
  status: { protocol: "rdp", capabilities: { security: "TLS", clipboard: false, features: [] } },
  clipboard: { refusal: "unsupported" },
  isWayland: true,
  losesSeat: true,
});
