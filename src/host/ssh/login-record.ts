import { RdpError } from "../../protocol/errors.ts";
import { keyFailure } from "./key-file.ts";

const KEYS_NAMED = 6;

/** What one login has tried, so that its failure can say why. */
export class LoginRecord {
  /** What the server last said that it takes. */
  methods: string[] | undefined;
  readonly refusedKeys: string[] = [];
  refusedAnswer = false;
  /** The first key that stayed locked. */
  locked: { path: string; passphrase: "wrong" | "unanswered" } | undefined;
  readonly remarks: string[];
  readonly #account: string;
  readonly isAttended: boolean;

  constructor(account: string, isAttended: boolean, remarks: string[]) {
    this.#account = account;
    this.isAttended = isAttended;
    this.remarks = [...remarks];
  }

  /** `wanted` is what the server asked for and nobody gave. */
  failure(wanted?: string): RdpError {
    const { locked } = this;
    if (this.refusedAnswer && this.isAttended)
      return this.#error("refused", "was refused: the password or code is wrong", "Check it, and --user.");
    if (locked?.passphrase === "wrong") {
      const hint =
        "Check it. To log in with the account's password, set `PubkeyAuthentication no` for this host.";
      return keyFailure(locked.path, "wrong_passphrase", "does not open with that passphrase", hint);
    }
    const needed = locked ? `the passphrase of ${locked.path}` : wanted;
    if (needed) {
      const hint = this.isAttended
        ? "Run this on a terminal, or pipe it to --password-stdin, one line for each question."
        : "Pipe it to `rdp-cli reconnect --password-stdin`, or run `rdp-cli reconnect` on a terminal.";
      return this.#error("secret_needed", `needs ${needed}`, hint);
    }
    const outcome = `was refused; the server takes ${this.methods?.join(" or ") || "no method"}`;
    if (this.refusedKeys.length === 0 && this.methods?.includes("publickey"))
      return this.#error(
        "key_missing",
        `${outcome}, and there is no key to offer`,
        "Name one with --ssh-key, or ssh-add it.",
      );
    return this.#error(
      "refused",
      outcome,
      "Check --user, and that a key's public half is in that account's authorized_keys.",
    );
  }

  tooManyTries(): RdpError {
    if (this.refusedAnswer) return this.failure("a password");
    return this.#error(
      "too_many_keys",
      "was cut off after too many tries (MaxAuthTries)",
      "Name the right key with --ssh-key or IdentityFile, or set `PubkeyAuthentication no` for a password.",
    );
  }

  expired(): RdpError {
    return this.#error(
      "password_expired",
      "needs a new password, since the old one has expired",
      "Change it with ssh.",
    );
  }

  #error(reason: string, outcome: string, hint: string): RdpError {
    const { refusedKeys } = this;
    const more = refusedKeys.length > KEYS_NAMED ? ` and ${refusedKeys.length - KEYS_NAMED} more` : "";
    const refused =
      refusedKeys.length > 0 ? [`Keys refused: ${refusedKeys.slice(0, KEYS_NAMED).join(", ")}${more}.`] : [];
    const message = [`The login of ${this.#account} ${outcome}.`, ...refused, ...this.remarks].join(" ");
    return new RdpError("auth_failed", message, hint, { reason });
  }
}
