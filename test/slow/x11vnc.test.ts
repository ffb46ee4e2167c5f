import { conformance } from "../conformance/suite.ts";
import { startX11vnc } from "../rig/vnc.ts";

conformance(startX11vnc, { status: { protocol: "vnc" }, clipboard: true, copyMs: 40_000 });
