import { type Box, grown, intersection } from "../desktop/geometry.ts";
import { PASSIVE } from "../perception/accessibility/roles.ts";
import { ancestorsOf, type Element, isInView, windowOf } from "../perception/element.ts";
import { drawMarks } from "../perception/image/marks.ts";
import { isMissingEngine } from "../perception/ocr/engine.ts";
import type { Scene } from "../screen/scene.ts";
import { toImage, type View } from "../screen/view.ts";
import type { Observation } from "../session/observations.ts";
import { type Look, withBlindAreas } from "./pixel-sight.ts";
import { lookAt, perceptionOf, type Sight } from "./sight.ts";
import { showTree } from "./tree-reply.ts";

/** With less of a control in view than this, its tag would seem to belong to what covers it. */
const SLIVER = 8;

interface Annotated {
  observation: Observation;
  overlay: Buffer;
  tree: string;
  note?: string;
}

/** An observation, with a drawing of its refs and a list of what they stand for. */
export async function annotated(sight: Sight, choose: (scene: Scene) => View): Promise<Annotated> {
  const { session, link } = sight;
  const looking: Promise<Look> = lookAt(sight, { scope: "view" });
  const observation = await session.gate.observe(link, async () => (await looking).scene, choose);
  const look = await looking;
  let note: string | undefined;
  const reading = await withBlindAreas(sight, look).catch((error) => {
    if (!isMissingEngine(error)) throw error;
    note = `${error.message} ${error.hint}`;
    return look.reading;
  });

  const { view, token } = observation;
  const inside = reading.elements.filter(({ box }) => intersection(box, view.region));
  const kept = new Set(inside.flatMap((element) => [element, ...ancestorsOf(element)]));
  const elements = reading.elements.filter((element) => kept.has(element));
  const tree = showTree(session, observation, { ...reading, elements }, { scope: "view", since: undefined });
  const perception = perceptionOf(session);
  const listed = perception.snapshotOf(token)?.outline;
  const marks = inside
    .filter((element) => listed?.has(element.id) && isWorthAMark(element))
    .map((element) => ({
      ref: perception.refOf(element),
      // A text's box touches its letters.
      box: toImage(
        view,
        intersection(grown(element.box, element.source === "ocr" ? 3 : 0), view.region) as Box,
      ),
    }));
  return { observation, overlay: drawMarks(view, marks), tree, note };
}

function isWorthAMark(element: Element): boolean {
  const { role, source, box } = element;
  if (!isInView(element) || windowOf(element).states.includes("blocked")) return false;
  if (source === "ocr") return role === "text";
  return (role === "row" || !PASSIVE.has(role)) && Math.min(box.width, box.height) >= SLIVER;
}
