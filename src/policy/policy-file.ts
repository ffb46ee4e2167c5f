import { hash } from "node:crypto";
import { readdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { parseChord } from "../desktop/keysyms.ts";
import { messageOf, RdpError } from "../protocol/errors.ts";
import { toolName } from "../protocol/manifest.ts";
import { decode, readRegularFile } from "../protocol/regular-file.ts";
import { NO_RULES, type PolicyRules } from "./rules.ts";

const MAX_BYTES = 1024 * 1024;
const MAX_ENTRIES = 1000;

export interface PolicyFile {
  rules: PolicyRules;
  /** The policy and its flows. Whoever can write one of these can loosen the next session. */
  paths: string[];
}

function schemaFor(tools: string[]) {
  const list = <T extends z.ZodType>(entry: T) => z.array(entry).max(MAX_ENTRIES);
  const words = z.string().trim().min(1).max(4096);
  const fitting = (name: string): string[] =>
    tools.filter((tool) => (name.endsWith("*") ? tool.startsWith(name.slice(0, -1)) : tool === name));
  const commands = list(
    words
      .transform((name) => fitting(toolName(name.toLowerCase())))
      .refine((found) => found.length > 0, `expected one of ${tools.join(", ")}`),
  ).transform((found) => found.flat());
  const chords = list(
    z.coerce.string().superRefine((chord, context) => {
      try {
        parseChord(chord);
      } catch (error) {
        context.addIssue(messageOf(error).replace(/\.$/, ""));
      }
    }),
  );
  return z.strictObject({
    version: z.literal(1),
    commands: commands.optional(),
    flows: list(words).optional(),
    programs: list(words).optional(),
    deny_keys: chords.default([]),
    allow_system_keys: z.boolean().default(false),
    read_only_files: z.boolean().default(false),
    approve: z
      .strictObject({
        commands: commands.default([]),
        keys: chords.default([]),
        controls: list(words).default([]),
      })
      .default(NO_RULES.approve),
    approval_seconds: z.int().min(1).max(86_400).default(NO_RULES.approvalSeconds),
  });
}

/** `tools` are the names of the commands that a policy governs. */
export async function readPolicy(path: string, tools: string[]): Promise<PolicyFile> {
  const { LineCounter, isNode, parseDocument, visit } = await import("yaml");
  const bytes = await readBounded(path);
  const lineCounter = new LineCounter();
  const text = decode(bytes);
  // The library would compare each key of a map with every other.
  const document = parseDocument(text ?? "", { lineCounter, prettyErrors: false, uniqueKeys: false });
  const refuse = (mistakes: [offset: number, message: string][]): never => {
    const lines = mistakes
      .slice(0, 10)
      .map(([at, message]) => `Line ${lineCounter.linePos(at).line}: ${message}.`);
    throw new RdpError("usage", `The policy ${path} has mistakes. ${lines.join(" ")}`, HINT);
  };
  if (text === undefined)
    throw new RdpError("usage", `The policy ${path} is not text in UTF-8.`, "Save it as UTF-8.");
  if (document.errors.length > 0) refuse(document.errors.map(({ pos, message }) => [pos[0], message]));
  let given: unknown;
  try {
    given = document.toJS();
  } catch (error) {
    refuse([[0, messageOf(error)]]);
  }
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      for (const { key } of items) {
        if (seen.has(String(key)))
          refuse([[(isNode(key) && key.range?.[0]) || 0, "Map keys must be unique"]]);
        seen.add(String(key));
      }
    },
  });
  const { data, error } = schemaFor(tools).safeParse(given ?? {});
  if (!data) {
    return refuse(
      error.issues.map((issue) => {
        const place =
          issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
        const node = document.getIn(place, true);
        const message = issue.message.slice(0, 2000).replace(/^Invalid input: /, "");
        return [(isNode(node) && node.range?.[0]) || 0, `${place.join(".") || "the file"}: ${message}`];
      }),
    );
  }

  const flows = await Promise.all(
    (data.flows ?? []).map((given) => flowFiles(resolve(dirname(path), given))),
  );
  const digests: string[] = [];
  for (const file of flows.flat()) digests.push(hash("sha256", await readBounded(file)));
  return {
    paths: [path, ...flows.flat()],
    rules: {
      digest: hash("sha256", bytes),
      commands: data.commands,
      flows: data.flows && digests,
      programs: data.programs,
      deniedKeys: data.deny_keys,
      allowsSystemKeys: data.allow_system_keys,
      readOnlyFiles: data.read_only_files,
      approve: data.approve,
      approvalSeconds: data.approval_seconds,
    },
  };
}

const HINT =
  "A policy has `version: 1` and any of commands, flows, programs, deny_keys, allow_system_keys, read_only_files, approve and approval_seconds.";

async function flowFiles(path: string): Promise<string[]> {
  const names = await readdir(path).catch(() => undefined);
  return names?.filter((name) => /\.(ya?ml|json)$/i.test(name)).map((name) => join(path, name)) ?? [path];
}

async function readBounded(path: string): Promise<Buffer> {
  try {
    const bytes = await readRegularFile(path, MAX_BYTES);
    if (!bytes) throw new Error("it is not a regular file");
    return bytes;
  } catch (error) {
    throw new RdpError(
      "usage",
      `Cannot read ${path}: ${messageOf(error)}.`,
      "Check --policy, and the flows that it lists.",
    );
  }
}
