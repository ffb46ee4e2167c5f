import { CHANGED } from "./page-changed.ts";
import { HARMLESS } from "./page-harmless.ts";
import { focus, type PageScene } from "./page-steps.ts";

export const PAGE_SCENES: PageScene[] = [
  ...CHANGED.map((scene) => ({ ...scene, verdict: "screen_changed" as const })),
  {
    name: "a terminal took the focus",
    verdict: "focus_changed",
    prepare: focus("#note"),
    change: (page) => page.intrude(),
    input: { type: "x" },
  },
  ...HARMLESS.map((scene) => ({ ...scene, verdict: "passes" as const })),
];
