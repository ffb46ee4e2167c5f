import * as z from "zod";
import { RdpError } from "../../protocol/errors.ts";

export const check = z.object({
  machine: z.enum(["local", "host"]),
  step: z.string(),
  status: z.enum(["ok", "warning", "failed"]),
  detail: z.string(),
  hint: z.string().optional(),
});

export type Check = z.output<typeof check>;

/** What `doctor` has found on one machine. A `warning` costs one feature, and `failed` the session. */
export class Checklist {
  readonly checks: Check[] = [];
  readonly #machine: Check["machine"];

  constructor(machine: Check["machine"]) {
    this.#machine = machine;
  }

  ok(step: string, detail: string): void {
    this.checks.push({ machine: this.#machine, step, status: "ok", detail });
  }

  note(
    step: string,
    status: "warning" | "failed",
    { message, hint }: Pick<RdpError, "message" | "hint">,
  ): void {
    this.checks.push({ machine: this.#machine, step, status, detail: message, hint });
  }

  /** `job` says what works, or throws. Resolves to whether it works. */
  async run(step: string, otherwise: "warning" | "failed", job: () => Promise<string>): Promise<boolean> {
    try {
      this.ok(step, await job());
      return true;
    } catch (cause) {
      const error = RdpError.from(cause);
      this.note(step, error.code === "timeout" ? "failed" : otherwise, error);
      return false;
    }
  }
}
