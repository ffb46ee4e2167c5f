import { expect, test } from "vitest";
import { contains, intersection } from "../../src/desktop/geometry.ts";
import type { Element } from "../../src/perception/element.ts";
import { fillingOf } from "../../src/perception/operate/date-parts.ts";
import { hasTaken } from "../../src/perception/operate/values.ts";
import { type Selector, theOne } from "../../src/perception/selector.ts";
import { uncovered } from "../../src/perception/uncovered.ts";
import { RdpError } from "../../src/protocol/errors.ts";
import { fc } from "../seeded.ts";

const BOX = { x: 0, y: 0, width: 10, height: 10 };

function element(role: string, name: string, parent?: Element): Element {
  return { id: `${role} ${name}`, source: "accessibility", role, name, states: [], box: BOX, parent };
}

const reading = (elements: Element[]) => ({ elements, gaps: [], isPartial: false });

test("each selector in an ambiguous reply names its own control, and no other", async () => {
  const some = <T>(each: fc.Arbitrary<T>) => fc.array(each, { minLength: 1, maxLength: 2 });
  const control = fc.tuple(fc.constantFrom("button", "link"), fc.constantFrom("OK", "Cancel"));
  const windows = some(
    fc.tuple(
      fc.constantFrom("Order", "Order 2"),
      some(fc.tuple(fc.constantFrom("Billing", "Shipping"), some(control))),
    ),
  );
  await fc.assert(
    fc.property(windows, (shapes) => {
      const elements = shapes.flatMap(([title, groups]) => {
        const window = element("window", title);
        const inner = groups.flatMap(([name, controls]) => {
          const group = element("group", name, window);
          return [group, ...controls.map(([role, label]) => element(role, label, group))];
        });
        return [window, ...inner];
      });
      const rivals = elements.filter(({ name }) => name === "OK");
      fc.pre(rivals.length > 1);
      let candidates: { selector: Selector }[] = [];
      try {
        theOne(reading(elements), { name: "OK" });
      } catch (error) {
        candidates = RdpError.from(error).details.candidates as typeof candidates;
      }
      const chosen = candidates.map(({ selector }) => elements.indexOf(theOne(reading(elements), selector)));
      expect(chosen).toEqual(rivals.map((rival) => elements.indexOf(rival)));
    }),
  );
});

test("an exact name wins over a loose one, and part of a name is none", () => {
  const window = element("window", "Mail");
  const elements = [
    window,
    ...["Save as…", "save", "Save", "Delete all"].map((name) => element("button", name, window)),
  ];
  const pick = (name: string) => theOne(reading(elements), { name }).name;
  expect(["Save", "save", "SAVE AS"].map(pick)).toEqual(["Save", "save", "Save as…"]);
  expect(() => pick("SAVE")).toThrow("2 controls fit");
  expect(() => pick("Delete")).toThrow("Nothing fits");
  elements.push({ ...elements.find(({ name }) => name === "Save"), name: "Next (F3)" } as Element);
  expect(pick("next")).toBe("Next (F3)");
  expect(() => pick("Next (F8)")).toThrow("Nothing fits");
});

test("the part of a control that is offered to the pointer lies in it, and under nothing", async () => {
  const size = fc.integer({ min: 1, max: 60 });
  const box = fc.record({ x: fc.nat(60), y: fc.nat(60), width: size, height: size });
  await fc.assert(
    fc.property(box, fc.array(box, { maxLength: 4 }), (control, layers) => {
      const free = uncovered(control, 0, { pointer: BOX, focus: undefined, surfaces: [] }, layers);
      if (layers.every((layer) => !intersection(layer, control))) expect(free).toEqual(control);
      if (free)
        expect(contains(control, free) && !layers.some((layer) => intersection(layer, free))).toBe(true);
    }),
  );
});

test.for([
  ["12.5", "$12.50", "spinbutton", true],
  ["1200,5", "1.200,50 €", "spinbutton", true],
  ["12", "120 pcs", "spinbutton", false],
  ["5", "-5", "spinbutton", false],
  ["12.55", "12.6", "spinbutton", false],
  ["1200", "1,200 pcs", "spinbutton", true],
  ["1.3.2021", "01.03.2021", "spinbutton", true],
  ["30.02.2027", "28.02.2027", "spinbutton", false],
  ["5551234567", "(555) 123-4567", "textbox", true],
  ["1.5", "15", "textbox", false],
  ["15", "1.5", "textbox", false],
  ["15", "-15", "textbox", false],
  ["ABCDEF", "ABCD", "textbox", false],
  ["12.5", "12.50", "textbox", true],
  ["1250", "12.50", "textbox", false],
  ["007", "7", "cell", false],
  ["+4930123", "4930123", "cell", false],
  ["'007", "007", "cell", true],
  ["0.50", "0.5", "cell", true],
  ["03/04/2027", "03/04/2027, --:-- --", "date", false],
  ["", "() -", "textbox", true],
] as const)("%s shown as %s in a %s counts as taken: %s", ([wanted, shown, role, verdict]) => {
  expect(hasTaken(wanted, shown, role)).toBe(verdict);
});

test.for([
  ["2027-03-04", [31, 12, 275760], "04032027"],
  ["2027-03-04", [275760, 12, 31], "2027\t0304"],
  ["2027-03-04", [3, 10, 2027], undefined],
  ["2027-03-04", [12, 31, 275760, 12, 59, 2], undefined],
  ["2027-03-04T00:30", [12, 31, 275760, 12, 59, 2], "03042027\t12301"],
  ["2027-03-04T00:30", [12, 31, 2030, 23, 59], "030420270030"],
  ["2027-03", [12, 275760], "03\t2027"],
  ["2027-03", [53, 275760], undefined],
  ["2027-W09", [53, 275760], "092027"],
  ["14:30", [2, 12, 59], "2\t0230"],
  ["14:30", [23, 59, 59], "143000"],
  ["14:30:07", [23, 59], undefined],
  ["14:30", [12, 31, 275760], undefined],
  ["4:30 PM", [12, 59, 2], undefined],
  ["any text", [], undefined],
  ["2027-03-04", [12, 275760], undefined],
  ["2027-W09", [12, 275760], undefined],
] as const)("%s in a browser's field with parts up to %j is typed as %j", ([value, limits, typed]) => {
  const parts = limits.map((most) => ({ most, isFixed: false }));
  expect(fillingOf(value, parts)?.keys).toBe(typed);
});
