import { WAN } from "../../../test/rig/link.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";
import { DIRECTIONS, MIB, openTransfers, writeNoise } from "../transfers.ts";

const SIZE = 96 * MIB;

export default async function filesWan(stage: Stage): Promise<Row[]> {
  const { source, ours, sftp } = await openTransfers(stage, "WAN");
  await writeNoise(source, SIZE);
  const atFullRate = SIZE / (WAN.megabitsPerSecond * 125);
  const rows: Row[] = [];
  for (const direction of DIRECTIONS) {
    const row = { name: `${direction} 96 MiB, WAN`, ours: await ours(direction)() };
    rows.push(
      { ...row, peer: atFullRate, peerName: "the link's full rate", target: { timesFaster: 0.95 } },
      { ...row, peer: await sftp(direction)(), peerName: "sftp" },
    );
  }
  return rows;
}
