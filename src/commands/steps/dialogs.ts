// What a run needs to know of a dialog that is in its way.
import { bounded } from "../../async/abort.ts";
import type { AppWindow } from "../../desktop/desktop.ts";
import { type Box, centreOf, covers, wholeOf } from "../../desktop/geometry.ts";
import { ancestorsOf, type Element, isInView } from "../../perception/element.ts";
import { isMissingEngine } from "../../perception/ocr/engine.ts";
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
  /** Why it may be no dialog, and how to have that told. */
  doubt?: string;
}

const MAX_TEXT = 2000;
const MISREAD_SHARE = 0.2;
/** An app that is too busy to tell its text must not hide that it has opened a dialog. */
const READ_MS = 5000;

export function unexpected({ doubt, ...dialog }: Dialog): RdpError {
  return new RdpError(
    "observation_stale",
    `A dialog${dialog.title && ` ${JSON.stringify(dialog.title)}`} has opened that no step expects.`,
    doubt ??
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

/**
 * Where there is neither a tree nor a list of windows, a dialog is a panel that brings new words. That leaves out a
 * selection, the late echo of what was `entered`, and the return of what one of the `earlier` frames had.
 */
export async function paintedDialog(
  sight: Sight,
  earlier: Frame[],
  after: Frame,
  entered: string[],
): Promise<Dialog | undefined> {
  const panelSince = (before: Frame, within: Box): Box | undefined =>
    changeInWindow(
      { before, after, afterTyping: true, pointers: [], touched: undefined, ignored: [] },
      within,
    );
  const before = earlier.at(-1) ?? after;
  const box = panelSince(before, wholeOf(after));
  if (!box || earlier.some((frame) => !panelSince(frame, box))) return undefined;
  const read = async (frame: Frame): Promise<string> => asText(await phrasesIn(sight, frame, [box]));
  try {
    const [old, text] = [await read(before), await read(after)];
    const words = text.match(/[\p{L}\p{N}]+/gu) ?? [];
    // OCR does not always split words at the same places.
    const known = [old, ...entered].map((each) => each.replaceAll(/\s/g, ""));
    const fresh = words.filter((word) => !known.some((each) => each.includes(word)));
    // Some letters are read otherwise on another background.
    if (fresh.length <= words.length * MISREAD_SHARE) return undefined;
    return { id: "painted", title: "", text: text.slice(0, MAX_TEXT) };
  } catch (error) {
    if (!isMissingEngine(error)) throw error;
    return {
      id: "painted",
      title: "",
      text: "",
      doubt: `It may be only a selection. ${error.message} ${error.hint}`,
    };
  }
}

function textIn(outer: Element, elements: Element[]): string {
  return proseOf(elements.filter((each) => ancestorsOf(each).includes(outer)));
}
