// What a run needs to know of a dialog that is in its way.
import { bounded } from "../../async/abort.ts";
import type { AppWindow } from "../../desktop/desktop.ts";
import { type Box, centreOf, covers } from "../../desktop/geometry.ts";
import { ancestorsOf, type Element, isInView } from "../../perception/element.ts";
import { asText } from "../../perception/ocr/screen-text.ts";
import { proseOf } from "../../perception/prose.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Frame } from "../../screen/frame.ts";
import { changeInWindow } from "../../screen/material-change.ts";
import { phrasesIn } from "../pixel-sight.ts";
import { readSettled, type Sight } from "../sight.ts";

export interface Dialog {
  /** A window's id, or for one that is drawn inside a window, its element's. */
  id: number | string;
  title: string;
  text: string;
}

const MAX_TEXT = 2000;
/** An app that is too busy to tell its text must not hide that it has opened a dialog. */
const READ_MS = 5000;

export function unexpected(dialog: Dialog): RdpError {
  return new RdpError(
    "observation_stale",
    `A dialog${dialog.title && ` ${JSON.stringify(dialog.title)}`} has opened that no step expects.`,
    "Deal with it. To expect it, give the step before an `until` for it, or the next step its title as `window`.",
    { reason: "unexpected_dialog", dialog, dispatched: false },
  );
}

export async function describeWindow(sight: Sight, { id, title, box }: AppWindow): Promise<Dialog> {
  const read = async (signal: AbortSignal): Promise<string> => {
    const { elements } = await readSettled({ ...sight, signal }, "view");
    const isIt = (top: Element): boolean => !top.parent && isInView(top) && covers(top.box, centreOf(box));
    const top = elements.find(isIt);
    const told = top ? textIn(top, elements) : "";
    return (
      told || asText(await phrasesIn({ ...sight, signal }, await sight.link.mirror.current(signal), [box]))
    );
  };
  const text = await bounded(READ_MS, sight.signal, read).catch(() => sight.signal.throwIfAborted());
  return { id, title, text: (text || "").slice(0, MAX_TEXT) };
}

/** The dialogs that have been drawn inside a window since `before`. The tree is read only after a large change. */
export async function drawnDialogs(
  sight: Sight,
  window: Box,
  { before, after, afterTyping }: { before: Frame; after: Frame; afterTyping: boolean },
): Promise<Dialog[]> {
  const hasChanged = (box: Box): boolean =>
    Boolean(
      changeInWindow({ before, after, afterTyping, pointers: [], touched: undefined, ignored: [] }, box),
    );
  if (!hasChanged(window)) return [];
  const { elements } = await readSettled(sight, "view");
  return elements
    .filter((each) => each.parent && each.role === "dialog" && isInView(each) && hasChanged(each.box))
    .map((each) => ({ id: each.id, title: each.name, text: textIn(each, elements).slice(0, MAX_TEXT) }));
}

function textIn(outer: Element, elements: Element[]): string {
  return proseOf(elements.filter((each) => ancestorsOf(each).includes(outer)));
}
