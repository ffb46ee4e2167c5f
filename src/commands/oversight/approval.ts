// Finds out whether an action needs a person's approval, and asks for it.
import { scoped } from "../../async/abort.ts";
import { covers, grown, type Point } from "../../desktop/geometry.ts";
import { type Element, isInView } from "../../perception/element.ts";
import { likeness } from "../../perception/names.ts";
import { firstPressed } from "../../policy/chords.ts";
import { type Act, chordsOf } from "../../policy/policy.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Proposal } from "../../session/approvals.ts";
import type { Session } from "../../session/session.ts";
import { summon } from "../../viewer/summon.ts";
import type { Call } from "../call.ts";
import { type Sight, search } from "../sight.ts";

/** Text that is read from pixels is smaller than the button that it is on. */
const DRAWN_MARGIN = { x: 40, y: 12 };
const ONLY_HOVERS = ["move", "scroll", "windows_focus", "windows_move", "windows_close"];

const isPlain = (key: string, chord: number[]): boolean =>
  chord.length === 1 && firstPressed([key], [chord]) !== undefined;

/** Why input needs approval for the control that it would work, if it does. */
export async function guardedControl(sight: Sight, act: Act, points: Point[]): Promise<string | undefined> {
  if (ONLY_HOVERS.includes(act.tool)) return undefined;
  // Enter may press a default button, and Alt with a letter any.
  const reachesAny = firstPressed(["Enter", "alt"], chordsOf(act)) !== undefined;
  const onlyLeaves = act.tool === "key" && [...chordsOf(act)].every((chord) => isPlain("Escape", chord));
  const isWorked = ({ box, source, states, role }: Element): boolean => {
    if (points.length === 0)
      return role.startsWith("menuitem") ? !onlyLeaves : reachesAny || states.includes("focused");
    const { x, y } = source === "accessibility" ? { x: 0, y: 0 } : DRAWN_MARGIN;
    return points.some((point) => covers(grown(box, x, y), point));
  };
  for (const name of sight.session.policy.rules.approve.controls) {
    const { elements } = (await search(sight, { name })).reading;
    const control = elements.find(
      (each) => each.parent && isInView(each) && likeness(name, each.name) > 0 && isWorked(each),
    );
    if (control) return `The policy asks before ${JSON.stringify(control.name)} is used.`;
  }
  return undefined;
}

/** Resolves once a person has said yes. Anything else is `policy_denied`. */
export async function obtainApproval(
  call: Call,
  session: Session,
  proposal: Proposal,
  logged: Record<string, unknown>,
  signal: AbortSignal,
): Promise<void> {
  const { trail, policy, approvals, closing } = session;
  const seconds = policy.rules.approvalSeconds;
  const question = trail.write({ type: "approval", outcome: "asked", ...logged, reason: proposal.reason });
  let outcome = "withdrawn";
  let person: string | undefined;
  try {
    const verdict = await call.untimed(() =>
      scoped([signal, closing], (waiting) => {
        const from = { caller: call.caller, runtimeFolder: call.broker.runtimeFolder, signal: waiting };
        const notice = { message: `The agent needs your approval. ${proposal.reason}`, private: false };
        // If nobody can be called, someone may still open a viewer in time.
        summon(session, notice, from).catch(() => {});
        return approvals.ask(proposal, seconds * 1000, waiting);
      }),
    );
    outcome = verdict ? (verdict.approved ? "approved" : "declined") : "unanswered";
    person = verdict?.person.name;
  } finally {
    trail.note({ type: "approval", outcome, question, person });
  }
  if (outcome === "approved") return;
  throw new RdpError(
    "policy_denied",
    `${proposal.reason} ${person ? `${person} has declined it.` : `Nobody approved it within ${seconds} s.`}`,
    person
      ? "Do not try it another way; ask the user."
      : "Have a person open `rdp-cli watch`, then try again.",
    { rule: "approve", approval: outcome },
  );
}
