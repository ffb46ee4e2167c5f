import * as z from "zod";
import { RdpError } from "../protocol/errors.ts";
import { defineCommand } from "./define.ts";

const identity = z.object({ pid: z.int(), version: z.string() });

export const brokerStatus = defineCommand({
  name: "broker status",
  summary: "Show the background process that holds the sessions",
  example: "rdp-cli broker status",
  effect: "admin",
  toolGroup: "none",
  input: z.object({}),
  output: identity.extend({
    sessions: z.int(),
    runtime_dir: z.string().describe("The folder of its socket and log"),
  }),
  run: ({ call: { broker } }) => ({
    pid: process.pid,
    version: broker.version,
    sessions: broker.sessions.count,
    runtime_dir: broker.runtimeFolder,
  }),
});

export const brokerStop = defineCommand({
  name: "broker stop",
  summary: "Stop that process; the next command starts a new one",
  example: "rdp-cli broker stop",
  effect: "admin",
  toolGroup: "none",
  input: z.object({
    force: z.boolean().default(false).describe("End open sessions too, losing unsaved work"),
  }),
  output: identity.extend({
    cleaned_up: z.boolean().describe("False if some session's host was out of reach"),
  }),
  async run({ call }, { force }) {
    const { sessions, version } = call.broker;
    if (sessions.count > 0 && !force) {
      throw new RdpError(
        "busy",
        `The broker holds ${sessions.count} open session(s).`,
        "Disconnect them, or end them with --force.",
      );
    }
    await call.broker.stop(call);
    const ends = await Promise.allSettled(
      sessions.list().map((session) => sessions.close(session, true, call.signal)),
    );
    return {
      pid: process.pid,
      version,
      cleaned_up: ends.every((end) => end.status === "fulfilled" && end.value),
    };
  },
});
