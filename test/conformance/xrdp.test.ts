import { startXrdp } from "../rig/rdp.ts";
import { conformance } from "./suite.ts";

conformance(startXrdp, {
  status: { protocol: "rdp", capabilities: { security: "TLS", clipboard: true, features: ["clipboard"] } },
  clipboard: true,
  scrollsSideways: true,
  lacksEmoji: true,
});
