import type { Cli } from "../rig/cli.ts";
import { EDITOR, startProbe } from "../rig/probe.ts";
import { processesUsing } from "../rig/processes.ts";
import { Session } from "../rig/session.ts";
import type { Stage } from "../rig/stage.ts";
import { owned } from "./fixtures.ts";

/** A session with the probe in it, ready for text. */
export async function openProbe(cli: Cli, stage: Stage, flags = stage.flags) {
  const probe = await owned(startProbe(stage.env));
  const session = await owned(Session.connect(cli, flags, { input: stage.password }));
  await session.act("click", "--x", EDITOR.x, "--y", EDITOR.y, "--allow-changed");
  return {
    session,
    probe,
    saved: () => probe.saved(() => session.act("key", "--keys", "ctrl+s", "--allow-changed")),
  };
}

/** FreeRDP as this broker runs it, and the private folder of its display. */
export async function freeRdpOf(cli: Cli) {
  const found = (await processesUsing(cli.folder)).find(({ command }) => command.includes("/from-stdin"));
  const folder = /\/v:(\S+)\/relay/.exec(found?.command ?? "")?.[1];
  if (!found || !folder) throw new Error("FreeRDP is not running.");
  return { ...found, folder };
}
