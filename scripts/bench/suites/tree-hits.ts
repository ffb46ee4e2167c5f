import { appFile, PYTHON } from "../../../test/rig/forms.ts";
import { CHROMIUM_FLAGS, servePage } from "../../../test/rig/page.ts";
import { locate } from "../../../test/rig/programs.ts";
import { application } from "../../../test/rig/session.ts";
import { hits, NAMES, native } from "../hits.ts";
import type { Count } from "../report.ts";
import type { Stage } from "../stage.ts";

const TOOLKITS = { "GTK 3": "3", "GTK 4": "4", Qt: "qt" };

const CONTROLS = [
  (name: string) => `<button data-name="${name}">${name}</button>`,
  (name: string) => `<label><input type="checkbox" data-name="${name}">${name}</label>`,
  (name: string) => `<a href="#" data-name="${name}">${name}</a>`,
  (name: string) => `${name}: <input size="8" data-name="${name}">`,
  (name: string) => `<label>${name} <select data-name="${name}"><option>12</select></label>`,
];

const PAGE = `<body style="display: grid; grid-template-columns: repeat(4, 1fr); gap: 12px">
${NAMES.map((name, at) => `<div>${CONTROLS[at % CONTROLS.length]?.(name)}</div>`).join("")}
<script>
  const clicked = [];
  onclick = (event) => event.preventDefault();
  onmousedown = (event) => {
    event.preventDefault();
    clicked.push(event.target.dataset.name ?? "nothing");
    report(clicked);
  };
  report(clicked);
</script>`;

export default async function treeHits(stage: Stage): Promise<Count[]> {
  const page = stage.own(await servePage(PAGE));
  const subjects = [
    ...Object.entries(TOOLKITS).map(([name, toolkit]) =>
      native(stage, name, NAMES, (log, names) =>
        application(PYTHON, appFile("panel.py"), toolkit, log, ...names),
      ),
    ),
    {
      name: "Chromium",
      names: NAMES,
      flags: application(locate("chromium"), ...CHROMIUM_FLAGS, "--test-type", `--app=${page.url}`),
      clicked: async () => page.reported() as string[] | undefined,
    },
  ];
  return hits(stage, subjects, { way: "in the tree", underPercent: 1, source: "accessibility" });
}
