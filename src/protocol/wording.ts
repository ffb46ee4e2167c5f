import type { ErrorBody } from "./errors.ts";
import { toolName } from "./manifest.ts";

/** Puts the command table's prose, which speaks of commands and flags, in the names of another interface. */
export class Wording {
  readonly #commands: RegExp;
  readonly #flags: Set<string>;
  readonly #spell: (snakeCase: string) => string;

  constructor(commands: string[], flags: Iterable<string>, spell: (snakeCase: string) => string) {
    const names = commands.toSorted((a, b) => b.length - a.length).join("|");
    this.#commands = new RegExp(`\`(?:rdp-cli )?(${names})((?: [^\`]*)?)\``, "g");
    this.#flags = new Set(flags);
    this.#spell = spell;
  }

  of(text: string): string {
    return text
      .replaceAll(/See `rdp-cli [a-z -]*--help`|See the command's --help/g, "Check its arguments")
      .replaceAll(this.#commands, (_, name, flags: string) => {
        const pairs = [...flags.matchAll(/--([a-z-]+)(?: (?!--)(\S+))?/g)].map(
          ([, flag = "", value]) => `${this.#spell(toolName(flag))}: ${value ? JSON.stringify(value) : true}`,
        );
        return `\`${this.#spell(toolName(name))}${pairs.length > 0 ? ` {${pairs.join(", ")}}` : flags}\``;
      })
      .replaceAll(/(?<=` has no (?:--[\w-]+ or ){0,9})--([\w-]+)/g, (_, flag) => this.#spell(toolName(flag)))
      .replaceAll(/(?<![\w"'/.-])--([a-z]+(?:-[a-z]+)*)/g, (whole, flag) =>
        this.#flags.has(toolName(flag)) ? this.#spell(toolName(flag)) : whole,
      );
  }

  /** Other messages than these may quote a title or a file's name, which must stay as it is. */
  ofError(error: ErrorBody): ErrorBody {
    const { code, message, details } = error;
    const isOfFlags =
      code === "usage" || code === "policy_denied" || code === "ambiguous" || "nearest" in details;
    // What is in quotes is the caller's text, or the screen's.
    const reworded = (): string =>
      message.replaceAll(/(?<!\\)"(?:[^"\\]|\\.)*"|[^"]+/g, (part) =>
        part.startsWith('"') ? part : this.of(part),
      );
    return {
      ...error,
      message: isOfFlags ? reworded() : message,
      hint: this.of(error.hint),
    };
  }
}
