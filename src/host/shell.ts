import { randomBytes } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { abortable } from "../async/abort.ts";
import { RdpError } from "../protocol/errors.ts";

/** What a script has said, by key. */
export type Answers = Record<string, string | undefined>;

export interface ShellStreams {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
}

const MAX_ANSWER_BYTES = 2 * 1024 * 1024;
const NOISE_KEPT = 400;

/** For a program that the login shell should have started, and that has not spoken. */
export const START_UP_HINT =
  "A start-up file of the account may be slow, wait for input or start another shell. " +
  "Keep such lines to interactive logins, so that `ssh HOST true` returns.";

/** Makes any text without a NUL one literal word of a shell script. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A path as a word of a script: literal, but for a leading `~`, and never taken for an option. */
export function pathWord(path: string): string {
  if (path === "~" || path.startsWith("~/")) return `"$HOME"${quote(path.slice(1))}`;
  return quote(path.startsWith("/") ? path : `./${path}`);
}

export async function withShell<T>(
  host: { openShell(signal: AbortSignal): Promise<Shell> },
  signal: AbortSignal,
  job: (shell: Shell) => Promise<T>,
): Promise<T> {
  const shell = await host.openShell(signal);
  return job(shell).finally(() => shell.close());
}

/** The bytes that `od -An -v -tx1` has printed. */
export function bytesOf(dump: string): Buffer {
  return Buffer.from(dump.replaceAll(/\s/g, ""), "hex");
}

/**
 * A running `/bin/sh` that takes scripts on its standard input, where no process list shows them.
 * Scripts share its variables and answer with `say KEY VALUE`. An answer follows a marker, so whatever
 * the account's start-up files print is passed over.
 */
export class Shell {
  /** Resolves when the shell's output has closed. */
  readonly ended: Promise<void>;
  readonly #stdin: Writable;
  readonly #marker = randomBytes(12).toString("hex");
  readonly #running = new Map<string, { answers: Answers; done(): void; fail(error: unknown): void }>();
  readonly #hostName: string;
  #hasSpoken = false;
  #lastId = 0;
  #unread: Buffer = Buffer.alloc(0);
  #noise = "";
  #failure: unknown;

  constructor({ stdin, stdout, stderr }: ShellStreams, host: { name: string; closed: AbortSignal }) {
    this.#hostName = host.name;
    this.#stdin = stdin.on("error", () => {});
    stdout.on("data", (chunk: Buffer) => this.#read(chunk));
    stderr.on("data", (chunk: Buffer) => {
      this.#noise = (this.#noise + chunk).slice(-NOISE_KEPT);
    });
    this.ended = new Promise((resolve) => {
      stdout.on("close", () => {
        this.#failure = host.closed.reason ?? this.#endedEarly(host.name);
        for (const script of this.#running.values()) script.fail(this.#failure);
        resolve();
      });
    });
    stdin.write(
      `say() { printf '${this.#marker} %s %s %s\\000' "$rdp_script" "$1" "$2"; }; rdp_script=0; say . .\n`,
    );
  }

  get isOpen(): boolean {
    return !this.#failure && !this.#stdin.writableEnded;
  }

  /** Runs a script, which may `return` early, after the ones before it. */
  run(script: string, signal: AbortSignal): Promise<Answers> {
    return abortable(this.#send(script, "\n"), signal).catch((error) => {
      if (this.#hasSpoken || error?.code !== "timeout") throw error;
      throw new RdpError(
        "timeout",
        `${error.message} The shell on ${this.#hostName} has not answered.`,
        START_UP_HINT,
      );
    });
  }

  /** Runs a script in a subshell, beside later ones. */
  background(script: string): Promise<Answers> {
    return this.#send(script, " &\n");
  }

  /** Ends the shell's input, as a lost link would. */
  close(): void {
    this.#stdin.end();
  }

  #send(script: string, ending: string): Promise<Answers> {
    if (this.#failure) return Promise.reject(this.#failure);
    const id = String(++this.#lastId);
    return new Promise<Answers>((resolve, fail) => {
      const answers: Answers = {};
      this.#running.set(id, { answers, done: () => resolve(answers), fail });
      this.#stdin.write(
        `rdp_script=${id}; rdp_run() {\n${script}\n}; { rdp_run </dev/null; say . .; }${ending}`,
      );
    }).finally(() => this.#running.delete(id));
  }

  #read(chunk: Buffer): void {
    let bytes = Buffer.concat([this.#unread, chunk]);
    for (let end = bytes.indexOf(0); end >= 0; end = bytes.indexOf(0)) {
      const record = new RegExp(`${this.#marker} (\\d+) (\\S+) (.*)`, "s").exec(
        bytes.toString("utf8", 0, end),
      );
      bytes = bytes.subarray(end + 1);
      const [, id = "", key = "", value] = record ?? [];
      this.#hasSpoken ||= record !== null;
      const script = this.#running.get(id);
      if (key === ".") script?.done();
      else if (script) script.answers[key] = value;
    }
    this.#unread = bytes.length > MAX_ANSWER_BYTES ? this.#dropFront(bytes) : bytes;
  }

  /** Start-up files may print any amount. But a script whose answer is lost must not seem to have given none. */
  #dropFront(bytes: Buffer): Buffer {
    const start = bytes.indexOf(this.#marker);
    if (start >= 0 && bytes.length - start <= MAX_ANSWER_BYTES) return bytes.subarray(start);
    const [, id = ""] = start < 0 ? [] : bytes.toString("latin1", start, start + 100).split(" ");
    const message = `An answer of the shell on ${this.#hostName} is over ${MAX_ANSWER_BYTES} bytes.`;
    this.#running.get(id)?.fail(new RdpError("limit_exceeded", message, "Ask for less at once."));
    return bytes.subarray(-NOISE_KEPT);
  }

  #endedEarly(host: string): RdpError {
    const said = `${this.#unread.subarray(-NOISE_KEPT)}${this.#noise}`.trim();
    return new RdpError(
      "disconnected",
      `The shell on ${host} ended${said ? `: ${said}` : "."}`,
      this.#hasSpoken
        ? "Something on the host has ended it. Look before you repeat the command."
        : "Log in once with `ssh`: the account must be allowed to run /bin/sh, and its password must not have expired.",
    );
  }
}
