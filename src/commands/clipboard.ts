import { z } from "zod";
import { defineCommand } from "./define.ts";
import { text } from "./fields.ts";

export const clipboardGet = defineCommand({
  name: "clipboard get",
  summary: "Read the text on the clipboard of the session's display",
  example: "rdp-cli clipboard get --session s_7k2m9q",
  effect: "observe",
  input: z.object({}),
  output: z.object({ text: z.string().describe("Empty if there is none"), has_text: z.boolean() }),
  async run({ call: { signal }, session }) {
    const found = await session.look(signal, ({ desktop }, allowed) => desktop.readClipboard(allowed));
    return { text: found ?? "", has_text: found !== undefined };
  },
});

export const clipboardSet = defineCommand({
  name: "clipboard set",
  summary: "Put text on the clipboard of the session's display",
  example: "rdp-cli clipboard set --session s_7k2m9q --text 'Invoice 2041'",
  effect: "change",
  input: z.object({ text: text.describe("Any Unicode text") }),
  output: z.object({ bytes: z.int().describe("Its length in UTF-8") }),
  narrate: () => "Set the clipboard",
  async run({ call: { signal }, session }, args) {
    await session.gate.inTurn(signal, ({ desktop }) => desktop.writeClipboard(args.text, signal));
    return { bytes: Buffer.byteLength(args.text) };
  },
});
