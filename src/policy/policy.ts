import { keysymsOfText, parseChord, parseChords } from "../desktop/keysyms.ts";
import { RdpError } from "../protocol/errors.ts";
import { firstPressed } from "./chords.ts";
import type { PolicyRules } from "./rules.ts";

/** A command whose arguments are valid. */
export interface Act {
  tool: string;
  args: Record<string, unknown>;
  /** Only for a step of a flow: the SHA-256 of each of its files. */
  flowDigests?: string[];
}

/** They end the X server or switch to another terminal, and the person at the desktop would lose it. */
const SYSTEM_KEYS = [
  "Terminate_Server",
  "ctrl+alt+BackSpace",
  ...Array.from({ length: 12 }, (_, index) => `ctrl+alt+F${index + 1}`),
];
/** `batch` does nothing but its steps, each of which is judged. */
const ALWAYS_ALLOWED = ["status", "batch"];
const WRITES_FILES = ["files_upload", "files_mkdir", "files_move", "files_remove", "files_resume"];

/** What the agent may do in one session. */
export class Policy {
  readonly rules: PolicyRules;
  readonly #systemKeys: string[];

  constructor(rules: PolicyRules, isSomeonesDesktop: boolean) {
    this.rules = rules;
    this.#systemKeys = isSomeonesDesktop && !rules.allowsSystemKeys ? SYSTEM_KEYS : [];
  }

  /** Throws unless a flow with these files may run. */
  checkFlow(digests: string[]): void {
    const { flows } = this.rules;
    if (flows && !digests.every((digest) => flows.includes(digest)))
      throw denied(
        "flows",
        "This flow, or one that it calls, is not among the approved ones, or has changed since.",
      );
  }

  /** Throws unless it is allowed, be it only with a person's approval. */
  check(act: Act): void {
    const { tool, args, flowDigests } = act;
    const { commands, flows, programs, deniedKeys, readOnlyFiles } = this.rules;
    if (flowDigests) this.checkFlow(flowDigests);
    const isVouchedFor = (flowDigests && flows) || ALWAYS_ALLOWED.includes(tool);
    if (commands && !commands.includes(tool) && !isVouchedFor)
      throw denied("commands", `This session may not use \`${tool}\`.`);
    if (readOnlyFiles && WRITES_FILES.includes(tool))
      throw denied("read_only_files", "This session's files are read-only.");

    const chord = firstPressed(deniedKeys, chordsOf(act));
    if (chord) throw denied("deny_keys", `This session may not press ${chord}.`);
    const system = tool === "key" && firstPressed(this.#systemKeys, chordsOf(act));
    if (system) {
      const hint = "A policy with `allow_system_keys: true` permits it.";
      throw denied(
        "system_keys",
        `${system} would end this desktop's X server, or switch away from it.`,
        hint,
      );
    }

    const program =
      tool === "exec" ? (args.argv as string[])[0] : tool === "linux_apps_start" && args.application;
    if (!programs || typeof program !== "string") return;
    if (!programs.includes(program))
      throw denied("programs", `This session may run only these programs: ${programs.join(", ") || "none"}.`);
    // PATH or LD_PRELOAD would make it another program.
    if (args.app_env) throw denied("programs", "This session may not give a program variables of its own.");
  }

  /** Why it needs a person's approval wherever it goes, if it does. */
  needsApproval(act: Act): string | undefined {
    const { commands, keys } = this.rules.approve;
    if (commands.includes(act.tool)) return `The policy asks before every ${act.tool}.`;
    const chord = firstPressed(keys, chordsOf(act));
    return chord && `The policy asks before ${chord}.`;
  }
}

/** The keys that an act names. Those that rdp-cli chooses, such as the one that pastes, are not among them. */
export function* chordsOf({ tool, args }: Act): Iterable<number[]> {
  const { keys, modifiers, text, method } = args as Record<string, string | undefined>;
  if (tool === "key" && keys) yield* parseChords(keys);
  if (modifiers) yield parseChord(modifiers);
  if (text && (tool === "type" || (tool === "linux_text" && method === "keys")))
    for (const keysym of new Set(keysymsOfText(text))) yield [keysym];
}

function denied(
  rule: string,
  message: string,
  hint = "The session's policy forbids it. Ask the user.",
): RdpError {
  return new RdpError("policy_denied", message, hint, { rule });
}
