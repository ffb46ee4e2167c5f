import { interleave } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";
import { DIRECTIONS, MIB, openTransfers, writeNoise } from "../transfers.ts";

export default async function filesLoopback(stage: Stage): Promise<Row[]> {
  const { source, ours, sftp } = await openTransfers(stage, "loopback");
  await writeNoise(source, 256 * MIB);
  const rows: Row[] = [];
  for (const direction of DIRECTIONS) {
    const medians = await interleave({ rounds: 11 }, { ours: ours(direction), peer: sftp(direction) });
    rows.push({
      name: `${direction} 256 MiB, loopback`,
      ...medians,
      peerName: "sftp",
      target: { timesFaster: 1 },
    });
  }
  return rows;
}
