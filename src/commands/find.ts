import * as z from "zod";
import { SOURCES } from "../perception/element.ts";
import type { Selector } from "../perception/selector.ts";
import { caveatsOf, nearestTo } from "../perception/selector.ts";
import { toImage } from "../screen/view.ts";
import { defineCommand } from "./define.ts";
import { box, localPath } from "./fields.ts";
import { missing } from "./flag-rules.ts";
import { selectorFlags, selectorIn, words } from "./selector-flags.ts";
import { perceptionOf, search, withSight } from "./sight.ts";
import { observed, observedFields, observing } from "./tree-reply.ts";

const MAX_MATCHES = 100;

const match = z.object({
  ref: z.string(),
  role: z.string(),
  name: z.string(),
  value: z.string().optional(),
  states: z.array(z.string()).optional(),
  box: box.nullable().describe("Null if it is scrolled out of view"),
  source: z.enum(SOURCES),
  score: z.number().describe("1 for an exact match"),
});

const sought = (flags: Selector): Selector =>
  selectorIn(flags) ?? missing("--name, --role, --text or --image");

export const find = defineCommand({
  name: "find",
  summary: "Find controls or text, and get their refs and an observation",
  example: "rdp-cli find --session s_7k2m9q --name Save --role button",
  effect: "observe",
  toolGroup: "core",
  input: selectorFlags.extend({
    text: words.optional().describe("Part of a name or a value, or words on the screen"),
    image: localPath.optional().describe("A picture to look for, at the screen's scale"),
  }),
  output: observedFields.extend({
    matches: z.array(match),
    nearest: z
      .array(match.pick({ role: true, name: true }))
      .optional()
      .describe("If nothing matches: the nearest names"),
    note: z.string().optional().describe("What could not be searched"),
    total: z.int().optional().describe(`How many there are, if over ${MAX_MATCHES}`),
  }),
  verify: sought,
  run({ call, session }, args) {
    const selector = sought(args);
    return withSight(session, call, async (sight) => {
      const [observation, { matches, reading }] = await observing(sight, () =>
        search({ ...sight, maySkim: true }, selector),
      );
      const listed = matches.toSorted((a, b) => b.score - a.score).slice(0, MAX_MATCHES);
      const perception = perceptionOf(session);
      perception.show(
        observation.token,
        listed.map(({ element }) => element),
      );
      return {
        ...observed(observation),
        matches: listed.map(({ element, score }) => ({
          ref: perception.refOf(element),
          role: element.role,
          name: element.name,
          value: element.value,
          states: element.states.length > 0 ? element.states : undefined,
          box: element.states.includes("offscreen") ? null : toImage(observation.view, element.box),
          source: element.source,
          score,
        })),
        nearest: matches.length === 0 ? nearestTo(reading, selector) : undefined,
        note: caveatsOf(reading).join(" ") || undefined,
        total: matches.length > listed.length ? matches.length : undefined,
      };
    });
  },
});
