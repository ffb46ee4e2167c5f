import { z } from "zod";
import { controlOutcome, controlReturned } from "./control.ts";
import { defineCommand } from "./define.ts";

export const wait = defineCommand({
  name: "wait",
  summary: "Wait until a condition holds",
  example: "rdp-cli wait --session s_7k2m9q --condition control --timeout-ms 600000",
  effect: "observe",
  input: z.object({
    condition: z
      .enum(["control"])
      .describe("`control`: a person has answered the handoff or, with none open, the agent has control"),
  }),
  output: z.object({
    elapsed_ms: z.int(),
    matched: z.string().describe("The condition that came true"),
    ...controlOutcome.shape,
  }),
  async run({ call, session }, { condition }) {
    const start = performance.now();
    const outcome = await controlReturned(session, call.signal);
    return { elapsed_ms: Math.round(performance.now() - start), matched: condition, ...outcome };
  },
});
