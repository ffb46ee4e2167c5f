import { conformance } from "../conformance/suite.ts";
import { startGnome } from "../rig/gnome.ts";

conformance(startGnome, {
  status: { protocol: "rdp", capabilities: { security: "NLA", features: ["gfx", "clipboard"] } },
  clipboard: true,
  isWayland: true,
  colourError: 32,
});
