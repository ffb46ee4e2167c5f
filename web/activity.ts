import type { ShownDeed } from "../src/viewer/wire/messages.ts";
import { make, part } from "./elements.ts";
import type { Screen } from "./screen.ts";

const KEPT = 100;
const FAILURES: Record<string, string> = {
  human_control: "Stopped: a person has control",
  paused: "Stopped: the session is paused",
  private: "Refused: the screen is private",
  policy_denied: "Refused: not allowed, or not approved",
  observation_stale: "Refused: its screenshot was out of date",
  observation_required: "Refused: it had not looked first",
};

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** The agent's actions: a list, newest first, and a marker on the screen as each happens. */
export class ActivityList {
  readonly #screen: Screen;
  readonly #rows = new Map<number, HTMLElement>();

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  show(deeds: ShownDeed[]): void {
    for (const deed of deeds) {
      const row = make("li", {}, this.#describe(deed));
      const earlier = this.#rows.get(deed.serial);
      if (earlier) earlier.replaceWith(row);
      else part("deeds").prepend(row);
      this.#rows.set(deed.serial, row);
      // The history comes before the first frame, when there is no screen to mark.
      if (!earlier && !deed.failure) this.#mark(deed);
    }
    for (const [serial, row] of [...this.#rows].slice(0, -KEPT)) {
      row.remove();
      this.#rows.delete(serial);
    }
  }

  #describe(deed: ShownDeed): HTMLElement {
    const { summary, time, points, failure } = deed;
    const place = points.map(({ x, y }) => `${x}, ${y}`).join(" → ");
    const cells = [
      make("span", { title: summary }, summary, " ", make("small", {}, place)),
      make("small", {}, clock.format(time)),
    ];
    if (failure)
      cells.push(
        make(
          "small",
          { className: "failure" },
          FAILURES[failure] ?? `Failed: ${failure.replaceAll("_", " ")}`,
        ),
      );
    return place
      ? make("button", { className: "row", title: "Show where", onclick: () => this.#mark(deed) }, ...cells)
      : make("div", { className: "row" }, ...cells);
  }

  #mark({ points }: ShownDeed): void {
    for (const point of points) this.#screen.mark(point);
  }
}
