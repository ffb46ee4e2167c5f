import { expect } from "vitest";
import { startTigerVnc } from "../rig/vnc.ts";
import { conformance } from "./suite.ts";

const features = expect.arrayContaining(["zrle", "cursor", "extended_clipboard"]);

conformance(startTigerVnc, {
  status: {
    protocol: "vnc",
    capabilities: { windows: false, security: "None", certificate: null, features },
  },
  clipboard: true,
  scrollsSideways: true,
});
