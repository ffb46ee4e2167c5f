// The commands about flow files.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import type { Loaded } from "../../flows/format/load.ts";
import { paramsSchema, secretsOf } from "../../flows/format/params.ts";
import { messageOf, RdpError } from "../../protocol/errors.ts";
import { SHIPPED_PACKS } from "../../protocol/packs.ts";
import { defineCommand } from "../define.ts";
import { flowPath, pin } from "./flags.ts";
import { locateFlow, readFlow } from "./local-files.ts";

const MAX_PACK_FILES = 200;

const described = z.object({
  name: z.string(),
  file: z.string(),
  description: z.string().optional(),
  params: z.looseObject({}).describe("The JSON Schema of its parameters"),
  secrets: z.array(z.string()),
  steps_total: z.int().describe("As written, with those of the flows that it calls"),
  digests: z.array(z.string()).describe("The SHA-256 of its file, and of each that it calls"),
});

function describe({ flow, digests, steps }: Loaded): z.input<typeof described> {
  const { name, file, description } = flow;
  return {
    name,
    file,
    description,
    params: paramsSchema(flow),
    secrets: secretsOf(flow),
    steps_total: steps,
    digests,
  };
}

export const flowValidate = defineCommand({
  name: "flow validate",
  summary: "Check a flow and those that it calls, and report every mistake with its line and column",
  example: "rdp-cli flow validate approve.yaml",
  effect: "admin",
  toolGroup: "flows",
  harm: "changes_nothing",
  input: z.object({ file: flowPath.describe("The flow, in YAML or JSON"), ...pin }),
  output: described,
  run: async ({ call }, { file }) => describe(await readFlow(call, file)),
});

export const flowList = defineCommand({
  name: "flow list",
  summary: "List the flows of a pack, which is a folder of them",
  example: "rdp-cli flow list @gedit",
  effect: "admin",
  toolGroup: "flows",
  harm: "changes_nothing",
  input: z.object({
    folder: flowPath.optional().meta({
      ...flowPath.meta(),
      description: "The folder, or @PACK for one that comes with rdp-cli (default: the working folder)",
    }),
    ...pin,
  }),
  output: z.object({
    flows: z.array(described),
    invalid: z
      .array(z.object({ file: z.string(), message: z.string() }))
      .describe("Files that are no good flow"),
    packs: z.array(z.string()).describe("Those that come with rdp-cli"),
  }),
  async run({ call }, { folder = "." }) {
    const path = await locateFlow(call, folder);
    const names = await readdir(path).catch((error) => {
      throw new RdpError(
        "not_found",
        `Cannot list ${path}: ${messageOf(error)}.`,
        "Name a folder of flows. `flow list` alone names the packs that come with rdp-cli.",
      );
    });
    const files = names.filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name)).sort();
    if (files.length > MAX_PACK_FILES)
      throw new RdpError("limit_exceeded", `A pack has up to ${MAX_PACK_FILES} flows.`, "Split the folder.");
    const flows: z.input<typeof described>[] = [];
    const invalid: { file: string; message: string }[] = [];
    for (const file of files.map((name) => join(path, name))) {
      call.signal.throwIfAborted();
      await readFlow(call, file).then(
        (loaded) => flows.push(describe(loaded)),
        (error) => invalid.push({ file, message: messageOf(error) }),
      );
    }
    return { flows, invalid, packs: (await readdir(SHIPPED_PACKS)).map((name) => `@${name}`) };
  },
});
