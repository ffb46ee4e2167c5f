import { resolve } from "node:path";
import { z } from "zod";
import type { Box } from "../desktop/geometry.ts";
import { encodeView } from "../screen/encode.ts";
import { writeImage } from "../screen/image-file.ts";
import { scaleOf, viewOf } from "../screen/view.ts";
import { defineCommand } from "./define.ts";
import { box, path } from "./fields.ts";

const region = z
  .string()
  .regex(
    /^ *\d+ *, *\d+ *(, *0*[1-9]\d* *){2}$/,
    "expected X,Y,WIDTH,HEIGHT, with a width and height above 0",
  )
  .transform((text): Box => {
    const [x = 0, y = 0, width = 0, height = 0] = text.split(",").map(Number);
    return { x, y, width, height };
  });

export const screenshot = defineCommand({
  name: "screenshot",
  summary: "Save an image of the screen, and get the observation that input must cite",
  example: "rdp-cli screenshot --session s_7k2m9q --out screen.png",
  effect: "observe",
  input: z.object({
    out: path.optional().describe("The file to write or replace (default: a temporary one)"),
    region: region
      .optional()
      .meta({ placeholder: "X,Y,W,H", description: "Only this part, in screen pixels" }),
    max_width: z.int().min(1).optional().describe("Scale a wider image down to this width"),
    format: z
      .enum(["png", "jpeg"])
      .optional()
      .describe("The image's format (default: by the name in --out, or png)"),
    inline: z
      .boolean()
      .default(false)
      .meta({ cli: false, description: "Send the image with the reply, in place of a temporary file" }),
  }),
  output: z.object({
    path: z.string().nullable(),
    format: z.enum(["png", "jpeg"]),
    width: z.int(),
    height: z.int(),
    observation: z.string().describe("Good for one input, whose coordinates are in this image's pixels"),
    region: box.describe("What the image shows, in screen pixels"),
    scale: z.number().describe("Image pixels for each screen pixel"),
  }),
  async run({ call, session }, args) {
    const format = args.format ?? (/\.jpe?g$/i.test(args.out ?? "") ? "jpeg" : "png");
    const { frame, observation } = await session.observe(
      (screen) => viewOf(screen, args.region, args.max_width),
      call.signal,
    );
    const { token, view } = observation;
    const image = await encodeView(frame, view, format);

    let file = args.out ? resolve(call.caller.cwd, args.out) : null;
    if (args.inline) call.attach(image);
    else file ??= await session.images.reserve(`${token}.${format}`);
    if (file) await writeImage(file, image, call.caller.umask);
    return {
      path: file,
      format,
      width: view.width,
      height: view.height,
      observation: token,
      region: view.region,
      scale: scaleOf(view),
    };
  },
});
