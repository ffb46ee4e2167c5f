import * as z from "zod";
import { RdpError } from "../protocol/errors.ts";
import { defineCommand } from "./define.ts";
import { token } from "./fields.ts";
import { perceptionOf, readTree, withSight } from "./sight.ts";
import { observed, observedFields, observing, showTree, tree } from "./tree-reply.ts";

export const snapshot = defineCommand({
  name: "snapshot",
  summary: "List the controls and text in view, with refs and an observation",
  example: "rdp-cli snapshot --session s_7k2m9q",
  effect: "observe",
  toolGroup: "core",
  input: z.object({
    all: z.boolean().default(false).describe("Also what is scrolled away or covered"),
    since: token.optional().describe("Only what differs from this snapshot"),
  }),
  output: observedFields.extend({ tree }),
  run: ({ call, session }, args) =>
    withSight(session, call, async (sight) => {
      const since = perceptionOf(session).snapshotOf(args.since);
      if (args.since !== undefined && !since) {
        throw new RdpError(
          "observation_stale",
          "That observation is not of a recent snapshot.",
          "Take a snapshot without --since.",
          { reason: "unknown" },
        );
      }
      const scope = args.all ? "all" : (since?.scope ?? "view");
      const [observation, reading] = await observing(sight, () => readTree(sight, { scope }));
      return { ...observed(observation), tree: showTree(session, observation, reading, { scope, since }) };
    }),
});
