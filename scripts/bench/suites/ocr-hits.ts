import { CHROMIUM_FLAGS, servePage } from "../../../test/rig/page.ts";
import { locate } from "../../../test/rig/programs.ts";
import { application } from "../../../test/rig/session.ts";
import { type Look, type Painted, paintedPage } from "../../../test/scenes/painted-page.ts";
import { terminalMenu, tkPanel } from "../../../test/scenes/treeless.ts";
import { ENGLISH, hits, NAMES, native, type Subject } from "../hits.ts";
import type { Count } from "../report.ts";
import type { Stage } from "../stage.ts";

const LOOKS: Look[] = [
  { font: "Liberation Sans", size: 12, isDark: false, seed: 811 },
  { font: "Liberation Serif", size: 16, isDark: true, seed: 4127 },
];

async function subjects(stage: Stage): Promise<Subject[]> {
  const painted = async (look: Look): Promise<Subject> => {
    const page = stage.own(await servePage(paintedPage(look, NAMES)));
    return {
      name: `a canvas in ${look.font} at ${look.size} px`,
      names: NAMES,
      flags: application(locate("chromium"), ...CHROMIUM_FLAGS, "--test-type", `--app=${page.url}`),
      clicked: async () => (page.reported() as Painted | undefined)?.clicked,
    };
  };
  return [
    native(stage, "xterm in its bitmap font", ENGLISH, terminalMenu),
    native(stage, "xterm in DejaVu Sans Mono", NAMES, (log, names) =>
      terminalMenu(log, names, "-fa", "DejaVu Sans Mono", "-fs", "11", "-rv"),
    ),
    native(stage, "Tk", NAMES, tkPanel),
    ...(await Promise.all(LOOKS.map(painted))),
  ];
}

export default async function ocrHits(stage: Stage): Promise<Count[]> {
  return hits(stage, await subjects(stage), { way: "by OCR", underPercent: 5 });
}
