import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { browsersOf } from "../../../native/browsers.ts";
import { findFreeRdp } from "../../desktop/rdp/installation.ts";
import { dataFolder } from "../../protocol/caller-paths.ts";
import { messageOf, RdpError } from "../../protocol/errors.ts";
import type { Call } from "../call.ts";
import { type Check, Checklist } from "./checklist.ts";

export async function checkThisMachine({ broker, caller }: Call): Promise<Check[]> {
  const list = new Checklist("local");
  list.ok("broker", `rdp-cli ${broker.version} runs on Node ${process.version}, in ${broker.runtimeFolder}.`);

  await list.run("records", "failed", async () => {
    const folder = dataFolder(caller);
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await rmdir(await mkdtemp(join(folder, ".doctor")));
    } catch (error) {
      const hint = "Set RDPCLI_DATA_DIR to a folder that you can write to.";
      throw new RdpError("permission_denied", `Cannot write to ${folder}: ${messageOf(error)}.`, hint);
    }
    return `Records and profiles are kept in ${folder}.`;
  });

  const { obstacle, chromiums, openers } = browsersOf(process.platform, caller.env);
  const browser = obstacle ? undefined : [...chromiums, ...openers].find(existsSync);
  if (browser) list.ok("viewer", `\`watch --viewer window\` opens with ${browser}.`);
  else {
    const hint = "Open the URL that `watch --viewer web` gives in any browser.";
    list.note("viewer", "warning", { message: obstacle ?? "No browser was found.", hint });
  }

  await list.run("rdp", "warning", async () => {
    const { path, major } = await findFreeRdp(caller);
    return `\`connect --protocol rdp\` runs FreeRDP ${major}, at ${path}.`;
  });
  return list.checks;
}
