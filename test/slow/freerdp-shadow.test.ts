import { conformance } from "../conformance/suite.ts";
import { startShadow } from "../rig/rdp.ts";

conformance(startShadow, {
  status: { protocol: "rdp", capabilities: { security: "NLA", clipboard: false, features: ["gfx"] } },
  clipboard: { refusal: "unsupported" },
});
