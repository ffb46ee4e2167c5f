import { attachTo } from "../../../test/e2e/agents.ts";
import { locate } from "../../../test/rig/programs.ts";
import { application, Session } from "../../../test/rig/session.ts";
import { interleave, type Trial, time } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";

export default async function audit(stage: Stage): Promise<Row[]> {
  async function trialWith(level: string): Promise<Trial> {
    const flags = [...stage.sshd.flags(), ...application(locate("xlogo")), "--audit", level];
    const session = await attachTo(stage.own(await Session.connect(stage.cli, flags)));
    return async () => {
      const view = await session.screenshot();
      return time(() => view.click({ x: 300, y: 200, screenshot: false }));
    };
  }
  const [off, on, screenshots] = [
    await trialWith("off"),
    await trialWith("on"),
    await trialWith("screenshots"),
  ];
  const medians = await interleave({ rounds: 600, warmUps: 50 }, { off, on, screenshots });
  const peer = { peer: medians.off, peerName: "the same with `--audit off`" };
  return [
    {
      name: "a click with the audit log, SDK, loopback",
      ours: medians.on,
      ...peer,
      target: { extraMs: 0.5 },
    },
    { name: "a click with `--audit screenshots`, SDK, loopback", ours: medians.screenshots, ...peer },
  ];
}
