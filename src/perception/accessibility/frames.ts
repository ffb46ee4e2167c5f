import type { AppWindow, Layout, Surface } from "../../desktop/desktop.ts";
import { area, type Box, contains, sharedArea, union } from "../../desktop/geometry.ts";
import { ABOUT, type Inquiry, method, property } from "./inquiry.ts";
import { type Address, has, type Toolkit } from "./node.ts";
import type { Frame } from "./walk.ts";

const MAX_WINDOWS = 100;
/** GTK 3 writes its name in small letters. */
const TOOLKITS = new Map<string, Toolkit>([
  ["GTK", "gtk4"],
  ["Qt", "qt"],
  ["Chromium", "chromium"],
  ["Gecko", "gecko"],
]);

/** A window as its app tells it. */
export interface Claim {
  address: Address;
  toolkit: Toolkit;
  pid: number | undefined;
  name: string;
  flags: number[];
  box: Box;
}

/** Something on the screen that a claim may be about. A pop-up has no window. */
export interface Pane {
  surface: Surface;
  window?: AppWindow;
}

export async function claimsOf(inquiry: Inquiry, app: Address): Promise<Claim[]> {
  const [pid, maker, addresses] = await Promise.all([
    inquiry.number(ABOUT.process(app[0])),
    inquiry.text(property(app, "Application", "ToolkitName")),
    inquiry.addresses(ABOUT.children(app)),
  ]);
  const toolkit = TOOLKITS.get(maker) ?? "other";
  const claims = addresses.slice(0, MAX_WINDOWS).map(async (address): Promise<Claim[]> => {
    inquiry.foresee(ABOUT.role(address), ABOUT.count(address));
    // Chromium builds its tree only once it is asked something that only a screen reader would ask.
    if (toolkit === "chromium") inquiry.foresee(method(address, "Accessible", "GetRelationSet"));
    const [name, states, box] = await Promise.all([
      inquiry.text(ABOUT.name(address)),
      inquiry.list(ABOUT.flags(address)),
      inquiry.box(ABOUT.extents(address, toolkit === "gtk4")),
    ]);
    const flags = states.map(Number);
    return box && box.width > 0 && has({ flags }, "visible")
      ? [{ address, toolkit, pid, name, flags, box }]
      : [];
  });
  return (await Promise.all(claims)).flat();
}

/** The top one first. A window manager may have put each window in a frame, and both lists are in its order. */
export function panesOf(windows: AppWindow[], { surfaces }: Layout): Pane[] {
  const left = windows.filter(({ isVisible }) => isVisible).reverse();
  return surfaces.toReversed().flatMap((surface): Pane[] => {
    if (surface.isTooltip) return [];
    const index = left.findIndex(({ id, box }) =>
      surfaces.some((other) => other.id === id)
        ? id === surface.id
        : !surface.isPopup && contains(surface.box, box) && area(box) > 0.3 * area(surface.box),
    );
    if (index >= 0) return [{ surface, window: left.splice(index, 1)[0] }];
    return surface.isPopup ? [{ surface }] : [];
  });
}

/** Nothing ties a tree to a window, so they are paired by process, title, place and focus. */
export function pair(claims: Claim[], panes: Pane[], { focus }: Layout): Map<Pane, Frame> {
  const fits = claims
    .flatMap((claim) => panes.map((pane) => ({ claim, pane, fit: fitOf(claim, pane, focus?.surface) })))
    .filter(({ fit }) => fit > 0)
    .sort((a, b) => b.fit - a.fit);
  const frames = new Map<Pane, Frame>();
  const taken = new Set<Claim>();
  for (const { claim, pane } of fits) {
    if (frames.has(pane) || taken.has(claim)) continue;
    taken.add(claim);
    frames.set(pane, { ...claim, surface: pane.surface, toScreen: mapping(claim, pane) });
  }
  return frames;
}

function fitOf(claim: Claim, pane: Pane, focused: number | undefined): number {
  const { window, surface } = pane;
  const box = mapping(claim, pane)(claim.box);
  const overlap = sharedArea(box, surface.box) / area(union(box, surface.box));
  if (!window) return overlap > 0.5 && claim.toolkit !== "gtk4" ? overlap : 0;
  const isSameProcess = claim.pid !== undefined && claim.pid === window.pid;
  const isSameTitle = claim.name === window.title;
  if (overlap < 0.5 || !(isSameProcess || isSameTitle)) return 0;
  const agreesOnFocus = has(claim, "active") === (surface.id === focused);
  return 4 * Number(isSameProcess) + 2 * Number(isSameTitle) + overlap + 0.1 * Number(agreesOnFocus);
}

/** Toolkits count in their own pixels on a dense screen, and GTK 4 from the corner of a window without its border. */
function mapping({ toolkit, box: own }: Claim, { window, surface }: Pane): Frame["toScreen"] {
  const real = window?.box ?? surface.box;
  // Only Qt scales by fractions. GTK 3 may count a title bar in.
  const step = toolkit === "qt" ? 0.05 : 1;
  const [across, down] = [real.width / own.width, real.height / own.height].map(
    (ratio) => Math.round(ratio / step) * step,
  );
  const scale = across && across === down ? across : 1;
  const [dx, dy] =
    toolkit === "gtk4"
      ? [real.x + ((real.width - own.width * scale) >> 1), real.y + ((real.height - own.height * scale) >> 1)]
      : [0, 0];
  return ({ x, y, width, height }) => ({
    x: Math.round(x * scale) + dx,
    y: Math.round(y * scale) + dy,
    width: Math.round(width * scale),
    height: Math.round(height * scale),
  });
}
