import { startDesktop } from "../../../test/rig/desktop.ts";
import { countColours, readPng } from "../../../test/rig/pixels.ts";
import { locate } from "../../../test/rig/programs.ts";
import { application, type Connected, type Screenshot } from "../../../test/rig/session.ts";
import { until } from "../../../test/rig/until.ts";
import { interleave, time } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";

export default async function connect(stage: Stage): Promise<Row[]> {
  const { cli, sshd, ports } = stage;
  const { display } = stage.own(await startDesktop());

  /** Until the window has been drawn. */
  async function ours(broker: "running" | "stopped") {
    if (broker === "running") await cli.ok(["sessions"]);
    const gedit = application(locate("gedit"), "--standalone");
    const started = performance.now();
    const { session } = await cli.ok<Connected>(["connect", ...sshd.flags(ports.WAN), ...gedit]);
    const elapsed = performance.now() - started;
    const { path } = await cli.ok<Screenshot>(["screenshot", "--session", session, "--out", "first.png"]);
    if (countColours(await readPng(path)) < 50) throw new Error("connect returned before gedit had drawn.");
    await cli.ok(["broker", "stop", "--force"]);
    return elapsed;
  }

  /** Only until the window is mapped, and with no bus to start: both favour the peer. */
  async function peer() {
    const gedit = "DBUS_SESSION_BUS_ADDRESS=disabled: NO_AT_BRIDGE=1 exec gedit --standalone";
    const spy = display.start("xprop", ["-root", "-spy", "_NET_CLIENT_LIST"]);
    const hasWindow = () => /0x\w+\n$/.test(spy.printed().stdout);
    await until(() => spy.printed().stdout && !hasWindow());
    const elapsed = await time(async () => {
      display.start("ssh", ["-X", "-o", "ForwardX11Trusted=yes", ...sshd.sshArgs(ports.WAN), gedit]);
      await until(hasWindow, { intervalMs: 5, timeoutMs: 60_000 });
    });
    await display.window("gedit");
    await display.stopClients();
    return elapsed;
  }

  const medians = await interleave(
    { rounds: 5 },
    { cold: () => ours("stopped"), warm: () => ours("running"), peer },
  );
  const against = { peer: medians.peer, peerName: "ssh -X gedit", target: { timesFaster: 3 } };
  return [
    {
      name: "`connect` to gedit's first window, broker not yet running, WAN",
      ours: medians.cold,
      ...against,
    },
    { name: "`connect` to gedit's first window, broker running, WAN", ours: medians.warm, ...against },
  ];
}
