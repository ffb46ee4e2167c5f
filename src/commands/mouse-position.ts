import * as z from "zod";
import { defineCommand } from "./define.ts";

export const mousePosition = defineCommand({
  name: "mouse position",
  summary: "Say where the pointer is",
  example: "rdp-cli mouse position --session s_7k2m9q",
  effect: "observe",
  toolGroup: "pointer",
  input: z.object({}),
  output: z.object({ x: z.int().describe("In screen pixels"), y: z.int() }),
  run: ({ call, session }) =>
    session.look(call.signal, async ({ desktop }, signal) => {
      const { x, y } = (await desktop.survey(signal)).pointer;
      return { x, y };
    }),
});
