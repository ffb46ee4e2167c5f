import { expect } from "vitest";
import { stale } from "../e2e/fixtures.ts";
import { type Box, crop, readPng } from "../rig/pixels.ts";
import type { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { type FarSide, middle } from "./far-side.ts";

/** Something that happens between a screenshot and the input that cites it. */
export interface Scene<Far, Place> {
  name: string;
  verdict: "passes" | "screen_changed" | "focus_changed";
  /** Before the screenshot. */
  prepare?(far: Far): Promise<unknown>;
  /** After it. Left out for what changes by itself. */
  change?(far: Far): Promise<unknown>;
  /** Where the change must be seen before the input goes. By default, at the pointer's target. */
  shows?: Place;
  /** That place never rests. */
  restless?: boolean;
  input: { click: Place } | { scroll: Place } | { type: string } | { key: string };
}

export const title = ({ name, verdict, input }: Scene<never, unknown>) =>
  `${verdict === "passes" ? "allows" : "refuses"} ${Object.keys(input)[0]}: ${name}`;

async function aim<Place>({ input }: Scene<never, Place>, far: FarSide<Place>) {
  if ("type" in input) return { words: ["type", "--text", input.type] };
  if ("key" in input) return { words: ["key", "--keys", input.key] };
  const box = await far.box("click" in input ? input.click : input.scroll);
  const point = middle(box);
  const command = "click" in input ? ["click"] : ["scroll", "--dy", 1];
  return { box, point, words: [...command, "--x", point.x, "--y", point.y] };
}

/** Plays a scene whose app is ready, and checks the verdict. `beforeInput` is for starting a record. */
export async function play<Place, Far extends FarSide<Place>>(
  scene: Scene<Far, Place>,
  session: Session,
  far: Far,
  beforeInput?: () => Promise<unknown>,
): Promise<void> {
  const { display } = far;
  const { box, point, words } = await aim(scene, far);
  const watched = scene.shows ? await far.box(scene.shows) : box;
  const focus = await far.focus();
  const { path, observation } = await session.screenshot();

  await scene.change?.(far);
  if (scene.verdict === "focus_changed") await until(async () => (await far.focus()) !== focus);
  else if (watched) await changeShows(far, path, watched, scene.restless);
  else throw new Error("A keyboard scene must say where its change shows.");

  await beforeInput?.();
  const pointer = await display.pointer();
  const result = await session.run(...words, "--observation", observation);
  const passes = scene.verdict === "passes";
  expect(result.error?.details?.reason ?? "passes", result.error?.message).toBe(scene.verdict);
  expect(result).toMatchObject(passes ? { status: 0, data: { dispatched: true } } : stale(scene.verdict));
  expect(await display.pointer()).toEqual((passes && point) || pointer);
}

async function changeShows(far: FarSide<never>, screenshot: string, box: Box, isRestless = false) {
  const seen = crop(await readPng(screenshot), box).rgb;
  await until(async () => !seen.equals(isRestless ? await far.look(box) : await far.resting(box)));
}
