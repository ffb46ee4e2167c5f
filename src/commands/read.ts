import * as z from "zod";
import { type Box, centreOf, contains, covers, intersection, wholeOf } from "../desktop/geometry.ts";
import { textOf } from "../perception/accessibility/details.ts";
import { ancestorsOf, describe, type Element, isInView, type Reading } from "../perception/element.ts";
import { blindAreas } from "../perception/ocr/areas.ts";
import { asText } from "../perception/ocr/screen-text.ts";
import { proseOf } from "../perception/prose.ts";
import { RdpError } from "../protocol/errors.ts";
import { viewOf } from "../screen/view.ts";
import { controlFlags, controlIn, namesControl } from "./control-target.ts";
import { defineCommand } from "./define.ts";
import { region } from "./fields.ts";
import { forbid } from "./flag-rules.ts";
import { type Look, phrasesIn } from "./pixel-sight.ts";
import { lookAt, perceptionOf, type Sight, withSight } from "./sight.ts";
import { withoutSecrets } from "./typed-secrets.ts";

const MAX_LENGTH = 100_000;
/** So that a secret is still whole, and can be masked, where the text is cut. */
const SPARE_LENGTH = 2000;

const output = z.object({
  text: z.string(),
  source: z.enum(["accessibility", "ocr"]),
  partial: z
    .literal(true)
    .optional()
    .describe(`There is more: rows out of view, or over ${MAX_LENGTH} characters`),
});
type Text = z.input<typeof output>;

export const read = defineCommand({
  name: "read",
  summary: "Get the whole text of a control, or the text in a region",
  example: "rdp-cli read --session s_7k2m9q --ref e7",
  effect: "observe",
  toolGroup: "core",
  input: controlFlags.omit({ image: true }).extend({
    ref: controlFlags.shape.ref.describe("A ref from a recent snapshot or find"),
    region: region.optional().describe("In screen pixels (default: the whole screen)"),
  }),
  output,
  run: ({ call, session }, { region, source, ...flags }) =>
    withSight(session, call, async (sight) => {
      let whole: Text;
      if (namesControl(flags)) {
        forbid({ region }, { region }, "--ref or --name");
        const given = flags.ref === undefined ? { ...flags, source } : flags;
        const { element, reading } = await controlIn(sight, undefined, given);
        whole = await ofElement(sight, element, reading, source);
      } else whole = await ofRegion(sight, await lookAt(sight, { scope: "view" }), region, source);
      const characters = [...withoutSecrets(session, whole.text)];
      return characters.length > MAX_LENGTH
        ? { ...whole, text: characters.slice(0, MAX_LENGTH).join(""), partial: true as const }
        : whole;
    }),
});

async function ofElement(
  sight: Sight,
  element: Element,
  reading: Reading,
  source?: Text["source"],
): Promise<Text> {
  const { node, role, states, value } = element;
  if (states.includes("password")) {
    throw new RdpError(
      "permission_denied",
      `The ${describe(element)} holds a password, which is never read.`,
      "`set-value` checks by itself that the field took every character.",
    );
  }
  const isDrawn = element.source !== "accessibility" || role === "canvas";
  if (source === "ocr" || (isDrawn && !source)) {
    if (isInView(element)) return ofPixels(sight, element.box);
    throw new RdpError(
      "not_found",
      `The ${describe(element)} is not in view.`,
      "Use `move` to scroll to it.",
    );
  }
  if (node && value !== undefined && (node.length ?? 0) > value.length) {
    const inquiry = await perceptionOf(sight.session).tree(sight.link).inquire(sight.signal);
    const { value: text = "" } = await textOf(inquiry, node, MAX_LENGTH + SPARE_LENGTH);
    return { text, source: "accessibility" };
  }
  const inner = reading.elements.filter((other) => ancestorsOf(other).includes(element));
  const isHolder = inner.length > 0 && value === undefined;
  return {
    text: isHolder ? proseOf(inner) : (value ?? element.name),
    source: "accessibility",
    partial: [element, ...inner].some((each) => each.node?.total !== undefined) || undefined,
  };
}

async function ofRegion(
  sight: Sight,
  { reading, scene }: Look,
  given?: Box,
  source?: Text["source"],
): Promise<Text> {
  const { region: place } = viewOf(scene.frame, given ?? wholeOf(scene.frame));
  const touched = reading.elements.filter(
    (element) => element.parent && isInView(element) && intersection(element.box, place),
  );
  // A tree does not say where in a control its text is.
  const isCut = ({ box, value, role }: Element): boolean =>
    Boolean(value || role === "text") && !contains(place, box);
  const needsPixels =
    reading.gaps.some(({ box }) => intersection(box, place)) ||
    blindAreas(reading, scene).some(({ box }) => intersection(box, place)) ||
    touched.some(isCut);
  if (source ? source === "ocr" : needsPixels) return ofPixels(sight, place);
  const inside = touched.filter(({ box }) => covers(place, centreOf(box)));
  const partial = inside.some(({ node, value }) => value && (node?.length ?? 0) > value.length) || undefined;
  return { text: proseOf(inside), source: "accessibility", partial };
}

async function ofPixels(sight: Sight, box: Box): Promise<Text> {
  const frame = await sight.link.mirror.current(sight.signal);
  return { text: asText(await phrasesIn(sight, frame, [box])), source: "ocr" };
}
