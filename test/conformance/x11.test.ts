import { startDesktop } from "../rig/desktop.ts";
import { conformance } from "./suite.ts";

conformance(
  async () => {
    const { flags, display, stop } = await startDesktop();
    return { flags: ["--local", ...flags], env: display.env, pixels: () => display.pixels(), stop };
  },
  {
    status: { protocol: "x11", capabilities: { windows: true, acknowledge: true } },
    clipboard: true,
    scrollsSideways: true,
  },
);
