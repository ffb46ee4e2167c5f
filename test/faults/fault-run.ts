// Real work in gedit over a link, with a fault at a random moment of each step. What the app saves is the truth.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Cli, Result } from "../rig/cli.ts";
import { type Link, startLink } from "../rig/link.ts";
import { killIfRunning, processesUsing } from "../rig/processes.ts";
import { locate, makeScratch, removeScratch } from "../rig/programs.ts";
import { application, Session } from "../rig/session.ts";
import type { Sshd } from "../rig/sshd.ts";
import { until } from "../rig/until.ts";
import { fc } from "../seeded.ts";

export const FAULTS = ["cut", "outage", "stall", "silence", "broker kill", "app kill"] as const;
export const STEPS = ["type", "upload", "download", "look"] as const;

export interface Round {
  step: (typeof STEPS)[number];
  fault: (typeof FAULTS)[number];
  /** After the step's command has started. */
  atMs: number;
  lastsMs: number;
}

export interface Tally {
  rounds: number;
  /** Steps that the fault made fail. */
  interrupted: number;
}

const STEP_TIMEOUT_MS = 20_000;
const HANG_MS = STEP_TIMEOUT_MS + 10_000;
const FILE_BYTES = 3 * 1024 * 1024;

/** Every fault comes up in turn. A silence takes 12 s to be noticed, so it has only every `silenceEvery`th round. */
export async function planRounds(
  count: number,
  seed: number,
  silenceEvery = Number.POSITIVE_INFINITY,
): Promise<Round[]> {
  const quick = FAULTS.filter((fault) => fault !== "silence");
  const draws = fc.record({
    step: fc.constantFrom("type", "type", ...STEPS),
    atMs: fc.integer({ min: 40, max: 600 }),
    lastsMs: fc.integer({ min: 100, max: 1500 }),
  });
  return (await fc.sample(draws, { seed, numRuns: count, unbiased: true })).map((draw, index) => ({
    ...draw,
    fault: (index + 1) % silenceEvery === 0 ? "silence" : (quick[index % quick.length] as Round["fault"]),
  }));
}

/** Throws at the first loss, doubling, hang or leftover. */
export async function runFaults(sshd: Sshd, cli: Cli, rounds: Round[]): Promise<Tally> {
  const link = await startLink(sshd.port, { roundTripMs: 10, megabitsPerSecond: 100 });
  const root = await makeScratch("faults");
  const note = join(root, "note.txt");
  await writeFile(note, "");
  const gedit = application(locate("gedit"), "--standalone", note);
  const session = await Session.connect(cli, [...sshd.flags(link.port), ...gedit, "--linux-file-root", root]);
  try {
    const work = new Work(session, link, root, note);
    let interrupted = 0;
    for (const [index, round] of rounds.entries()) {
      const result = await work.play(round, index).catch((cause) => {
        throw new Error(`Round ${index}, ${JSON.stringify(round)}: ${cause.message}`, { cause });
      });
      if (!result.ok) interrupted++;
    }
    await session.ok("disconnect");
    const broker = await work.brokerPid();
    const left = async () => (await processesUsing(session.folder, root)).filter(({ pid }) => pid !== broker);
    await until(async () => (await left()).length === 0).catch(() => {});
    assert.deepEqual(await left(), []);
    assert(!existsSync(session.folder), "the session's folder is left");
    assert.equal(await readFile(join(cli.runtimeDir, "broker.log"), "utf8"), "");
    return { rounds: rounds.length, interrupted };
  } finally {
    await session.stop();
    await link.stop();
    await removeScratch(root);
  }
}

const digest = async (path: string) =>
  createHash("sha256")
    .update(await readFile(path))
    .digest("hex");

class Work {
  /** What the note held when it was last saved. */
  private saved = "";
  private readonly session: Session;
  private readonly link: Link;
  private readonly root: string;
  private readonly note: string;

  constructor(session: Session, link: Link, root: string, note: string) {
    this.session = session;
    this.link = link;
    this.root = root;
    this.note = note;
  }

  async brokerPid(): Promise<number> {
    return (await this.session.cli.ok<{ pid: number }>(["broker", "status"])).pid;
  }

  async play(round: Round, index: number): Promise<Result> {
    const { session } = this;
    const unsaved = `\n${index} unsaved é `;
    await this.send("type", "--text", unsaved);
    // More new characters than there are spare keycodes, so that it goes in several pieces.
    const text = Array.from({ length: 150 }, (_, at) => String.fromCodePoint(0x4e00 + index + at)).join("");
    const name = `file-${index}`;
    const [here, there] = [join(session.cli.folder, name), join(this.root, name)];
    const [source, copy] = round.step === "upload" ? [here, there] : [there, here];
    const transfer = ["files", round.step, "--local", here, "--path", name, "--wait"];
    const isTransfer = round.step === "upload" || round.step === "download";
    if (isTransfer) await writeFile(source, randomBytes(FILE_BYTES));
    const words = isTransfer
      ? transfer
      : round.step === "type"
        ? ["type", "--text", text, "--observation", await session.observe()]
        : ["wait", "--condition", "stable", "--quiet-ms", 500];

    const victims = { broker: await this.brokerPid(), app: (await session.status()).app?.pid as number };
    const running = session.run(...words, "--timeout-ms", STEP_TIMEOUT_MS);
    await delay(round.atMs);
    await this.inflict(round, victims);
    const hang = delay(HANG_MS, undefined, { ref: false }).then(() => assert.fail("the step hangs"));
    const result = await Promise.race([running, hang]);
    assert.notEqual(result.error?.code, "internal", JSON.stringify(result));
    await this.recover(round);

    if (isTransfer) await this.finishTransfer(result, transfer, source, copy);
    const mark = ` ${index} end`;
    await this.send("type", "--text", mark);
    const now = await this.save(mark);
    // A killed app takes with it what it had not saved, and nothing else.
    const before = round.fault === "app kill" ? this.saved : this.saved + unsaved;
    assert.equal(now.slice(0, before.length), before, "earlier text is lost");
    const arrived = now.slice(before.length, -mark.length);
    this.saved = now;
    if (round.step !== "type" || round.fault === "app kill")
      assert.equal(arrived, "", "text came from nowhere");
    else checkTyped(result, text, arrived);
    return result;
  }

  private async inflict({ fault, lastsMs }: Round, victims: { broker: number; app: number }): Promise<void> {
    const { link } = this;
    if (fault === "cut") return link.cut();
    if (fault === "broker kill") return killIfRunning(victims.broker);
    if (fault === "app kill") return killIfRunning(victims.app);
    const restore = fault === "stall" ? link.stall() : link.outage(fault === "outage" ? "reset" : "silent");
    await delay(lastsMs);
    restore();
  }

  private async recover({ fault }: Round): Promise<void> {
    const { session } = this;
    if (fault !== "app kill") return void (await until(() => session.observe(), { timeoutMs: HANG_MS }));
    await until(async () => (await session.status()).state === "ended");
    await session.ok("linux", "apps", "restart");
    await session.ok("wait", "--condition", "window", "--title", "note.txt");
    await session.ok("wait", "--condition", "stable");
    await this.send("key", "--keys", "ctrl+End");
  }

  /** A file is there whole or not at all, and a transfer that failed can be finished. */
  private async finishTransfer(result: Result, words: string[], source: string, copy: string): Promise<void> {
    const { session } = this;
    if (result.ok) assert(existsSync(copy), "a transfer that succeeded left no file");
    const { transfers } = await session.ok<{ transfers: { transfer_id: string; state: string }[] }>(
      ...["files", "status"],
    );
    for (const { transfer_id, state } of transfers) {
      if (state === "failed") await session.ok("files", "resume", "--transfer-id", transfer_id, "--wait");
    }
    if (!existsSync(copy)) await session.ok(...words);
    assert.equal(await digest(copy), await digest(source), "the copy differs");
    const names = [...(await readdir(this.root)), ...(await readdir(session.cli.folder))];
    assert.deepEqual(
      names.filter((name) => name.startsWith(".")),
      [],
      "a partial file is left",
    );
  }

  /** Text that an interrupted step had sent may still be appearing, which makes an observation stale. */
  private async send(...words: string[]): Promise<void> {
    for (;;) {
      const result = await this.session.run(...words, "--observation", await this.session.observe());
      if (result.ok) return;
      assert.equal(result.error?.details?.reason, "screen_changed", JSON.stringify(result));
    }
  }

  private async save(ending: string): Promise<string> {
    await this.send("key", "--keys", "ctrl+s");
    const read = async () => (await readFile(this.note, "utf8")).replace(/\n$/, "");
    await until(async () => (await read()).endsWith(ending));
    return read();
  }
}

/** What arrived is what the reply says: all of the text, none of it, or a beginning. */
function checkTyped({ ok, error }: Result, text: string, arrived: string): void {
  const said = `after ${JSON.stringify(error ?? "success")}`;
  const { dispatched, characters_sent = text.length } = error?.details ?? {};
  const sent = ok ? text : text.slice(0, dispatched === false ? 0 : Number(characters_sent));
  assert.equal(arrived, dispatched === "unknown" ? sent.slice(0, arrived.length) : sent, said);
}
