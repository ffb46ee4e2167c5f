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

/** A scene on its way. Its layout comes sooner than its pixels, and either may be left unread. */
export interface Glance {
  layout: Promise<Layout>;
  scene: Promise<Scene>;
}

export function startLook({ desktop, mirror }: Screen, signal: AbortSignal): Glance {
  const time = performance.now();
  const parts = [mirror.current(signal), desktop.survey(signal)] as const;
  const scene = Promise.all(parts).then(([frame, layout]) => ({
    frame,
    layout,
    windows: desktop.windows?.latest ?? [],
    time,
  }));
  scene.catch(() => {});
  return { layout: parts[1], scene };
}

export function sceneOf(screen: Screen, signal: AbortSignal): Promise<Scene> {
  return startLook(screen, signal).scene;
}
