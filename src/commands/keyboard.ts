import * as z from "zod";
import { chord } from "../desktop/gestures.ts";
import { keysymsOfText, parseChords } from "../desktop/keysyms.ts";
import { RdpError } from "../protocol/errors.ts";
import { enterText } from "../screen/enter-text.ts";
import { defineCommand } from "./define.ts";
import { dispatched, text } from "./fields.ts";
import { forbid, missing } from "./flag-rules.ts";
import type { InputContext } from "./guards.ts";
import { fetchSecret } from "./typed-secrets.ts";

const MAX_HOLD_MS = 20_000;

const someText = text
  .refine((value) => value !== "", "must not be empty")
  .meta({ ...text.meta(), description: "Any Unicode text" });

const typed = dispatched.extend({
  characters: z.int().describe("How many were sent, counted in code points"),
  confirmed: z.boolean().describe("The app acknowledged that it has read them all"),
  pasted: z.int().optional().describe("How many of them went by the clipboard, for lack of keys"),
});

async function typeText(
  { call, link, dispatch, aim }: InputContext,
  value: string,
): Promise<z.input<typeof typed>> {
  const keysyms = keysymsOfText(value);
  aim("text");
  let sent = 0;
  try {
    const { confirmed, pasted } = await enterText(link, value, dispatch, (count) => {
      sent = count;
      call.progress({ done: sent, total: keysyms.length, unit: "characters" });
    });
    return { dispatched: true, characters: sent, confirmed, ...(pasted > 0 && { pasted }) };
  } catch (error) {
    throw RdpError.from(error).with({ characters_sent: sent });
  }
}

function lengthOf(value: string): string {
  const { length } = [...value];
  return length === 1 ? "1 character" : `${length} characters`;
}

export const key = defineCommand({
  name: "key",
  summary: "Press keys and chords, in order",
  example: "rdp-cli key --session s_7k2m9q --observation o_4fj8c2xa --keys 'ctrl+a Delete'",
  effect: "input",
  toolGroup: "core",
  input: z.object({
    keys: z
      .string()
      .trim()
      .min(1)
      .max(4096)
      .meta({ placeholder: "chords", description: "Chords such as ctrl+s, with spaces between them" }),
    hold_ms: z
      .int()
      .min(0)
      .max(MAX_HOLD_MS)
      .default(0)
      .meta({ placeholder: "ms", unlisted: true, description: "How long each chord stays down" }),
  }),
  output: dispatched,
  verify: ({ keys }) => parseChords(keys),
  narrate: ({ keys }) => `Press ${keys}`,
  async run({ desktop, dispatch }, { keys, hold_ms }) {
    await desktop.perform(
      parseChords(keys).flatMap((keysyms) => chord(keysyms, hold_ms)),
      dispatch,
    );
    return { dispatched: true } as const;
  },
});

export const type = defineCommand({
  name: "type",
  summary: "Type text, key by key",
  example: "rdp-cli type --session s_7k2m9q --observation o_4fj8c2xa --text 'Grüße, 世界'",
  effect: "input",
  toolGroup: "core",
  input: z.object({
    text: someText.optional().meta({ ...someText.meta() }),
    secret: z
      .string()
      .regex(/^\w{1,64}$/, "expected a name of letters, digits and _")
      .optional()
      .meta({
        placeholder: "name",
        description: "In place of --text: type the user's RDPCLI_SECRET_<NAME>, unseen",
      }),
  }),
  output: typed.partial({ characters: true }),
  verify({ text, secret }) {
    if (secret === undefined) keysymsOfText(text ?? missing("--text or --secret"));
    else forbid({ text }, { text }, "--secret");
  },
  narrate: ({ text, secret }) => (secret ? `Type the secret ${secret}` : `Type ${lengthOf(text ?? "")}`),
  async run(context, { text, secret }) {
    if (secret === undefined) return typeText(context, text ?? "");
    const { call, session, desktop, dispatch, aim } = context;
    const keysyms = keysymsOfText(await fetchSecret(call, session, secret));
    aim("text");
    // Neither progress nor a count, which would tell its length.
    return { dispatched: true, confirmed: await desktop.type(keysyms, dispatch, () => {}) } as const;
  },
});

export const linuxText = defineCommand({
  name: "linux text",
  summary: "Enter text by pasting it, which is quick at any length, or by keys",
  example:
    "rdp-cli linux text --session s_7k2m9q --observation o_4fj8c2xa --method clipboard --text '审核已完成。'",
  effect: "input",
  toolGroup: "core",
  input: z.object({
    method: z.enum(["clipboard", "keys"]).default("clipboard").describe("Paste it, or do as `type` does"),
    text: someText,
  }),
  output: typed.partial({ confirmed: true }).extend({
    delivered: z
      .union([z.literal(true), z.literal("unknown")])
      .optional()
      .describe("For a paste: the focused app fetched the text, or it is `unknown` whether that did"),
  }),
  verify: ({ method, text }) => method === "keys" && keysymsOfText(text),
  narrate: (args) => `${args.method === "keys" ? "Type" : "Paste"} ${lengthOf(args.text)}`,
  async run(context, args) {
    if (args.method === "keys") return typeText(context, args.text);
    context.aim("text");
    const delivered = await context.desktop.paste(args.text, context.dispatch);
    return { dispatched: true, characters: [...args.text].length, delivered } as const;
  },
});
