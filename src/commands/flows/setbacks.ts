// What a step's failure says about trying it again.
import type { RdpError } from "../../protocol/errors.ts";
import type { Effect } from "../../protocol/manifest.ts";
import type { Step } from "../steps/step.ts";

/** A change that fails with one of these has not begun. */
const REFUSALS = [
  "usage",
  "policy_denied",
  "path_outside_root",
  "already_exists",
  "not_found",
  "busy",
  "unsupported",
];
const PASSING = ["disabled", "covered", "blocked", "not_responding", "focus_changed", "screen_changed"];

export function sentBy(effect: Effect | undefined, { code, details }: RdpError): boolean | "unknown" {
  if (effect === "observe") return false;
  return details.dispatched ?? (effect === "change" && !REFUSALS.includes(code) && "unknown");
}

/** Whether the step's target is only not there yet, or not ready. */
export function isEarly(step: Step, effect: Effect | undefined, { code, details }: RdpError): boolean {
  if (effect !== "input" && step.do !== "read") return false;
  // A flow's secrets are all fetched before its first step.
  return code === "not_found" ? !step.secret : PASSING.includes(String(details.reason));
}

/** What is left to do of a step that was cut short. Undefined if that is not known. */
export function remainderOf(
  step: Step,
  sent: boolean | "unknown",
  { details }: RdpError,
  isRepeatable: boolean | undefined,
): Step | "nothing" | undefined {
  const { until, timeout_ms } = step;
  if (!sent) return step;
  const any = (until as { any?: unknown } | undefined)?.any ?? [until].flat();
  const afterwards = until ? { do: "wait", any, timeout_ms } : "nothing";
  if (details.dispatched === true && details.whole) return afterwards;
  if (isRepeatable) return step;
  if (details.dispatched !== true) return undefined;
  // Keys that are not held leave in one write.
  if (step.do === "key") return step.hold_ms ? undefined : afterwards;
  if (typeof details.characters_sent !== "number") return undefined;
  const text = [...String(step.text).replaceAll(/\r\n?/g, "\n")].slice(details.characters_sent).join("");
  return text ? { ...step, text } : afterwards;
}
