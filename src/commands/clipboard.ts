import * as z from "zod";
import { callerPath } from "../protocol/caller-paths.ts";
import { RdpError } from "../protocol/errors.ts";
import { writeImage } from "../screen/image-file.ts";
import { loadPicture, recodePicture } from "../screen/picture.ts";
import { newId } from "../session/ids.ts";
import { defineCommand } from "./define.ts";
import { inline, localPath, outPath, text } from "./fields.ts";
import { formatFor } from "./image.ts";

export const clipboardGet = defineCommand({
  name: "clipboard get",
  summary: "Read the text or the image on the clipboard of the session's display",
  example: "rdp-cli clipboard get --session s_7k2m9q",
  effect: "observe",
  toolGroup: "clipboard",
  input: z.object({
    out: outPath.optional().describe("Save the image here (default: a temporary file, if there is no text)"),
    inline,
  }),
  output: z.object({
    text: z.string().describe("Empty if there is none"),
    has_text: z.boolean(),
    path: z.string().optional().describe("Where the image is, if one was saved"),
    width: z.int().optional(),
    height: z.int().optional(),
  }),
  async run({ call, session }, { out, inline }) {
    const [found, image] = await session.look(call.signal, async ({ desktop }, signal) => {
      const words = await desktop.readClipboard(signal);
      return [
        words,
        out || words === undefined ? await desktop.readClipboardImage(signal) : undefined,
      ] as const;
    });
    const words = { text: found ?? "", has_text: found !== undefined };
    if (!image && out)
      throw new RdpError("not_found", "The clipboard holds no image.", "Leave out --out to read its text.");
    if (!image) return words;
    const { bytes, width, height } = await recodePicture(image, formatFor(out), "The image on the clipboard");
    if (inline) call.attach(bytes);
    if (inline && !out) return { ...words, width, height };
    const file = out
      ? callerPath(call.caller, out)
      : await session.images.reserve(`${newId("clipboard", 8)}.png`);
    await writeImage(file, bytes, call.caller.umask);
    return { ...words, path: file, width, height };
  },
});

export const clipboardSet = defineCommand({
  name: "clipboard set",
  summary: "Put text or an image on the clipboard of the session's display",
  example: "rdp-cli clipboard set --session s_7k2m9q --text 'Invoice 2041'",
  effect: "change",
  toolGroup: "clipboard",
  input: z.object({
    text: text.optional().meta({ ...text.meta(), description: "Any Unicode text" }),
    image: localPath.optional().describe("A local PNG, JPEG, WebP, GIF or TIFF file"),
  }),
  output: z.object({ bytes: z.int().describe("Its length in UTF-8, or as a PNG") }),
  narrate: () => "Set the clipboard",
  async run({ call: { signal, caller }, session }, { text: words, image }) {
    if (words !== undefined && image === undefined) {
      await session.gate.inTurn(signal, ({ desktop }) => desktop.writeClipboard(words, signal));
      return { bytes: Buffer.byteLength(words) };
    }
    if (words !== undefined || image === undefined) {
      throw new RdpError("usage", "`clipboard set` takes either --text or --image.", "Give one of them.");
    }
    const png = await loadPicture(callerPath(caller, image));
    await session.gate.inTurn(signal, ({ desktop }) => desktop.writeClipboardImage(png, signal));
    return { bytes: png.length };
  },
});
