import type { Arguments } from "../../../protocol/messages.ts";
import type { Condition } from "../../conditions.ts";
import type { Match } from "../../waiting.ts";
import type { Recorder } from "./recorder.ts";

/** Conditions that were met, without what means something only in this session. Undefined if that leaves none. */
export function lastingConditions(
  recorder: Recorder,
  conditions: Arguments[],
  reply: Arguments,
  isUntil: boolean,
): Arguments[] | undefined {
  const { window, index } = reply as Partial<Match>;
  const lasting = (conditions as Condition[]).flatMap(({ since, region, ...rest }, at): Arguments[] => {
    const box = region && [region.x, region.y, region.width, region.height].join();
    const { condition, id, title } = rest;
    // A flow waits for transfers and for control by itself.
    if (condition === "transfer" || condition === "control") return [];
    // The change may be over before a step of its own begins to look for it.
    if (condition === "changed" && !isUntil) return [{ condition: "stable", region: box }];
    if (condition !== "window") return [{ ...rest, region: box }];
    const met = at === index ? window : undefined;
    const isLasting = id === undefined && (isUntil || (title ?? rest.class) !== undefined);
    if (!isLasting && !met?.title) return [];
    if (met) recorder.expect(met.id);
    return [isLasting ? rest : { condition, title: met?.title }];
  });
  return lasting.length > 0 ? lasting : undefined;
}
