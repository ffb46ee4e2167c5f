import { pause, scoped } from "../async/abort.ts";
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
/** A new window may have no tree for so long. Until then, it is no error to have no OCR engine. */
const TREE_LATE_MS = 2000;

interface Wanted extends Pick<Selector, "source"> {
  text: string;
  region: Box | undefined;
}

async function repeated(
  { link, signal }: Sight,
  look: () => Promise<Findings | undefined>,
): Promise<Findings> {
  for (let lastAnswer = performance.now(); ; await pause(REST_MS, signal)) {
    const frame = link.mirror.latest;
    try {
      const found = await look();
      if (found) return found;
      lastAnswer = performance.now();
    } catch (error) {
      if (!isMissingEngine(error) || performance.now() - lastAnswer > TREE_LATE_MS) throw error;
    }
    await link.mirror.stirred(frame, signal, POLL_MS);
  }
}

type Looker = (sight: Sight, source: Selector["source"]) => Promise<Findings | undefined>;

/** Reading pixels can take seconds. While it does, the tree is still asked. */
function repeatedBeside(outer: Sight, source: Selector["source"], look: Looker): Promise<Findings> {
  return scoped([outer.signal], (signal) => {
    const sight = { ...outer, signal };
    let began = performance.now();
    const everywhere = repeated(sight, () => {
      began = performance.now();
      return look(sight, source);
    });
    const meanwhile = async (): Promise<Findings> => {
      for (;;) {
        await pause(POLL_MS, signal);
        const found = performance.now() - began > 2 * POLL_MS && (await look(sight, "accessibility"));
        if (found) return found;
      }
    };
    return source ? everywhere : Promise.race([everywhere, meanwhile()]);
  });
}

export function elementSeen(outer: Sight, selector: Selector): Promise<Findings> {
  const look: Looker = async (sight, source) => {
    const element = (await search(sight, { ...selector, source })).matches.find(isExact)?.element;
    return element && { found: { text: element.name, role: element.role, source: element.source } };
  };
  return selector.image
    ? repeated(outer, () => look(outer, undefined))
    : repeatedBeside(outer, selector.source, look);
}

export function elementGone(sight: Sight, selector: Selector): Promise<Findings> {
  const mayBeThere = ({ matches, reading }: Found): boolean =>
    matches.some((match) => isExact(match) || (match.isRival && match.element.source === "ocr")) ||
    reading.gaps.some(({ reason }) => reason === "not_responding");
  return repeated(sight, async () => (mayBeThere(await search(sight, selector)) ? undefined : {}));
}

export function textSeen(outer: Sight, given: Wanted): Promise<Findings> {
  const start = performance.now();
  return repeatedBeside(outer, given.source, async (sight, source) => {
    const wanted = { ...given, source };
    const look = await lookAt(sight, { scope: "view" });
    const line = inTree(look, wanted);
    if (line !== undefined) return { found: { text: line, source: "accessibility" } };
    const isNeeded = needsPixels(look, wanted);
    if (!isNeeded && performance.now() - start < TREE_FIRST_MS) return undefined;
    const clear = (await inPixels(sight, look.scene.frame, wanted, isNeeded)).find(
      ({ isLegible }) => isLegible,
    );
    return clear && { found: { text: clear.context, source: "ocr" } };
  });
}

/** A possible misreading does not show that it has gone. */
export function textGone(sight: Sight, wanted: Wanted): Promise<Findings> {
  return repeated(sight, async () => {
    const look = await lookAt(sight, { scope: "view" });
    if (inTree(look, wanted) !== undefined) return undefined;
    const seen = await inPixels(sight, look.scene.frame, wanted, needsPixels(look, wanted));
    return seen.length > 0 ? undefined : {};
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

/** Nothing if they are not to be read, or if there is no engine and no need of one. */
async function inPixels(
  sight: Sight,
  frame: Frame,
  { text, region, source }: Wanted,
  isNeeded: boolean,
): Promise<TextMatch[]> {
  if (source === "accessibility") return [];
  try {
    return matchText(await phrasesIn(sight, frame, [region ?? wholeOf(frame)]), text);
  } catch (error) {
    if (isNeeded || !isMissingEngine(error)) throw error;
    return [];
  }
}
