import * as z from "zod";
import type { Entry } from "../files/file-root.ts";
import { FILE_TYPES, type NamedStat } from "../host/file-system.ts";
import { MAX_PATTERN_LENGTH } from "../host/name-pattern.ts";
import { defineCommand } from "./define.ts";
import { overwrite, rootPath, word } from "./fields.ts";

const listed = z.object({
  name: z.string(),
  type: z.enum(FILE_TYPES),
  size: z.int().describe("In bytes"),
  modified: z.string().describe("In ISO 8601, UTC"),
  mode: z.string().describe("Its permissions, in octal"),
});

const entry = listed.extend({ path: z.string().describe("Its absolute path on the host") });

function describeListed({ name, type, size, modifiedMs, mode }: NamedStat): z.input<typeof listed> {
  return {
    name,
    type,
    size,
    modified: new Date(modifiedMs).toISOString(),
    mode: mode.toString(8).padStart(4, "0"),
  };
}

function describeEntry(found: Entry): z.input<typeof entry> {
  return { ...describeListed(found), path: found.path };
}

export const filesList = defineCommand({
  name: "files list",
  summary: "List a folder of the file root, by name",
  example: "rdp-cli files list --session s_7k2m9q --pattern '*.pdf'",
  effect: "observe",
  toolGroup: "files",
  input: z.object({
    path: word
      .max(4096)
      .default(".")
      .meta({ placeholder: "path", place: "host", description: "The folder, in the file root" }),
    pattern: word
      .max(MAX_PATTERN_LENGTH)
      .optional()
      .meta({ placeholder: "glob", description: "Only the names that match, with * ? and [a-z]" }),
    limit: z.int().min(1).max(100_000).default(1000).describe("The most entries on a page"),
    after: word.optional().meta({ placeholder: "name", description: "The `next` of the page before" }),
  }),
  output: z.object({
    path: z.string().describe("The folder's absolute path on the host"),
    entries: z.array(listed),
    total: z.int().describe("How many there are on all pages"),
    next: z.string().nullable().describe("What to pass as --after for the next page, if there is one"),
  }),
  async run({ call, session }, args) {
    const page = await session.files.root.list(args.path, args, call.signal);
    return { ...page, entries: page.entries.map(describeListed), next: page.next ?? null };
  },
});

export const filesStat = defineCommand({
  name: "files stat",
  summary: "Describe one file or folder of the file root",
  example: "rdp-cli files stat --session s_7k2m9q --path report.txt",
  effect: "observe",
  toolGroup: "files",
  input: z.object({ path: rootPath }),
  output: entry,
  run: ({ call, session }, args) => session.files.root.stat(args.path, call.signal).then(describeEntry),
});

export const filesMkdir = defineCommand({
  name: "files mkdir",
  summary: "Make a folder in the file root, and any that are missing above it",
  example: "rdp-cli files mkdir --session s_7k2m9q --path reports/2026",
  effect: "change",
  toolGroup: "files",
  harm: "only_adds",
  input: z.object({ path: rootPath }),
  output: entry,
  narrate: (args) => `Make the folder ${args.path}`,
  run: ({ call, session }, args) => session.files.root.makeFolder(args.path, call.signal).then(describeEntry),
});

export const filesMove = defineCommand({
  name: "files move",
  summary: "Move or rename a file or folder within the file root",
  example: "rdp-cli files move --session s_7k2m9q --path draft.txt --to reports/final.txt",
  effect: "change",
  toolGroup: "files",
  input: z.object({
    path: rootPath,
    to: rootPath.describe("Its exact new name, in the file root"),
    overwrite: overwrite.describe("Replace a file of that name"),
  }),
  output: entry,
  narrate: (args) => `Move ${args.path} to ${args.to}`,
  run({ call, session }, { path, to, overwrite }) {
    const { root, transfers } = session.files;
    return root
      .move(path, to, { overwrite, check: (source) => transfers.checkMovable(source) }, call.signal)
      .then(describeEntry);
  },
});

export const filesRemove = defineCommand({
  name: "files remove",
  summary: "Remove a file, a link or a folder from the file root",
  example: "rdp-cli files remove --session s_7k2m9q --path draft.txt",
  effect: "change",
  toolGroup: "files",
  input: z.object({
    path: rootPath,
    recursive: z.boolean().default(false).describe("Remove a folder with all that is in it"),
  }),
  output: entry,
  narrate: (args) => `Remove ${args.path}`,
  run: ({ call, session }, args) =>
    session.files.root.remove(args.path, args.recursive, call.signal).then(describeEntry),
});
