import * as z from "zod";
import { changedRegions } from "../screen/difference.ts";
import { type Scene, sceneOf } from "../screen/scene.ts";
import { fitted, toImage, type View, viewOf } from "../screen/view.ts";
import { annotated } from "./annotation.ts";
import { defineCommand } from "./define.ts";
import { box, inline, outPath, region, token } from "./fields.ts";
import { imageFields, showImage } from "./image.ts";
import { withSight } from "./sight.ts";

export const screenshot = defineCommand({
  name: "screenshot",
  summary: "Save an image of the screen, and get the observation that input must cite",
  example: "rdp-cli screenshot --session s_7k2m9q --out screen.png",
  effect: "observe",
  toolGroup: "core",
  input: z.object({
    out: outPath.optional().describe("The file to write or replace (default: a temporary one)"),
    region: region.optional().describe("Only this part, in screen pixels"),
    max_width: z.int().min(1).optional().describe("Scale a wider image down to this width"),
    format: z
      .enum(["png", "jpeg"])
      .optional()
      .describe("The image's format (default: by the name in --out, or png)"),
    annotate: z.boolean().default(false).describe("Draw each control's ref on it"),
    since: token.optional().describe("Also say what has changed since this observation"),
    inline,
  }),
  output: imageFields.extend({
    tree: z.string().optional().describe("With --annotate: what the refs stand for, as in a snapshot"),
    note: z.string().optional().describe("With --annotate: why some text has no refs"),
    changed: z.boolean().optional().describe("With --since: whether anything but a caret differs"),
    regions: z.array(box).optional().describe("With --since: where, in this image's pixels"),
  }),
  async run({ call, session }, args) {
    const { gate } = session;
    const earlier = args.since === undefined ? undefined : gate.observations.recall(args.since);
    const choose = ({ frame }: Scene): View =>
      fitted(
        viewOf(frame, args.region, args.max_width),
        args.max_width ? undefined : call.limits?.maxImageSide,
      );
    const { observation, overlay, ...legend } = await withSight(session, call, async (sight) =>
      args.annotate
        ? annotated(sight, choose)
        : {
            observation: await gate.observe(sight.link, () => sceneOf(sight.link, sight.signal), choose),
            overlay: undefined,
          },
    );
    const shown = { ...(await showImage(call, session, observation, { ...args, overlay })), ...legend };
    if (!earlier) return shown;
    const { scene, view } = observation;
    const regions = changedRegions(earlier.scene.frame, scene.frame, view.region).map((changed) =>
      toImage(view, changed),
    );
    return { ...shown, changed: regions.length > 0, regions };
  },
});
