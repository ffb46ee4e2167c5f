import { abortable } from "../../async/abort.ts";
import type { Stamp } from "../file-system.ts";
import { quote, type Shell } from "../shell.ts";

interface Wanted {
  path: string;
  resolve(stamp: Stamp | undefined): void;
}

/** Few enough of the longest paths to fit one command line. */
const BATCH = 256;

/**
 * Asks the host's `stat` and `sha256sum` what SFTP cannot say: its times are whole seconds, and it has no
 * checksums. A host may lack them, or a shell, so every answer may be undefined.
 */
export class FileProbe {
  readonly #open: () => Promise<Shell>;
  #shell: Promise<Shell | undefined> | undefined;
  readonly #wanted: Wanted[] = [];
  #isAsking = false;

  constructor(open: () => Promise<Shell>) {
    this.#open = open;
  }

  /** Calls that come while the host is being asked share the next `stat`. */
  stamp(path: string): Promise<Stamp | undefined> {
    return new Promise((resolve) => {
      this.#wanted.push({ path, resolve });
      if (this.#isAsking) return;
      this.#isAsking = true;
      setImmediate(async () => {
        while (this.#wanted.length > 0) await this.#stampAll(this.#wanted.splice(0, BATCH));
        this.#isAsking = false;
      });
    });
  }

  async digest(path: string, length: number, signal: AbortSignal): Promise<string | undefined> {
    // OpenSSL uses the processor's own instructions, and is several times as fast.
    const hash = "{ openssl dgst -sha256 -r || sha256sum; }";
    const script = `[ -f ${quote(path)} ] && say answer "$(head -c ${length} ${quote(path)} | ${hash})"`;
    return /^[0-9a-f]{64}/.exec(await abortable(this.#ask(script), signal))?.[0];
  }

  close(): void {
    this.#shell?.then((shell) => shell?.close());
  }

  async #stampAll(batch: Wanted[]): Promise<void> {
    const paths = batch.map(({ path }) => quote(path)).join(" ");
    const answer = await this.#ask(`say answer "$(date +%s.%N; stat -c '%Z %z %y %i %s' ${paths})"`);
    const [now = "", ...lines] = answer.split("\n");
    // A file that is gone has no line, and nothing says which one that was.
    if (lines.length > 0 && lines.length < batch.length) {
      await Promise.all(batch.map((wanted) => this.#stampAll([wanted])));
      return;
    }
    for (const [index, { resolve }] of batch.entries()) {
      const [value, seconds, fraction] = /^(\d+) [^.]+(\.\d+) .*/.exec(lines[index] ?? "") ?? [];
      const ageMs = (Number.parseFloat(now) - Number(`${seconds}${fraction}`)) * 1000;
      resolve(
        value && Number(fraction) > 0 ? { value, changedAt: performance.now() - (ageMs || 0) } : undefined,
      );
    }
  }

  async #ask(script: string): Promise<string> {
    this.#shell ??= this.#open().catch(() => undefined);
    const answers = await (await this.#shell)?.background(script).catch(() => undefined);
    return answers?.answer ?? "";
  }
}
