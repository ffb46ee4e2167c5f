import * as z from "zod";
import { abortable, pause } from "../async/abort.ts";
import type { AppWindow, Desktop } from "../desktop/desktop.ts";
import type { Box } from "../desktop/geometry.ts";
import { RdpError } from "../protocol/errors.ts";
import { defineCommand } from "./define.ts";
import { dispatched } from "./fields.ts";
import type { InputContext } from "./guards.ts";
import { describeWindow, windowFields, windowsOf } from "./window-fields.ts";
import { hasFollowed, MAX_WINDOW_SIDE, placeOnScreen, sameBox } from "./window-place.ts";

const listedWindow = windowFields.extend({ focused: z.boolean() });
type Listed = z.input<typeof listedWindow>;

/** How long a window manager or an app gets to do as it was asked. */
const COMPLY_MS = 2000;
/** A window manager sends no event that says it has finished, or that it will not. */
const POLL_MS = 10;

const chosen = z.object({ id: z.int().describe("Its `id` in `windows list`") });
const side = z.int().min(1).max(MAX_WINDOW_SIDE).optional();

async function list(desktop: Desktop, signal: AbortSignal): Promise<Listed[]> {
  const [windows, layout] = await Promise.all([
    abortable(windowsOf(desktop).list(), signal),
    desktop.survey(signal),
  ]);
  return windows.map((window) => ({
    ...describeWindow(window),
    focused: layout.focus?.window === window.id,
  }));
}

/** Sends one request about a window, then lists the windows until `isDone` or the time is up. */
async function request(
  { desktop, dispatch, aim }: InputContext,
  id: number,
  ask: (window: AppWindow) => unknown,
  isDone: (windows: Listed[]) => boolean,
): Promise<Listed[]> {
  aim("window");
  const [windows] = await abortable(
    Promise.all([windowsOf(desktop).list(), dispatch.check?.()]),
    dispatch.signal,
  );
  const window = windows.find((other) => other.id === id);
  if (!window)
    throw new RdpError("not_found", `There is no window ${id}.`, "`rdp-cli windows list` shows them.");
  dispatch.sending();
  await ask(window);
  for (const deadline = performance.now() + COMPLY_MS; ; await pause(POLL_MS, dispatch.signal)) {
    const now = await list(desktop, dispatch.signal);
    dispatch.arrived();
    if (isDone(now) || performance.now() > deadline) return now;
  }
}

export const windowsList = defineCommand({
  name: "windows list",
  summary: "List the apps' windows, bottom first",
  example: "rdp-cli windows list --session s_7k2m9q",
  effect: "observe",
  toolGroup: "windows",
  input: z.object({}),
  output: z.object({ windows: z.array(listedWindow) }),
  run: async ({ call, session }) => ({
    windows: await session.lookToTheEnd(call.signal, ({ desktop }, signal) => list(desktop, signal)),
  }),
});

export const windowsFocus = defineCommand({
  name: "windows focus",
  summary: "Raise a window and give it the keyboard",
  example: "rdp-cli windows focus --session s_7k2m9q --observation o_4fj8c2xa --id 4194311",
  effect: "input",
  toolGroup: "windows",
  harm: "only_adds",
  input: chosen,
  output: dispatched.extend({ window: listedWindow }),
  narrate: () => "Focus a window",
  async run(context, { id }) {
    const focusedIn = (windows: Listed[]): Listed | undefined => windows.find(({ focused }) => focused);
    const ask = (): void => windowsOf(context.desktop).askToFocus(id);
    const window = focusedIn(await request(context, id, ask, (windows) => focusedIn(windows)?.id === id));
    if (window?.id === id) return { dispatched: true, window } as const;
    throw new RdpError(
      "not_delivered",
      `Window ${id} did not get the focus${window ? `, which window ${window.id} has` : ""}.`,
      "A dialog may be blocking it; take a screenshot.",
    );
  },
});

export const windowsMove = defineCommand({
  name: "windows move",
  summary: "Move or resize a window",
  example:
    "rdp-cli windows move --session s_7k2m9q --observation o_4fj8c2xa --id 4194311 --x 0 --y 0 --width 640",
  effect: "input",
  toolGroup: "windows",
  harm: "only_adds",
  input: chosen.extend({
    x: z.number().optional().describe("Its new left edge, in the observation's image"),
    y: z.number().optional().describe("Its new top edge"),
    width: side.describe("Its new width, at that image's scale"),
    height: side.describe("Its new height"),
  }),
  output: dispatched.extend({
    window: listedWindow.describe("Where it ended up, which the app or its window manager may have adjusted"),
  }),
  narrate: () => "Move a window",
  async run(context, { id, x, y, width, height }) {
    const { view, desktop } = context;
    if (!view || [x, y, width, height].every((value) => value === undefined)) {
      throw new RdpError("usage", "There is nothing to change.", "Give --x, --y, --width or --height.");
    }
    const wanted = placeOnScreen(view, { x, y, width, height });
    let boxes: { from: Box; to: Box } | undefined;
    const ask = ({ box }: AppWindow): void => {
      const to = {
        x: wanted.x ?? box.x,
        y: wanted.y ?? box.y,
        width: wanted.width ?? box.width,
        height: wanted.height ?? box.height,
      };
      boxes = { from: box, to };
      windowsOf(desktop).askToPlace(id, to);
    };
    // A terminal rounds its size to whole characters, so a window that has moved and then rested counts too.
    let seen: Box | undefined;
    const isPlaced = (windows: Listed[]): boolean => {
      const [last, box] = [seen, windows.find((window) => window.id === id)?.box];
      seen = box;
      if (!box || !boxes || sameBox(box, boxes.to)) return true;
      return last !== undefined && sameBox(box, last) && !sameBox(box, boxes.from) && hasFollowed(boxes, box);
    };
    const windows = await request(context, id, ask, isPlaced);
    const window = windows.find((other) => other.id === id);
    if (window && boxes && (sameBox(window.box, boxes.to) || !sameBox(window.box, boxes.from)))
      return { dispatched: true, window } as const;
    throw new RdpError(
      "not_delivered",
      `Window ${id} did not move.`,
      "It may be full-screen or of a fixed size.",
    );
  },
});

export const windowsClose = defineCommand({
  name: "windows close",
  summary: "Do what a window's close button does",
  example: "rdp-cli windows close --session s_7k2m9q --observation o_4fj8c2xa --id 4194311",
  effect: "input",
  toolGroup: "windows",
  input: chosen,
  output: dispatched.extend({
    closed: z.boolean().describe("False if the window is still there, as when the app asks whether to save"),
  }),
  narrate: () => "Close a window",
  async run(context, { id }) {
    const windows = windowsOf(context.desktop);
    let before: AppWindow[] = [];
    const ask = async (): Promise<void> => {
      before = windows.latest;
      if (await abortable(windows.askToClose(id), context.dispatch.signal)) return;
      throw new RdpError(
        "unsupported",
        `Window ${id} takes no request to close.`,
        "Use the app's own way to quit, or `linux apps stop --force`.",
      );
    };
    const isGone = (now: Listed[]): boolean => !now.some((window) => window.id === id);
    const isAsking = (now: Listed[]): boolean =>
      now.some((window) => window.kind === "dialog" && !before.some((old) => old.id === window.id));
    return {
      dispatched: true,
      closed: isGone(await request(context, id, ask, (now) => isGone(now) || isAsking(now))),
    } as const;
  },
});
