import { locate, output } from "../../../test/rig/programs.ts";
import { application, Session } from "../../../test/rig/session.ts";
import { interleave, time } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";

export default async function status({ cli, sshd }: Stage): Promise<Row[]> {
  const session = await Session.connect(cli, [...sshd.flags(), ...application(locate("xlogo"))]);
  const medians = await interleave(
    { rounds: 60, warmUps: 3 },
    {
      ours: () => time(() => session.status()),
      peer: () => time(() => output(process.execPath, ["-e", "0"], { env: cli.env })),
    },
  );
  return [{ name: "`status`", ...medians, peerName: "node -e 0", target: { extraMs: 12 } }];
}
