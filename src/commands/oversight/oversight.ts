import { redact } from "../../audit/redact.ts";
import type { Point } from "../../desktop/geometry.ts";
import type { Act } from "../../policy/policy.ts";
import { isRefusal, RdpError } from "../../protocol/errors.ts";
import type { Overseer } from "../../session/admission.ts";
import type { Session } from "../../session/session.ts";
import type { Link } from "../../session/target.ts";
import type { Call } from "../call.ts";
import { withoutSecrets } from "../typed-secrets.ts";
import { guardedControl, obtainApproval } from "./approval.ts";

/** What the policy and the audit trail have to do with one command. */
export class Oversight implements Overseer {
  readonly #call: Call;
  readonly #session: Session;
  readonly #act: Act;
  #isApproved = false;
  #isOnRecord = false;
  #action: number | undefined;

  constructor(call: Call, session: Session, tool: string, args: Act["args"]) {
    this.#call = call;
    this.#session = session;
    this.#act = { tool, args, flowDigests: call.run?.flowDigests };
  }

  permit(): void {
    this.#session.policy.check(this.#act);
  }

  /** For a command that is not input. */
  async approve(signal: AbortSignal): Promise<void> {
    const reason = this.#session.policy.needsApproval(this.#act);
    if (reason) await this.#ask(reason, [], signal);
  }

  async objection(link: Link, points: Point[], signal: AbortSignal): Promise<string | undefined> {
    if (this.#isApproved) return undefined;
    const [session, act] = [this.#session, this.#act];
    const sight = { session, link, caller: this.#call.caller, signal };
    return session.policy.needsApproval(act) ?? guardedControl(sight, act, points);
  }

  overrule(reason: string, points: Point[], signal: AbortSignal): Promise<void> {
    return this.#ask(reason, points, signal);
  }

  /** Throws unless the action is on record. */
  sending(link?: Link, points: Point[] = []): void {
    if (this.#isOnRecord) return;
    if (link && !this.#isApproved && this.#session.policy.needsApproval(this.#act))
      throw new Error("Input that needs approval was about to go unchecked.");
    const facts = { type: "action", ...this.#logged(), points: points.length > 0 ? points : undefined };
    this.#action = this.#session.trail.write(facts, link?.mirror.latest);
    this.#isOnRecord = true;
  }

  /** For what an operator does to a session, which a broken log must not prevent. */
  mention(): void {
    this.#session.trail.note({ type: "operation", ...this.#logged() });
  }

  /** Records how it ended. An error's message is left out, since it may quote the screen. */
  async follow<T>(work: Promise<T>): Promise<T> {
    const { trail } = this.#session;
    try {
      const result = await work;
      if (this.#isOnRecord) trail.note({ type: "result", action: this.#action, ok: true });
      return result;
    } catch (cause) {
      const error = RdpError.from(cause);
      const { reason, rule, dispatched, failed_step } = error.details;
      const facts = { error: error.code, reason: reason ?? rule, dispatched, failed_step };
      if (this.#isOnRecord) trail.note({ type: "result", action: this.#action, ok: false, ...facts });
      else if (isRefusal(error.code) || error.code === "busy")
        trail.note({ type: "refusal", ...this.#logged(), ...facts });
      throw error;
    }
  }

  async #ask(reason: string, points: Point[], signal: AbortSignal): Promise<void> {
    const { tool, args } = this.#act;
    // A person must see a variable's value and a batch's steps, since they decide what is done.
    const { app_env, steps } = args;
    const exact = withoutSecrets(this.#session, { ...(redact(args, true) as object), app_env, steps });
    const proposal = { action: `${tool} ${JSON.stringify(exact)}`, reason, points };
    await obtainApproval(this.#call, this.#session, proposal, this.#logged(), signal);
    this.#isApproved = true;
  }

  #logged(): Record<string, unknown> {
    const [{ tool, args, flowDigests }, session, { run, limits }] = [this.#act, this.#session, this.#call];
    return {
      command: tool,
      args: withoutSecrets(session, redact(args, session.charter.audit === "full")),
      step_of: run && (flowDigests ? "flow" : "batch"),
      via: limits && "mcp",
    };
  }
}
