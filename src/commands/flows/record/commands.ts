import { existsSync, rmSync, statSync } from "node:fs";
import { basename, extname } from "node:path";
import * as z from "zod";
import { head } from "../../../flows/format/flow.ts";
import { compose, linesOf } from "../../../flows/record/compose.ts";
import type { Entry } from "../../../flows/record/entries.ts";
import { Tape, tapesIn } from "../../../flows/record/tape.ts";
import { readLines } from "../../../flows/store/json-lines.ts";
import { RdpError } from "../../../protocol/errors.ts";
import type { Call } from "../../call.ts";
import { defineCommand } from "../../define.ts";
import { localPath, sessionId } from "../../fields.ts";
import { checkBroker, storeOf } from "../live-runs.ts";
import { absolute, readFlow, writeReport } from "../local-files.ts";
import { liveIn, pathOf, startIn } from "./live.ts";

// No agent gets these over MCP, since a recording holds what others have typed and what a policy may hide.

const chosen = z.object({
  session: sessionId.regex(/^\w{1,40}$/, "expected a session's id").meta({ ...sessionId.meta() }),
});

export const recordStart = defineCommand({
  name: "flow record start",
  summary: "Begin to record a flow from what the agent does, and a person who agrees to it",
  example: "rdp-cli flow record start --session s_7k2m9q",
  effect: "admin",
  toolGroup: "none",
  input: chosen,
  output: z.object({ recording: z.literal(true) }),
  async run({ call }, args) {
    const session = call.broker.sessions.get(args.session);
    await (await startIn(call, session))?.recorder.look();
    return { recording: true } as const;
  },
});

/** The runtime folder of the broker that has each open session. */
function brokersOf({ broker, caller }: Call): Map<string, string> {
  const records = [...broker.sessions.recall(caller).load()];
  return new Map(
    records.flatMap(([id, record]) => (typeof record === "string" ? [] : [[id, record.broker]])),
  );
}

/** Ends a recording, also one whose session is gone. */
async function stopped(call: Call, id: string): Promise<Tape> {
  const session = call.broker.sessions.find(id);
  const live = session && (await liveIn(call, session));
  await live?.end();
  if (live) return live.recorder.tape;
  checkBroker(call, `The session ${id}`, brokersOf(call).get(id) ?? call.broker.runtimeFolder);
  if (!existsSync(pathOf(call, id)))
    throw new RdpError(
      "not_found",
      `The session ${id} has no recording.`,
      "`flow record list` shows those that do.",
    );
  const tape = await Tape.open(pathOf(call, id));
  tape.close();
  return tape;
}

export const recordStop = defineCommand({
  name: "flow record stop",
  summary: "End a recording and save it as a flow, also after its session has gone",
  example: "rdp-cli flow record stop --session s_7k2m9q --out book-invoice.yaml",
  effect: "admin",
  toolGroup: "none",
  input: chosen.extend({
    out: localPath.describe("The YAML file to write"),
    name: head.shape.name.optional().describe("The flow's name (default: the file's)"),
    overwrite: z.boolean().default(false).describe("Replace a file of that name"),
  }),
  output: z.object({
    path: z.string(),
    steps: z.int(),
    params: z.record(z.string(), z.object({ type: z.string() })).describe("What a run must be given"),
    gaps: z
      .int()
      .describe("Places where something could not be kept. A run stops at each until it is mended"),
    notes: z
      .array(z.object({ step: z.int(), note: z.string() }))
      .describe("The gaps, secrets and steps by coordinates. The file has each as a comment"),
  }),
  async run({ call }, { session, out, name, overwrite }) {
    const path = absolute(call, out);
    if (!/\.ya?ml$/i.test(path))
      throw new RdpError("usage", "A recording is saved as YAML.", "Give --out a name that ends in .yaml.");
    const tape = await stopped(call, session);
    const lines = linesOf(tape.entries);
    if (lines.length === 0) {
      tape.erase();
      throw new RdpError(
        "not_found",
        "Nothing was recorded, so no file was written.",
        "Start again, and then act.",
      );
    }
    const stem = basename(path, extname(path)).replaceAll(/[^\w-]+/g, "-");
    const { text, ...summary } = compose(name ?? /[A-Za-z\d].{0,57}/.exec(stem)?.[0] ?? "recorded", lines);
    try {
      await writeReport(call, path, text, overwrite);
      await readFlow(call, path);
    } catch (cause) {
      const { code, message, hint, details } = RdpError.from(cause);
      throw new RdpError(
        code,
        message,
        `${hint} The recording has ended, and is kept until it is saved.`,
        details,
      );
    }
    tape.erase();
    return { path, ...summary, gaps: lines.filter(({ step }) => step.do === "fail").length };
  },
});

export const recordDiscard = defineCommand({
  name: "flow record discard",
  summary: "End a recording and delete it",
  example: "rdp-cli flow record discard --session s_7k2m9q",
  effect: "admin",
  toolGroup: "none",
  input: chosen,
  output: z.object({ discarded: z.literal(true) }),
  async run({ call }, { session }) {
    const tape = await stopped(call, session).catch((error) => {
      // A damaged one can be got rid of too.
      if (RdpError.from(error).code !== "unsupported") throw error;
      rmSync(pathOf(call, session));
    });
    tape?.erase();
    return { discarded: true } as const;
  },
});

export const recordList = defineCommand({
  name: "flow record list",
  summary: "List the recordings that are not saved yet",
  example: "rdp-cli flow record list",
  effect: "admin",
  toolGroup: "none",
  harm: "changes_nothing",
  input: z.object({}),
  output: z.object({
    recordings: z.array(
      z.object({ session: z.string(), on: z.boolean(), steps: z.int(), changed_at: z.string() }),
    ),
  }),
  async run({ call }) {
    const open = brokersOf(call);
    const describe = async (session: string) => {
      const [path, entries] = [pathOf(call, session), [] as Entry[]];
      await readLines<Entry>(path, (entry) => entries.push(entry));
      const on = entries.at(-1)?.type !== "stopped" && open.has(session);
      return { session, on, steps: linesOf(entries).length, changed_at: statSync(path).mtime.toISOString() };
    };
    return { recordings: await Promise.all(tapesIn(storeOf(call).dataFolder).map(describe)) };
  },
});
