import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { interleave } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";
import { DIRECTIONS, openTransfers, writeNoise } from "../transfers.ts";

export default async function filesSmall(stage: Stage): Promise<Row[]> {
  const { source, ours, sftp } = await openTransfers(stage, "WAN");
  const fillTo = async (count: number) => {
    for (let index = 0; index < count; index++) await writeNoise(join(source, `${index}.bin`), 4096);
  };
  await mkdir(source);
  // sftp does one file after another, and would take five minutes for them all. What one more costs it is exact enough.
  const sample = async (count: number) => {
    await fillTo(count);
    return { upload: await sftp("upload")(), download: await sftp("download")() };
  };
  const [few, more] = [await sample(10), await sample(100)];
  await fillTo(1000);
  const rows: Row[] = [];
  for (const direction of DIRECTIONS) {
    rows.push({
      name: `${direction} 1,000 files of 4 KiB, WAN`,
      ...(await interleave({ rounds: 3, warmUps: 0 }, { ours: ours(direction) })),
      peer: more[direction] + (more[direction] - few[direction]) * 10,
      peerName: "sftp -r, extrapolated from 10 and 100 files",
      target: { timesFaster: 10 },
    });
  }
  return rows;
}
