import { conformance } from "../conformance/suite.ts";
import { startKrfb } from "../rig/krfb.ts";

conformance(startKrfb, {
  status: { protocol: "vnc", capabilities: { security: "VncAuth" } },
  clipboard: true,
});
