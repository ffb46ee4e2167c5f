import { join } from "node:path";
import { until } from "../../../test/rig/until.ts";
import { interleave, time } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";
import { DIRECTIONS, MIB, openTransfers, writeNoise } from "../transfers.ts";

const CHANGES = {
  "a typed word": ["type", "approved "],
  "a whole new page": ["key", "Page_Down"],
};

export default async function filesScreenshot(stage: Stage): Promise<Row[]> {
  const lines = Array.from({ length: 4000 }, (_, line) =>
    `${line ** 3} was approved after review. `.repeat(3),
  );
  const { session } = await stage.openGedit("WAN", lines.join("\n"));
  const { source, command } = await openTransfers(stage, "WAN", session);
  await writeNoise(source, 256 * MIB);
  const call = await stage.connectedClient(session);
  const out = join(stage.cli.folder, "measured.png");

  const shoot = (change: string[]) => async () => {
    await session.display.run("xdotool", ...change);
    await session.display.restingPixels();
    return time(() => call("screenshot", { out }));
  };
  const trials = Object.fromEntries(Object.entries(CHANGES).map(([name, change]) => [name, shoot(change)]));
  const rows: Row[] = [];
  for (const direction of DIRECTIONS) {
    const id = ["--transfer-id", String((await session.ok(...command(direction))).transfer_id)];
    await until(async () => Number((await session.ok("files", "status", ...id)).bytes_done) > 4 * MIB);
    const busy = await interleave({ rounds: 7 }, trials);
    const { state } = await session.ok("files", "cancel", ...id);
    if (state !== "cancelled") throw new Error(`The ${direction} was over before the screenshots were.`);
    const idle = await interleave({ rounds: 7 }, trials);
    for (const change of Object.keys(CHANGES)) {
      rows.push({
        name: `screenshot after ${change}, during a large ${direction}, connected client, WAN`,
        ...{ ours: Number(busy[change]), peer: Number(idle[change]), peerName: "the same on an idle link" },
        target: { timesFaster: 0.5 },
      });
    }
  }
  return rows;
}
