import type { Layout, Surface } from "../desktop/desktop.ts";
import { type Box, intersection, type Point, type Size, wholeOf } from "../desktop/geometry.ts";
import { surfaceAt } from "../desktop/layout.ts";
import { RdpError } from "../protocol/errors.ts";
import { type Comparison, changeAtTarget, changeInWindow, changeOfBar } from "../screen/material-change.ts";
import type { Scene } from "../screen/scene.ts";

/** What the input before an observation may still have been about to change in it. */
export interface Wake {
  /** Where the pointer came from, so that something may yet go dark there. */
  pointer?: Point;
  typed: boolean;
}

export interface Seen {
  scene: Scene;
  wake: Wake;
}

export function stale(reason: string, message: string, changed?: Box): RdpError {
  const again = "Take a new screenshot, and cite its observation.";
  return changed
    ? new RdpError("observation_stale", message, `${again} If that part never rests, add --allow-changed.`, {
        reason,
        changed,
      })
    : new RdpError("observation_stale", message, again, { reason });
}

/** GTK 4 declares its tooltips as menus. One line of text is this tall at most, and a menu taller. */
const TOOLTIP_HEIGHT = 36;
const looksLikeTooltip = ({ isTooltip, isPopup, box }: Surface): boolean =>
  isTooltip || (isPopup && box.height <= TOOLTIP_HEIGHT);

/** Throws unless the pointer would meet at each target what the sender saw there. */
export function checkPointer(seen: Seen, now: Scene, targets: Point[], allowChanged: boolean): void {
  const before = seen.scene.layout;
  const { focus } = now.layout;
  for (const target of targets) {
    const place = `(${target.x}, ${target.y}) on the screen`;
    const surface = surfaceAt(now.layout, target);
    if (surface?.id !== surfaceAt(before, target)?.id)
      throw stale("screen_changed", `Another window is now at ${place}.`);
    if (focus?.isModal && !before.surfaces.some(({ id }) => id === focus.surface)) {
      throw stale("screen_changed", "A dialog has opened since that screenshot, and blocks its app.");
    }
    const changed = allowChanged ? undefined : changeAtTarget(compare(seen, now, looksLikeTooltip), target);
    if (changed) throw stale("screen_changed", `The screen has changed around ${place}.`, changed);
  }
}

/** Throws unless keys would go to the window that the sender saw, looking much as it did. */
export function checkKeyboard(seen: Seen, now: Scene, allowChanged: boolean): void {
  checkFocus(seen.scene.layout, now.layout);
  const window =
    now.layout.surfaces.find(({ id }) => id === now.layout.focus?.surface)?.box ?? wholeOf(now.frame);
  // Other new windows count, since an open menu takes the keys without taking the focus.
  const comparison = compare(seen, now, ({ isTooltip, isNotification }) => isTooltip || isNotification);
  const changed = allowChanged ? undefined : changeInWindow(comparison, window);
  if (changed)
    throw stale(
      "screen_changed",
      "A large part of the focused window has changed since that screenshot.",
      changed,
    );
  const bar = !allowChanged && now.layout.surfaces.length === 0 && changeOfBar(comparison);
  if (bar)
    throw stale("screen_changed", "A bar on the screen has changed, so the focus may have moved.", bar);
}

export function checkFocus(before: Layout, now: Layout): void {
  if (before.focus?.window === now.focus?.window) return;
  throw stale(
    "focus_changed",
    now.focus ? "Another window now has the keyboard focus." : "The window has lost the keyboard focus.",
  );
}

/** With no window to give it to, a window manager parks the focus on one of its own, off the screen. */
export function checkReceiver(screen: Size, layout: Layout): void {
  const window = layout.surfaces.find(({ id }) => id === layout.focus?.surface);
  if (window && intersection(window.box, wholeOf(screen))) return;
  throw new RdpError(
    "not_delivered",
    "No window has the keyboard focus.",
    "Click where the text should go, or use `windows focus`.",
  );
}

function compare({ scene, wake }: Seen, now: Scene, isIgnored: (surface: Surface) => boolean): Comparison {
  const layouts = [scene.layout, now.layout];
  const [from, to] = [scene.layout.pointer, now.layout.pointer];
  const isAtRest = !wake.pointer && from.x === to.x && from.y === to.y;
  return {
    before: scene.frame,
    after: now.frame,
    // What changes colour under a pointer at rest is no hover effect. It may have been disabled.
    pointers: isAtRest ? [] : [from, to, wake.pointer ?? from],
    touched: wake.pointer && from,
    ignored: layouts.flatMap(({ surfaces }) => surfaces.filter(isIgnored).map(({ box }) => box)),
    afterTyping: wake.typed,
  };
}
