import { type Box, union, wholeOf } from "../desktop/geometry.ts";
import { CAPTIONED } from "../perception/accessibility/roles.ts";
import type { Element, Match, Reading } from "../perception/element.ts";
import { findLikenesses } from "../perception/image/match.ts";
import { loadTemplate } from "../perception/image/template.ts";
import { type Area, allAreas, blindAreas, narrowedAreas } from "../perception/ocr/areas.ts";
import {
  ambiguous,
  bestOf,
  type DrawnMatch,
  hasSamePixels,
  imageMatches,
  isExact,
  textElements,
  textMatches,
} from "../perception/ocr/drawn.ts";
import { isMissingEngine } from "../perception/ocr/engine.ts";
import { matchText } from "../perception/ocr/match.ts";
import { readPhrases } from "../perception/ocr/screen-text.ts";
import type { Phrase } from "../perception/ocr/text.ts";
import { matching, nearestTo, notFound, type Selector } from "../perception/selector.ts";
import { callerPath } from "../protocol/caller-paths.ts";
import { RdpError } from "../protocol/errors.ts";
import { crop, type Frame } from "../screen/frame.ts";
import type { Scene } from "../screen/scene.ts";
import { stale } from "../session/staleness.ts";
import type { Sight } from "./sight.ts";

export interface Found {
  matches: DrawnMatch[];
  /** With all the text that was read from pixels, and without the gaps that this has filled. */
  reading: Reading;
}

/** A tree, and the pixels of the same moment. */
export interface Look {
  reading: Reading;
  scene: Scene;
}

export function phrasesIn(sight: Sight, frame: Frame, boxes: Box[]): Promise<Phrase[]> {
  return readPhrases(sight.link.mirror, frame, boxes.reduce(union), sight);
}

/** All that fits a selector: in the tree that was read, and in the pixels where that has no answer. */
export async function matchesOf(sight: Sight, look: Look, selector: Selector): Promise<Found> {
  const { nth, ...unnumbered } = selector;
  const found = await (selector.image === undefined ? named : pictured)(sight, look, unnumbered);
  return nth === undefined ? found : { ...found, matches: found.matches.slice(nth - 1, nth) };
}

async function named(sight: Sight, { reading, scene }: Look, selector: Selector): Promise<Found> {
  const { name, text, source } = selector;
  const told = source === "ocr" ? [] : matching(reading.elements, selector);
  if (!mayBeDrawn(selector, told)) return { matches: told, reading };
  const within = (areas: Area[]): Area[] => narrowedAreas(areas, reading, selector);
  // A tree leaves out some of what is drawn, and a text may be anywhere.
  const isAnywhere = source === "ocr" || (text !== undefined && told.length === 0);
  const blind = within(blindAreas(reading, scene));
  const areas = isAnywhere ? within(allAreas(reading, scene)) : blind;
  if (areas.length === 0) return { matches: told, reading };
  try {
    const boxes = areas.map(({ box }) => box);
    const phrases = await phrasesIn(sight, scene.frame, boxes);
    const seen = textMatches(phrases, selector, { scene, areas });
    return {
      matches: name === undefined ? [...told, ...seen] : bestOf(told, seen),
      reading: withText(reading, textElements(phrases, { scene, areas })),
    };
  } catch (error) {
    if (!isMissingEngine(error)) throw error;
    if (source !== "ocr" && (told.length > 0 || blind.length === 0)) return { matches: told, reading };
    throw error.with({ nearest: nearestTo(reading, selector) });
  }
}

/** Pixels have no roles, but what is written on a button is its name. What stands beside a field is not the field. */
function mayBeDrawn({ name, text, role, row, column, source, preferred }: Selector, told: Match[]): boolean {
  if (source === "accessibility" || preferred || (row ?? column) !== undefined) return false;
  if ((name ?? text) === undefined) return role === undefined ? source === "ocr" : role === "text";
  return role === undefined || role === "text" || (CAPTIONED.has(role) && !told.some(isExact));
}

function withText(reading: Reading, texts: Element[]): Reading {
  return {
    ...reading,
    elements: [...reading.elements, ...texts],
    gaps: reading.gaps.filter(({ reason }) => reason !== "no_tree"),
  };
}

async function pictured(sight: Sight, { reading, scene }: Look, selector: Selector): Promise<Found> {
  const { caller, signal } = sight;
  const { frame } = scene;
  const template = await loadTemplate(callerPath(caller, selector.image ?? ""), frame);
  const likenesses = await findLikenesses({ ...frame, rgb: crop(frame, wholeOf(frame)) }, template, signal);
  const areas = narrowedAreas(allAreas(reading, scene), reading, selector);
  return {
    matches: imageMatches(likenesses, { scene, areas }),
    reading: { elements: [], gaps: [], isPartial: false },
  };
}

/** Adds to a reading the text of what its tree does not tell of. */
export async function withBlindAreas(sight: Sight, { reading, scene }: Look): Promise<Reading> {
  const areas = blindAreas(reading, scene);
  if (areas.length === 0) return reading;
  const boxes = areas.map(({ box }) => box);
  const texts = textElements(await phrasesIn(sight, scene.frame, boxes), { scene, areas });
  const windows = areas.map(({ holder }) => holder).filter(({ source }) => source === "ocr");
  const { elements, ...rest } = withText(reading, []);
  const withInner = (holder: Element): Element[] => [
    holder,
    ...texts.filter(({ parent }) => parent === holder),
  ];
  return { ...rest, elements: [...windows, ...elements].flatMap(withInner) };
}

/** Throws unless what was found in pixels is still there. A text may have changed its colours, as under the pointer. */
export async function checkDrawn(sight: Sight, element: Element): Promise<void> {
  const frame = await sight.link.mirror.current(sight.signal);
  if (hasSamePixels(element, frame)) return;
  if (element.source === "ocr") {
    const phrases = await phrasesIn(sight, frame, [element.box]);
    if (matchText(phrases, element.name).some(({ isLegible }) => isLegible)) return;
  }
  const what = element.source === "ocr" ? `The text ${JSON.stringify(element.name)}` : "The image";
  throw stale("screen_changed", `${what} is no longer where it was found.`);
}

/** What input by a selector goes to, unless the tree alone decides that. */
export async function drawnTarget(
  sight: Sight,
  look: Look,
  selector: Selector,
): Promise<Element | undefined> {
  const { matches, reading } = await matchesOf(sight, look, selector);
  if (reading === look.reading && selector.source !== "ocr") return undefined;
  const [first] = matches;
  if (!first || !matches.some(isExact))
    throw first?.isRival ? unsure(first.element) : notFound(reading, selector);
  if (matches.length > 1) {
    if (matches.every(({ element }) => element.source === "accessibility")) return undefined;
    throw ambiguous(matches, selector);
  }
  // Reading takes long enough for the screen to have moved on.
  if (first.element.source !== "accessibility") await checkDrawn(sight, first.element);
  return first.element;
}

function unsure({ source, role, name }: Element): RdpError {
  return new RdpError(
    "not_found",
    source === "image"
      ? "A place looks like that image, but differs in some detail."
      : `Something reads ${JSON.stringify(name)}, but it is unclear or may be partly hidden.`,
    "If that is the one, get its ref from `find` with the same flags, and use --ref.",
    { nearest: [{ role, name }] },
  );
}
