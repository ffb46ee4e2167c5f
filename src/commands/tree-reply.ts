import * as z from "zod";
import type { Element, Reading } from "../perception/element.ts";
import { difference, outlineOf, textOf } from "../perception/outline.ts";
import type { Shown } from "../perception/perception.ts";
import { sceneOf } from "../screen/scene.ts";
import { scaleOf, wholeScreenLike } from "../screen/view.ts";
import type { Observation } from "../session/observations.ts";
import type { Session } from "../session/session.ts";
import { imageFields } from "./image.ts";
import { perceptionOf, type Sight } from "./sight.ts";
import { withoutSecrets } from "./typed-secrets.ts";

const NO_TREE = "(This desktop tells nothing of its controls. Use screenshot, find and read.)";

export const observedFields = imageFields.pick({ observation: true, region: true, scale: true });

export const tree = z.string().describe("One control a line: ref, role, name, value and states");

export function observed({ token, view }: Observation): z.input<typeof observedFields> {
  return { observation: token, region: view.region, scale: scaleOf(view) };
}

/** Issues an observation of the whole screen, at the scale of its last image, along with what `look` finds. */
export async function observing<T>(
  { session, link, signal }: Sight,
  look: () => Promise<T>,
): Promise<[Observation, T]> {
  const { gate } = session;
  const looking = look();
  const observation = await gate.observe(
    link,
    async () => (await Promise.all([sceneOf(link, signal), looking]))[0],
    ({ frame }) => wholeScreenLike(frame, gate.observations.wholeView),
  );
  return [observation, await looking];
}

/** The text of a snapshot, or its difference from an earlier one. Its refs are good with the observation. */
export function showTree(
  session: Session,
  { token }: Observation,
  reading: Reading,
  { scope, since }: { scope: "view" | "all"; since: Shown["snapshot"] },
): string {
  const perception = perceptionOf(session);
  const listed: Element[] = [];
  const outline = outlineOf(reading, {
    scope,
    refOf(element) {
      listed.push(element);
      return perception.refOf(element);
    },
    mask: (text) => withoutSecrets(session, text),
  });
  perception.show(token, listed, { outline, scope });
  // An empty text would say that nothing is there, or that nothing has changed.
  if (outline.size === 0 && !session.lastLink?.desktop.windows) return NO_TREE;
  return since ? difference(since.outline, outline) : textOf(outline);
}
