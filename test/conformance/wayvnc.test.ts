import { expect } from "vitest";
import { startWayvnc } from "../rig/vnc.ts";
import { conformance } from "./suite.ts";

const certificate = expect.stringMatching(/^[0-9a-f]{64}$/);

conformance(startWayvnc, {
  status: { protocol: "vnc", capabilities: { security: "X509Plain", certificate } },
  clipboard: true,
  isWayland: true,
});
