import type { AppName, NativeApp, Spot } from "./native-app.ts";
import type { Scene } from "./scene.ts";

export interface AppScene extends Scene<NativeApp, Spot> {
  app: AppName;
  /** Carets blink and themes animate only on a desktop. */
  on: "a desktop" | "our display";
}

export const keys =
  (...chords: string[]) =>
  (app: NativeApp) =>
    app.keys(...chords);
export const hover = (spot: Spot) => (app: NativeApp) => app.hover(spot);
export const click = (spot: Spot, button?: number) => (app: NativeApp) => app.click(spot, button);
const WHEEL_DOWN = 5;

const TEXT: Spot = [120, 200, 200, 60];
const GEDIT_SAVE: Spot = [-218, 25];
const GEDIT_OPEN: Spot = [48, 25];
const FEATHERPAD_NEW: Spot = [20, 42, 20, 20];
const FIFTH_BOX: Spot = [33, 164, 20, 20];
const FIFTH_ROW: Spot = [300, 164, 560, 20];
const XTERM_CURSOR: Spot = [10, 192, 16, 30];

/** The terminal runs `cat`, which gives it back this control sequence. */
async function cursorToTop(app: NativeApp): Promise<void> {
  await app.keys("Escape", "bracketleft", "H", "ctrl+d");
  // It comes on only at its new place, so a blink there shows that it has arrived.
  await app.seeing([8, 10, 12, 16], async () => {});
}

export const APP_SCENES: AppScene[] = [
  {
    app: "gedit",
    on: "our display",
    name: "a file dialog opened",
    verdict: "focus_changed",
    change: keys("ctrl+shift+s"),
    input: { type: "x" },
  },
  {
    app: "gedit",
    on: "our display",
    name: "a file dialog covers the target",
    verdict: "screen_changed",
    change: keys("ctrl+shift+s"),
    input: { click: [450, 350, 400, 200] },
  },
  {
    app: "gedit",
    on: "a desktop",
    name: "a context menu covers the target",
    verdict: "screen_changed",
    change: click([100, 150], 3),
    input: { click: [160, 230] },
  },
  {
    app: "gedit",
    on: "our display",
    name: "the main menu opened inside the window",
    verdict: "screen_changed",
    change: click([-160, 25]),
    input: { click: [-160, 150, 100, 60] },
  },
  {
    app: "gedit",
    on: "our display",
    name: "the text scrolled",
    verdict: "screen_changed",
    change: click(TEXT, WHEEL_DOWN),
    input: { click: TEXT },
  },
  {
    app: "featherpad",
    on: "our display",
    name: "a menu covers the target",
    verdict: "screen_changed",
    change: click([20, 10]),
    input: { click: [80, 110] },
  },
  {
    app: "featherpad",
    on: "a desktop",
    name: "a menu opened, which takes keys but not the focus",
    verdict: "screen_changed",
    change: click([20, 10]),
    shows: [80, 110],
    input: { key: "Return" },
  },
  {
    app: "featherpad",
    on: "a desktop",
    name: "a file dialog opened",
    verdict: "focus_changed",
    change: keys("ctrl+o"),
    input: { key: "Return" },
  },
  {
    app: "gnome-text-editor",
    on: "our display",
    name: "another tab replaced the text",
    verdict: "screen_changed",
    change: keys("ctrl+t"),
    shows: TEXT,
    input: { type: "x" },
  },
  {
    app: "zenity list",
    on: "a desktop",
    name: "the row's box was ticked",
    verdict: "screen_changed",
    change: click(FIFTH_BOX),
    input: { click: FIFTH_BOX },
  },
  {
    app: "zenity list",
    on: "our display",
    name: "the list scrolled under a row's blank part",
    verdict: "screen_changed",
    change: click(FIFTH_ROW, WHEEL_DOWN),
    shows: [100, 260, 100, 60],
    input: { click: FIFTH_ROW },
  },
  {
    app: "xterm",
    on: "a desktop",
    name: "another terminal took the focus",
    verdict: "focus_changed",
    change: (app) => app.intrude(),
    input: { type: "x" },
  },
  {
    app: "xterm",
    on: "a desktop",
    name: "a terminal that looks the same covers the target",
    verdict: "screen_changed",
    change: (app) => app.intrude("60x20+300+100"),
    shows: [300, 200, 40, 40],
    input: { click: [500, 250] },
  },

  {
    app: "gedit",
    on: "a desktop",
    name: "a bar caret blinked at the target",
    verdict: "passes",
    input: { click: [44, 60] },
  },
  {
    app: "gedit",
    on: "a desktop",
    name: "a button was hovered",
    verdict: "passes",
    change: hover(GEDIT_SAVE),
    input: { click: GEDIT_SAVE },
  },
  {
    app: "gedit",
    on: "our display",
    name: "a tooltip opened below the target",
    verdict: "passes",
    change: hover(GEDIT_OPEN),
    shows: [60, 64, 60, 20],
    input: { click: GEDIT_OPEN },
  },
  {
    app: "gedit",
    on: "our display",
    name: "text was echoed",
    verdict: "passes",
    change: (app) => app.xdotool("type", "Dear customer, "),
    shows: [200, 60, 200, 16],
    input: { type: "x" },
  },
  {
    app: "gedit",
    on: "a desktop",
    name: "another window opened elsewhere",
    verdict: "passes",
    change: (app) => app.intrude("40x10+400+400"),
    shows: [300, 430, 500, 200],
    input: { click: GEDIT_SAVE },
  },
  {
    app: "featherpad",
    on: "a desktop",
    name: "a bar caret blinked at the target",
    verdict: "passes",
    input: { click: [12, 106, 24, 20] },
  },
  {
    app: "featherpad",
    on: "a desktop",
    name: "a bar caret blinked",
    verdict: "passes",
    shows: [12, 106, 24, 20],
    input: { type: "x" },
  },
  {
    app: "featherpad",
    on: "our display",
    name: "a tool button was raised under the pointer",
    verdict: "passes",
    change: hover(FEATHERPAD_NEW),
    input: { click: FEATHERPAD_NEW },
  },
  {
    app: "gnome-text-editor",
    on: "a desktop",
    name: "a caret faded at the target",
    verdict: "passes",
    restless: true,
    input: { click: [22, 74] },
  },
  {
    app: "gnome-text-editor",
    on: "our display",
    name: "a flat button was hovered until its tooltip came",
    verdict: "passes",
    change: hover([48, 28]),
    shows: [110, 64, 60, 20],
    input: { click: [48, 28] },
  },
  {
    app: "zenity list",
    on: "a desktop",
    name: "a row was hovered",
    verdict: "passes",
    change: hover(FIFTH_ROW),
    input: { click: FIFTH_BOX },
  },
  {
    app: "zenity form",
    on: "our display",
    name: "the focus ring moved to the next field",
    verdict: "passes",
    change: keys("Tab"),
    shows: [150, 70, 100, 60],
    input: { type: "x" },
  },
  {
    app: "xterm",
    on: "a desktop",
    name: "a block caret blinked at the target",
    verdict: "passes",
    input: { click: XTERM_CURSOR },
  },
  {
    app: "xterm",
    on: "a desktop",
    name: "a block caret blinked on a letter",
    verdict: "passes",
    prepare: cursorToTop,
    input: { click: [8, 10, 12, 16] },
  },
  {
    app: "xterm",
    on: "our display",
    name: "a line was echoed",
    verdict: "passes",
    change: (app) => app.xdotool("type", "make all\n"),
    shows: [60, 200, 80, 40],
    input: { type: "x" },
  },
];
