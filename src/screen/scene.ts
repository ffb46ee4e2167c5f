import type { AppWindow, Desktop, Layout } from "../desktop/desktop.ts";
import type { Frame } from "./frame.ts";
import type { Mirror } from "./mirror.ts";

/** A desktop with its mirror. */
export interface Screen {
  desktop: Desktop;
  mirror: Mirror;
}

/** All that is known of a screen at one moment. */
export interface Scene {
  frame: Frame;
  layout: Layout;
  windows: AppWindow[];
  /** The `performance.now()` at which it was asked for. */
  time: number;
}

export async function sceneOf({ desktop, mirror }: Screen, signal: AbortSignal): Promise<Scene> {
  const time = performance.now();
  const [frame, layout] = await Promise.all([mirror.current(signal), desktop.survey(signal)]);
  return { frame, layout, windows: desktop.windows?.latest ?? [], time };
}
