import { hash } from "node:crypto";
import { type Box, grown, intersection, wholeOf } from "../../desktop/geometry.ts";
import { RdpError } from "../../protocol/errors.ts";
import { crop, type Frame } from "../../screen/frame.ts";
import type { Scene } from "../../screen/scene.ts";
import { type Element, type Match, windowOf } from "../element.ts";
import type { Likeness } from "../image/match.ts";
import { PART, SAME } from "../names.ts";
import { inWords, MAX_LISTED, type Selector } from "../selector.ts";
import { type Area, areaOf, mayGoOn } from "./areas.ts";
import { matchName, matchText } from "./match.ts";
import { inLines, type Phrase } from "./text.ts";

// Elements that are known by their pixels alone.

const DOUBTFUL = 0.5;

export interface DrawnMatch extends Match {
  /** It is not sure enough to act on, but it may be the very thing, so no other match is the only one. */
  isRival?: boolean;
}

/** Where something was found, and in what. */
export interface Setting {
  scene: Scene;
  areas: Area[];
}

/** Its id stands for its place and its pixels. For a text, those beside it count too, since it may grow. */
function idOf({ source, box }: Pick<Element, "source" | "box">, frame: Frame): string {
  const around = intersection(grown(box, source === "ocr" ? box.height : 0, 0), wholeOf(frame));
  const digest = hash("sha1", around ? crop(frame, around) : "", "base64");
  return `${source} ${box.x} ${box.y} ${box.width} ${digest}`;
}

export function hasSamePixels(element: Element, frame: Frame): boolean {
  return idOf(element, frame) === element.id;
}

function drawn({ scene, areas }: Setting, source: "ocr" | "image", box: Box, name: string): Element[] {
  const parent = areaOf(box, areas, scene.layout)?.holder;
  const role = source === "ocr" ? "text" : "img";
  return parent
    ? [{ id: idOf({ source, box }, scene.frame), source, role, name, states: [], box, parent }]
    : [];
}

export function textElements(phrases: Phrase[], setting: Setting): Element[] {
  return phrases.flatMap(({ box, text }) => drawn(setting, "ocr", box, text));
}

/** The words that fit a selector's name or text, or with neither every phrase, in reading order. */
export function textMatches(phrases: Phrase[], { name, text }: Selector, setting: Setting): DrawnMatch[] {
  if (name === undefined && text === undefined)
    return textElements(phrases, setting).map((element) => ({ element, score: 1 }));
  const holding = (among: Phrase[]): Phrase[] =>
    text === undefined ? among : among.filter((phrase) => matchText([phrase], text).length > 0);
  const found = name === undefined ? matchText(phrases, text ?? "") : matchName(holding(phrases), name);
  return inLines(found)
    .flat()
    .flatMap(({ box, text: read, context, isApart, fit }) => {
      const score = fit === "doubtful" ? DOUBTFUL : isApart && !mayGoOn(box, setting.scene) ? 1 : PART;
      return drawn(setting, "ocr", box, read).map((element) => ({
        element: { ...element, value: context === read ? undefined : context },
        score,
        isRival: isApart && score < SAME,
      }));
    });
}

/** The places that have a template's every detail, or failing that those that are like it, in reading order. */
export function imageMatches(likenesses: Likeness[], setting: Setting): DrawnMatch[] {
  const matches = inLines(likenesses)
    .flat()
    .flatMap(({ box, score, isSure }) =>
      drawn(setting, "image", box, "").map((element) => ({
        element,
        score: Math.floor(100 * (isSure ? Math.max(SAME, score) : PART * score)) / 100,
        isRival: !isSure,
      })),
    );
  return matches.some(isExact) ? matches.filter(isExact) : matches;
}

export function isExact({ score }: Match): boolean {
  return score >= SAME;
}

/** Exact names win over loose ones, wherever they come from, and what can be clicked over what cannot. */
export function bestOf(told: Match[], seen: DrawnMatch[]): DrawnMatch[] {
  if (![...told, ...seen].some(isExact)) return [...told, ...seen];
  const isReachable = ({ element }: Match): boolean =>
    !windowOf(element).states.some((state) => state === "blocked" || state === "covered");
  return [
    ...told.filter((match) => isExact(match) && (isReachable(match) || !seen.some(isExact))),
    ...seen.filter((match) => isExact(match) || match.isRival),
  ];
}

export function ambiguous(matches: Match[], selector: Selector): RdpError {
  const elements = matches.map(({ element }) => element);
  const narrower = (element: Element, at: number): Selector => {
    const isOnly = (key: (each: Element) => string): boolean =>
      elements.filter((each) => key(each) === key(element)).length === 1;
    const { name: window } = windowOf(element);
    if (window && isOnly((each) => windowOf(each).name)) return { window };
    return element.node && isOnly(({ source }) => source) ? { source: "accessibility" } : { nth: at + 1 };
  };
  return new RdpError(
    "ambiguous",
    `${matches.length} places fit ${inWords(selector)}.`,
    "Use the selector of one of details.candidates. `find` shows where each is.",
    {
      candidates: elements.slice(0, MAX_LISTED).map((element, at) => ({
        role: element.role,
        name: element.name,
        source: element.source,
        selector: { ...selector, ...narrower(element, at) },
      })),
    },
  );
}
