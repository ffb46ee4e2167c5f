import { abortable } from "../../async/abort.ts";
import type { AppWindow, Windows } from "../../desktop/desktop.ts";
import { RdpError } from "../../protocol/errors.ts";

/** A prompt that is drawn inside a window shows only by that window staying open. */
const CLOSE_MS = 5000;

/** Presses the close button of each chosen window. Fails with `busy` unless they all go. */
export async function askToClose(
  windows: Windows,
  isChosen: (window: AppWindow) => boolean,
  signal: AbortSignal,
): Promise<void> {
  const before = await abortable(windows.list(), signal);
  const left = (): AppWindow[] => windows.latest.filter(isChosen);
  const question = (): AppWindow | undefined =>
    left().find(({ id, kind }) => kind === "dialog" && !before.some((old) => old.id === id));
  // To close a dialog would be to answer it, and that is not ours to do.
  const requests = before
    .filter((window) => isChosen(window) && window.parent === undefined)
    .map(({ id }) => windows.askToClose(id));
  const asked = (await abortable(Promise.all(requests), signal)).includes(true);
  if (asked)
    await windows.changes.until(() => left().length === 0 || question() !== undefined, signal, CLOSE_MS);
  else await abortable(windows.list(), signal);

  if (question()) throw busy("The app asks something before it closes, most likely whether to save.");
  if (left().length === 0) return;
  throw busy(
    asked
      ? "The app did not close when asked, so it may have unsaved work."
      : "The app's window takes no request to close.",
  );
}

export function busy(message: string): RdpError {
  return new RdpError(
    "busy",
    message,
    "Take a screenshot and answer the app, or lose its unsaved work with --force.",
  );
}
