import { open, rm } from "node:fs/promises";
import * as z from "zod";
import { type AuditPaths, auditPaths } from "../audit/chain.ts";
import { pruneImages } from "../audit/images.ts";
import { writeTimeline } from "../audit/timeline.ts";
import { verifyLog } from "../audit/verify.ts";
import { pruneRunScreenshots } from "../flows/store/screenshots.ts";
import { renamePatiently } from "../host/local/rename.ts";
import { callerPath, dataFolder } from "../protocol/caller-paths.ts";
import { isAbsent, messageOf, RdpError, systemCode, writeFailureCode } from "../protocol/errors.ts";
import { newId } from "../session/ids.ts";
import type { Call } from "./call.ts";
import { defineCommand } from "./define.ts";
import { outPath, sessionId } from "./fields.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const WRITE_BYTES = 256 * 1024;

const session = sessionId
  .regex(/^s_\w{1,32}$/, "expected a session id such as s_7k2m9q")
  .meta({ ...sessionId.meta(), description: "The session, open or not; RDPCLI_SESSION by default" });

async function logOf({ broker, caller }: Call, id: string): Promise<AuditPaths> {
  const live = broker.sessions.find(id);
  await live?.trail.stored();
  return auditPaths(dataFolder(live?.route.destination.caller ?? caller), id);
}

export const auditVerify = defineCommand({
  name: "audit verify",
  summary: "Check that a session's audit log is as it was written",
  example: "rdp-cli audit verify --session s_7k2m9q",
  effect: "admin",
  toolGroup: "admin",
  harm: "changes_nothing",
  input: z.object({
    session,
    contains: z
      .string()
      .regex(/^[0-9a-f]{64}$/, "expected the last_hash of an earlier `audit verify`")
      .optional()
      .meta({
        placeholder: "hash",
        description: "A `last_hash` that you noted elsewhere, which must still be in it",
      }),
  }),
  output: z.object({
    entries: z.int(),
    path: z.string().describe("The log, a JSON Lines file"),
    last_hash: z.string().describe("Kept elsewhere, it vouches for every entry so far"),
    torn_lines: z.int().describe("Entries that a crash or a full disk cut short, which is not tampering"),
  }),
  isOpenEnded: () => true,
  async run({ call }, { session, contains }) {
    const paths = await logOf(call, session);
    let isFound = contains === undefined;
    const { entries, lastHash, tornLines, flaw } = await verifyLog(paths, session, (_, hash) => {
      call.signal.throwIfAborted();
      isFound ||= hash === contains;
    });
    if (!flaw && isFound) return { entries, path: paths.log, last_hash: lastHash, torn_lines: tornLines };
    throw new RdpError(
      "audit_broken",
      `${paths.log} has been changed. ${flaw?.message ?? "No entry has the hash of --contains."}`,
      "Keep the file as it is. `audit export` shows what it has.",
      { problem: flaw?.problem ?? "rewritten", line: flaw?.line, path: paths.log },
    );
  },
});

export const auditExport = defineCommand({
  name: "audit export",
  summary: "Write a session's audit log as one HTML page",
  example: "rdp-cli audit export --session s_7k2m9q --out report.html",
  effect: "admin",
  toolGroup: "none",
  harm: "changes_nothing",
  input: z.object({
    session,
    out: outPath
      .refine((path) => /\.html?$/i.test(path), "expected a name that ends in .html")
      .meta({ ...outPath.meta(), description: "The page to write or replace" }),
  }),
  output: z.object({
    path: z.string(),
    entries: z.int(),
    intact: z.boolean().describe("As `audit verify` would find; the page says so too"),
  }),
  isOpenEnded: () => true,
  async run({ call }, { session, out }) {
    const path = callerPath(call.caller, out);
    const draft = `${path}.${newId("part", 6)}`;
    try {
      const file = await open(draft, "wx", 0o600);
      let unwritten = "";
      const flush = async (): Promise<void> => {
        call.signal.throwIfAborted();
        await file.writeFile(unwritten);
        unwritten = "";
      };
      const { entries, flaw } = await writeTimeline(await logOf(call, session), session, async (html) => {
        unwritten += html;
        if (unwritten.length > WRITE_BYTES) await flush();
      })
        .then((verdict) => flush().then(() => verdict))
        .finally(() => file.close());
      await renamePatiently(draft, path);
      return { path, entries, intact: !flaw };
    } catch (error) {
      await rm(draft, { force: true }).catch(() => {});
      if (error instanceof RdpError || !systemCode(error)) throw error;
      throw new RdpError(
        isAbsent(error) ? "not_found" : writeFailureCode(error),
        `Cannot write ${path}: ${messageOf(error)}.`,
        "Change --out.",
      );
    }
  },
});

export const auditPrune = defineCommand({
  name: "audit prune",
  summary: "Remove old screenshots that audit logs and flow runs have kept",
  example: "rdp-cli audit prune --older-than-days 7",
  effect: "admin",
  toolGroup: "none",
  input: z.object({
    older_than_days: z.number().min(0).default(30).describe("0 removes them all"),
  }),
  output: z.object({ files: z.int(), bytes: z.int() }),
  isOpenEnded: () => true,
  async run({ call }, { older_than_days }) {
    const [folder, before] = [dataFolder(call.caller), Date.now() - older_than_days * DAY_MS];
    const { files, bytes } = await pruneImages(folder, before);
    const { removed, bytesFreed } = await pruneRunScreenshots(folder, { before: new Date(before) });
    return { files: files + removed, bytes: bytes + bytesFreed };
  },
});
