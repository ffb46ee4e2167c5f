import * as z from "zod";
import { RdpError } from "../protocol/errors.ts";
import { checkFlags, conditionFields, conditionList, matchFields, withSince } from "./conditions.ts";
import { defineCommand } from "./define.ts";
import { outPath } from "./fields.ts";
import { checkOut, imageFields } from "./image.ts";
import { showSettled } from "./outcome.ts";
import { prepareWait } from "./waiting.ts";

export const wait = defineCommand({
  name: "wait",
  summary: "Wait until a condition holds, or the first of several",
  example: "rdp-cli wait --session s_7k2m9q --condition window --title 'Save As'",
  effect: "observe",
  toolGroup: "core",
  input: conditionFields.partial({ condition: true }).extend({
    any: conditionList
      .optional()
      .describe(
        `Several conditions, such as '[{"condition":"file","path":"*.pdf"},{"condition":"window","title":"Error"}]'`,
      ),
    out: outPath.optional().describe("Then save the screen here, and get an observation"),
    screenshot: z
      .boolean()
      .optional()
      .meta({ cli: false, description: "Then get an image and an observation" }),
  }),
  output: matchFields.extend(imageFields.partial().shape),
  verify({ any, condition, ...details }) {
    const stray =
      any && Object.keys(conditionFields.shape).some((name) => name !== "since" && name in details);
    if (stray || Boolean(condition) === Boolean(any)) {
      throw new RdpError(
        "usage",
        "`wait` takes either --condition with its flags, or --any.",
        "See `rdp-cli wait --help`.",
      );
    }
    for (const each of condition ? [{ ...details, condition }] : (any ?? [])) checkFlags(each);
  },
  async run({ call, session }, { any, out, screenshot, condition, since, ...details }) {
    if (out) await checkOut(call, out);
    const earlier = since === undefined ? undefined : session.gate.observations.recall(since);
    const conditions = condition
      ? [{ ...details, condition, since }]
      : (any ?? []).map((each) => withSince(each, since));
    const match = await (await prepareWait(session, conditions, call))(undefined, call.signal);
    if (!out && !screenshot) return match;
    const {
      changed: _,
      settled: __,
      ...image
    } = await showSettled(call, session, {
      out,
      screenshot,
      before: undefined,
      view: earlier?.view,
      isAwaited: true,
    });
    return { ...match, ...image };
  },
});
