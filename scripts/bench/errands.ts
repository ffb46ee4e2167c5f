import { createHash } from "node:crypto";
import type { AppName, Spot } from "../../test/scenes/native-app.ts";

/** One input. `rearranges` marks those that move or replace content, as a menu or a scroll does. */
export interface Step<Place> {
  command: "click" | "move" | "scroll" | "type" | "key";
  at?: Place;
  args?: Record<string, string | number>;
  rearranges?: boolean;
}

type Pick = <T>(choices: readonly T[]) => T;

/** A few steps that belong together, and leave no menu open. */
export type Errand<Place> = (pick: Pick) => Step<Place>[];

function seededPick(seed: string): Pick {
  let state = createHash("sha256").update(seed).digest().readUInt32BE();
  return (choices) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return choices[Math.floor((state / 2 ** 32) * choices.length)] as (typeof choices)[number];
  };
}

/** The longest gives carets time to blink and tooltips time to open. */
const THINK_MS = [40, 40, 60, 60, 80, 100, 120, 150, 250, 750];

export type Planned<Place> = Step<Place> & { thinkMs: number };

export function plan<Place>(seed: string, errands: Errand<Place>[], count: number): Planned<Place>[] {
  const pick = seededPick(seed);
  const steps: Step<Place>[] = [];
  while (steps.length < count) steps.push(...pick(errands)(pick));
  return steps.slice(0, count).map((step) => ({ ...step, thinkMs: pick(THINK_MS) }));
}

const PHRASES = ["Paid in full. ", "ok ", "Call back on Monday about the invoice. ", "42 ", "Grüße, 世界 "];

const click = <Place>(at: Place): Step<Place> => ({ command: "click", at });
const move = <Place>(at: Place): Step<Place> => ({ command: "move", at });
const type = (text: string): Step<never> => ({ command: "type", args: { text } });
const key = (keys: string): Step<never> => ({ command: "key", args: { keys } });
const rearranging = <Place>(step: Step<Place>): Step<Place> => ({ ...step, rearranges: true });
const scroll = <Place>(at: Place, dy: number) => rearranging({ command: "scroll", at, args: { dy } });
const dismiss = rearranging(key("Escape"));

const ROWS = [2, 3, 5, 8, 11].map((n) => `#row${n}`);
const BUTTONS = ["#approve", "#reject", "#pay", "#outline", "#plain", "#link", "#archive"];

export const PAGE_ERRANDS: Errand<string>[] = [
  (pick) => [click("#note"), key("ctrl+a"), type(pick(PHRASES)), key("Tab"), type(pick(PHRASES))],
  (pick) => [click("#text"), type(pick(PHRASES)), key("Return"), click(pick(BUTTONS))],
  (pick) => [click("#urgent"), click(pick(["#post", "#mail"])), click(pick(BUTTONS))],
  (pick) => [pick(BUTTONS)].flatMap((button) => [move(button), click(button)]),
  (pick) => [pick(ROWS)].flatMap((row) => [click(`${row} input`), click(`${row} .delete`)]),
  (pick) => [scroll("#list", 2), scroll("#list", -3), click("#list"), move(pick(BUTTONS))],
  () => [rearranging(click("#currency")), key("Down"), rearranging(key("Return"))],
];

function editorErrands(menu: Spot, item: Spot, buttons: Spot[]): Errand<Spot>[] {
  const spots = [130, 170, 215, 260, 300].flatMap((y) => [70, 150, 420].map((x): Spot => [x, y]));
  return [
    (pick) => [click(pick(spots)), type(pick(PHRASES)), type(pick(PHRASES))],
    (pick) => [click(pick(spots)), key("End"), rearranging(key("Return")), type(pick(PHRASES))],
    (pick) => [key(pick(["Down", "Up", "Home", "ctrl+Right"])), key("shift+End"), click(pick(spots))],
    (pick) => [type(pick(PHRASES)), key("BackSpace"), move(pick(buttons)), move(pick(buttons))],
    (pick) => [scroll(pick(spots), 2), scroll(pick(spots), -1), click(pick(spots))],
    // After one Escape, Qt's menu bar still has the keys.
    () => [move(menu), rearranging(click(menu)), move(item), dismiss, key("Escape")],
  ];
}

export const APP_ERRANDS = {
  gedit: editorErrands(
    [-160, 25],
    [-160, 150],
    [
      [48, 25],
      [142, 25],
      [-218, 25],
    ],
  ),
  featherpad: editorErrands(
    [58, 10],
    [100, 110],
    [
      [20, 42],
      [54, 42],
      [237, 42],
    ],
  ),
  "gnome-text-editor": editorErrands(
    [-142, 28],
    [-142, 200],
    [
      [48, 28],
      [111, 28],
      [-182, 28],
    ],
  ),
  xterm: [
    (pick) => [type(pick(PHRASES)), rearranging(key("Return"))],
    (pick) => [type(pick(PHRASES)), key("BackSpace"), key("ctrl+u")],
    (pick) => [
      click(
        pick<Spot>([
          [60, 100],
          [300, 200],
          [500, 350],
        ]),
      ),
      type(pick(PHRASES)),
    ],
  ],
} satisfies Partial<Record<AppName, Errand<Spot>[]>>;
