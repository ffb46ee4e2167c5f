import { hash } from "node:crypto";
import { hostname } from "node:os";
import { callerPath, homeOf } from "../../../protocol/caller-paths.ts";
import { RdpError } from "../../../protocol/errors.ts";
import type { Caller } from "../../../protocol/messages.ts";
import { isPlainWord } from "../platform.ts";
import { localAccount } from "./account.ts";
import { badLine, type Line } from "./lines.ts";

/** A host as someone named it, with what overrides the configuration. */
export interface Address {
  host: string;
  port?: number;
  user?: string;
}

const REPEATABLE = ["identityfile", "certificatefile"];
/** As in OpenSSH. */
const MAX_REPEATS = 100;
const SECONDS: Record<string, number> = { "": 1, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
/** Keywords of which only the first counts, as if they were one. */
const SLOTS: Record<string, string> = {
  proxycommand: "proxy",
  proxyjump: "proxy",
  challengeresponseauthentication: "kbdinteractiveauthentication",
};

/** What the configuration has said of one host so far. As in OpenSSH, the first value of a keyword counts. */
export class Settings {
  readonly asked: Address;
  readonly caller: Caller;
  readonly #lines = new Map<string, Line[]>();
  /** Set after the first reading, when no HostName can change it any more. */
  finalHost: string | undefined;

  constructor(asked: Address, caller: Caller) {
    this.asked = asked;
    this.caller = caller;
  }

  add(line: Line): void {
    // `ProxyJump none` rules out later jumps, but not a later ProxyCommand.
    const barsJumps =
      line.keyword === "proxyjump" && (this.line("proxyjump") || /^none$/i.test(line.words.join()));
    const slot = barsJumps ? line.keyword : (SLOTS[line.keyword] ?? line.keyword);
    const earlier = this.all(slot);
    const isNew = REPEATABLE.includes(slot)
      ? earlier.every(({ words }) => words[0] !== line.words[0])
      : earlier.length === 0;
    if (isNew && earlier.length === MAX_REPEATS)
      throw badLine(line, `${slot} is given over ${MAX_REPEATS} times`);
    if (isNew) this.#lines.set(slot, [...earlier, line]);
  }

  all(keyword: string): Line[] {
    return this.#lines.get(keyword) ?? [];
  }

  line(keyword: string): Line | undefined {
    return this.all(keyword)[0];
  }

  word(keyword: string): string | undefined {
    const line = this.line(keyword);
    if (line && line.words.length > 1) throw badLine(line, `${keyword} takes one value`);
    return line?.words[0];
  }

  isOn(keyword: string, byDefault = false): boolean {
    const word = this.word(keyword);
    return word === undefined ? byDefault : !/^(no|false|off|none)$/i.test(word);
  }

  number(keyword: string, min: number, max: number): number | undefined {
    const line = this.line(keyword);
    if (!line) return undefined;
    const value = Number(/^\d+$/.exec(this.word(keyword) ?? "")?.[0]);
    if (value >= min && value <= max) return value;
    throw badLine(line, `${keyword} takes a number from ${min} to ${max}`);
  }

  /** A time such as `90` or `1m30s`. Undefined for `none`. */
  seconds(keyword: string): number | undefined {
    const [line, time] = [this.line(keyword), this.word(keyword)?.toLowerCase()];
    if (!line || !time || time === "none") return undefined;
    const parts = [...time.matchAll(/(\d+(?:\.\d+)?)([smhdw]?)/gy)];
    if (parts.map(([part]) => part).join("") !== time)
      throw badLine(line, `${keyword} takes a time such as 30 or 2m`);
    return parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS[unit] ?? 1), 0);
  }

  get host(): string {
    const line = this.line("hostname");
    if (this.finalHost || !line) return this.finalHost ?? this.asked.host;
    return substitute(line, this.word("hostname") ?? "", { h: this.asked.host });
  }

  get port(): number {
    return this.asked.port ?? this.number("port", 1, 65535) ?? 22;
  }

  get user(): string {
    return this.asked.user ?? this.word("user") ?? localAccount().username;
  }

  /** A path with its `~`, `%` tokens and `${VARIABLES}` filled in. */
  path(line: Line, text: string): string {
    const tokens = { ...this.#localTokens(), ...this.#hostTokens() };
    return callerPath(this.caller, substitute(line, text, tokens, this.caller.env));
  }

  /** A command line with its `%` tokens filled in. A host's or user's name never adds syntax to it. */
  command(line: Line, text: string): string {
    const tokens = this.#hostTokens();
    for (const [, token = ""] of text.matchAll(/%(.)/gs)) {
      if (isPlainWord(tokens[token] ?? "")) continue;
      throw new RdpError(
        "usage",
        `${line.source}: ${JSON.stringify(tokens[token])} is not safe to put in a command as %${token}.`,
        "Check --host and --user, or write the name into that command, in quotes.",
      );
    }
    return substitute(line, text, { ...this.#localTokens(), ...tokens });
  }

  #hostTokens(): Record<string, string> {
    const { host, port, user, asked } = this;
    const k = this.word("hostkeyalias")?.toLowerCase() ?? asked.host;
    return { h: host, n: asked.host, p: String(port), r: user, k };
  }

  #localTokens(): Record<string, string> {
    const { username, uid } = localAccount();
    const l = hostname();
    const C = hash("sha1", `${l}${this.host}${this.port}${this.user}`);
    return { C, d: homeOf(this.caller), i: String(uid), l, L: l.replace(/\..*/, ""), u: username };
  }
}

function substitute(line: Line, text: string, tokens: Record<string, string>, env?: Caller["env"]): string {
  return text.replaceAll(/%(.?)|\$\{(\w+)\}/gs, (whole, token, variable) => {
    if (variable && !env) return whole;
    const value = variable ? env?.[variable] : token === "%" ? token : tokens[token];
    if (value === undefined)
      throw badLine(line, `${whole} ${variable ? "is not set" : "has no meaning here"}`);
    return value;
  });
}
