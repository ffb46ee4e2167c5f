import { pause, scoped, within } from "../async/abort.ts";
import { type Box, contains, intersection, wholeOf } from "../desktop/geometry.ts";
import { isInView } from "../perception/element.ts";
import { lineWith } from "../perception/names.ts";
import { blindAreas } from "../perception/ocr/areas.ts";
import { isExact } from "../perception/ocr/drawn.ts";
import { isMissingEngine } from "../perception/ocr/engine.ts";
import { matchText, type TextMatch } from "../perception/ocr/match.ts";
import type { Selector } from "../perception/selector.ts";
import type { Frame } from "../screen/frame.ts";
import type { Findings } from "./conditions.ts";
import { type Found, type Look, phrasesIn } from "./pixel-sight.ts";
import { lookAt, type Sight, search } from "./sight.ts";

/** An app may change its tree some time after its pixels, or without them. */
const POLL_MS = 250;
/** The least time between two looks, so that an animation does not keep the app answering. */
const REST_MS = 20;
/** Where every window has a tree, that has so long to show a text before OCR joins in. */
const TREE_FIRST_MS = 1000;

interface Wanted extends Pick<Selector, "source"> {
  text: string;
  region: Box | undefined;
}

async function repeated<T>(
  { link: { mirror }, signal }: Sight,
  look: () => Promise<T | undefined>,
): Promise<T> {
  for (;;) {
    const frame = mirror.latest;
    const found = await look();
    if (found) return found;
    await pause(REST_MS, signal);
    await mirror.stirred(frame, signal, POLL_MS);
  }
}

export function elementSeen(sight: Sight, selector: Selector): Promise<Findings> {
  return repeated(sight, async () => {
    const element = (await search(sight, selector)).matches.find(isExact)?.element;
    return element && { found: { text: element.name, role: element.role, source: element.source } };
  });
}

export function elementGone(sight: Sight, selector: Selector): Promise<Findings> {
  const mayBeThere = ({ matches, reading }: Found): boolean =>
    matches.some((match) => isExact(match) || (match.isRival && match.element.source === "ocr")) ||
    reading.gaps.some(({ reason }) => reason === "not_responding");
  return repeated(sight, async () => (mayBeThere(await search(sight, selector)) ? undefined : {}));
}

export function textSeen(outer: Sight, wanted: Wanted): Promise<Findings> {
  return scoped([outer.signal], (signal) => {
    const sight = { ...outer, signal };
    const start = performance.now();
    let reading: Promise<unknown> | undefined;
    let isMissing = false;
    // The tree is asked again and again while the pixels are being read.
    return new Promise<Findings>((resolve, reject) => {
      const readPixels = async (look: Look, isNeeded: boolean): Promise<void> => {
        const seen = await inPixels(sight, look.scene.frame, wanted, isNeeded);
        const clear = seen?.find(({ isLegible }) => isLegible);
        if (clear) resolve({ found: { text: clear.context, source: "ocr" } });
        [reading, isMissing] = [undefined, !seen];
      };
      repeated(sight, async () => {
        const look = await lookAt(sight, { scope: "view" });
        const line = inTree(look, wanted);
        if (line !== undefined) return { found: { text: line, source: "accessibility" as const } };
        const isNeeded = needsPixels(look, wanted);
        if (isNeeded || (!isMissing && performance.now() - start > TREE_FIRST_MS))
          reading ??= readPixels(look, isNeeded).catch(reject);
        if (reading) await within(POLL_MS, reading, signal);
        return undefined;
      }).then(resolve, reject);
    });
  });
}

/** A possible misreading does not show that it has gone. */
export function textGone(sight: Sight, wanted: Wanted): Promise<Findings> {
  return repeated(sight, async () => {
    const look = await lookAt(sight, { scope: "view" });
    if (inTree(look, wanted) !== undefined) return undefined;
    const seen = await inPixels(sight, look.scene.frame, wanted, needsPixels(look, wanted));
    return seen?.length ? undefined : {};
  });
}

function inTree({ reading }: Look, { text, region, source }: Wanted): string | undefined {
  if (source === "ocr") return undefined;
  return reading.elements
    .filter((element) => element.parent && isInView(element) && (!region || contains(region, element.box)))
    .flatMap(({ name, value = "" }) => lineWith(text, `${name}\n${value}`) ?? [])[0];
}

/** Whether the tree cannot speak for all of the place. It does not say where in a control its text is. */
function needsPixels({ reading, scene }: Look, { region, source }: Wanted): boolean {
  if (source) return source === "ocr";
  const place = region ?? wholeOf(scene.frame);
  const isCut = (box: Box): boolean => intersection(box, place) !== undefined && !contains(place, box);
  return (
    blindAreas(reading, scene).some(({ box }) => intersection(box, place)) ||
    reading.elements.some((each) => (each.value || each.role === "text") && isInView(each) && isCut(each.box))
  );
}

/** Undefined if they are not to be read, or if there is no engine and no need of one. */
async function inPixels(
  sight: Sight,
  frame: Frame,
  { text, region, source }: Wanted,
  isNeeded: boolean,
): Promise<TextMatch[] | undefined> {
  if (source === "accessibility") return undefined;
  try {
    return matchText(await phrasesIn(sight, frame, [region ?? wholeOf(frame)]), text);
  } catch (error) {
    if (isNeeded || !isMissingEngine(error)) throw error;
    return undefined;
  }
}
