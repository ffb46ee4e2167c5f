import * as fc from "fast-check";
import { expect, test } from "vitest";
import { RdpError } from "../../src/protocol/errors.ts";
import {
  advance,
  type ControlEvent,
  type ControlState,
  holds,
  isPrivate,
  shows,
} from "../../src/session/control-state.ts";

const PEOPLE = [
  { id: "a", name: "Viewer 1" },
  { id: "b", name: "Viewer 2" },
];
const person = fc.constantFrom(...PEOPLE);
const events = fc.array(
  fc.oneof(
    fc.record({ type: fc.constantFrom("pause", "resume"), by: fc.constantFrom("agent", "person") }),
    fc.record({ type: fc.constant("take_over"), person, private: fc.boolean() }),
    fc.record({ type: fc.constant("set_private"), person, on: fc.boolean() }),
    fc.record({ type: fc.constantFrom("hand_back", "leave"), person }),
    fc.record({ type: fc.constant("display"), private: fc.boolean() }),
  ),
  { maxLength: 40, size: "max" },
);

/** Checks a rule at each step of many histories. A refused event leaves the state as it was. */
function always(
  rule: (before: ControlState, event: ControlEvent, after: ControlState) => void,
): Promise<void> {
  const property = fc.property(events, (history) => {
    let state: ControlState = { name: "agent" };
    for (const event of history) {
      const before: ControlState = state;
      try {
        state = advance(before, event);
      } catch (error) {
        if (!(error instanceof RdpError)) throw error;
      }
      rule(before, event, state);
    }
  });
  return fc.assert(property, { seed: 4, numRuns: 300 });
}

test("only the person who has control, or a private display, ends that control", async () => {
  await always((before, event, after) => {
    if (before.name !== "human" || holds(after, before.person)) return;
    if (event.type === "display") expect(after).toMatchObject({ name: "paused", private: true });
    else expect(event).toMatchObject({ person: before.person });
  });
});

test("a person who leaves never gives control to the agent", async () => {
  await always((before, event, after) => {
    if (event.type !== "leave") return;
    if (holds(before, event.person)) expect(after).toMatchObject({ name: "paused", by: "absence" });
    else expect(after).toBe(before);
  });
});

test("the agent can undo nothing but its own pause", async () => {
  await always((before, event, after) => {
    const isItsOwn = before.name === "agent" || (before.name === "paused" && before.by === "agent");
    if ("by" in event && event.by === "agent" && !isItsOwn) expect(after).toBe(before);
  });
});

test("Private ends only by the act of the person in control, or when the display that imposed it lifts it", async () => {
  await always((before, event, after) => {
    if (!isPrivate(before) || isPrivate(after)) return;
    if (event.type === "display") expect(before).toMatchObject({ by: "display" });
    else
      expect(
        ["set_private", "hand_back"].includes(event.type) && "person" in event && holds(before, event.person),
      ).toBe(true);
  });
});

test("at most one person sees a private screen, and everyone sees any other", async () => {
  await always((_before, _event, after) => {
    const seeing = PEOPLE.filter((someone) => shows(after, someone)).length;
    if (isPrivate(after)) expect(seeing).toBeLessThanOrEqual(1);
    else expect(seeing).toBe(PEOPLE.length);
  });
});
