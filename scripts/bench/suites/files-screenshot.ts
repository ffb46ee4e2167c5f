import { until } from "../../../test/rig/until.ts";
import { type Driver, driversOf, INTERFACES, throughEach } from "../interfaces.ts";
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
  const drivers = await driversOf(stage, session);

  const shoot = (change: string[]) => (driver: Driver) => async () => {
    await session.display.run("xdotool", ...change);
    await session.display.restingPixels();
    return time(driver.screenshot);
  };
  async function measure() {
    const medians = [];
    for (const change of Object.values(CHANGES))
      medians.push(await interleave({ rounds: 5, warmUps: 0 }, throughEach(drivers, shoot(change))));
    return medians;
  }
  const rows: Row[] = [];
  for (const direction of DIRECTIONS) {
    const id = ["--transfer-id", String((await session.ok(...command(direction))).transfer_id)];
    await until(async () => Number((await session.ok("files", "status", ...id)).bytes_done) > 4 * MIB);
    const busy = await measure();
    const { state } = await session.ok("files", "cancel", ...id);
    if (state !== "cancelled") throw new Error(`The ${direction} was over before the screenshots were.`);
    const idle = await measure();
    for (const [index, change] of Object.keys(CHANGES).entries()) {
      for (const way of INTERFACES) {
        rows.push({
          name: `screenshot after ${change}, during a large ${direction}, ${way}, WAN`,
          ...{ ours: Number(busy[index]?.[way]), peer: Number(idle[index]?.[way]) },
          ...{ peerName: "the same on an idle link", target: { timesFaster: 0.5 } },
        });
      }
    }
  }
  return rows;
}
