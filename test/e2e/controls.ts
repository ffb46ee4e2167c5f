import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Data } from "../rig/cli.ts";
import { FORMS, PYTHON } from "../rig/forms.ts";
import { application, type Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { type Connect, scratch } from "./fixtures.ts";

export interface Snapshot {
  observation: string;
  tree: string;
}

type Word = string | number;

/** Works as an agent would that never sees a pixel: each input cites the reply before it. */
export class Reader {
  private next: string | undefined;
  readonly session: Session;

  constructor(session: Session) {
    this.session = session;
  }

  /** A snapshot of a screen at rest, once it has this text. */
  async sees(text: string): Promise<Snapshot> {
    await until(async () => (await this.snapshot()).tree.includes(text));
    await this.session.ok("wait", "--condition", "stable", "--quiet-ms", 150);
    return this.snapshot();
  }

  async snapshot(...flags: Word[]): Promise<Snapshot> {
    const snapshot = await this.session.ok<Snapshot>("snapshot", ...flags);
    this.next = snapshot.observation;
    return snapshot;
  }

  /** On a busy machine an app may paint after it seemed to rest. Then an agent looks again. */
  async tries(...words: Word[]) {
    const result = await this.triesOnce(words);
    if (result.error?.code !== "observation_stale" || result.error.details?.dispatched !== false)
      return result;
    await this.sees("");
    return this.triesOnce(words);
  }

  private async triesOnce(words: Word[]) {
    const observation = this.next ?? (await this.sees("")).observation;
    const result = await this.session.run<Snapshot & Data>(
      ...words,
      "--observation",
      observation,
      "--snapshot",
    );
    if (result.error?.details?.dispatched !== false) this.next = result.data?.observation;
    return result;
  }

  async does(...words: Word[]): Promise<Snapshot & Data> {
    const { data, error } = await this.tries(...words);
    if (!data) throw new Error(`rdp-cli ${words.join(" ")} failed: ${JSON.stringify(error)}`);
    return data;
  }

  sets(name: string, value: string) {
    return this.does("set-value", "--name", name, "--value", value);
  }
}

export function refIn(tree: string, line: string): string {
  const [ref] = /e\d+/.exec(tree.split("\n").find((each) => each.includes(line)) ?? "") ?? [];
  if (!ref) throw new Error(`No line has ${line}:\n${tree}`);
  return ref;
}

export const fileText = (path: string) => readFile(path, "utf8").catch(() => "");

/** Presses a form's Save, and gives what its handlers were told. */
export async function savedBy(agent: Reader, file: string) {
  await rm(file, { force: true });
  await agent.does("click", "--name", "Save");
  return JSON.parse(await until(() => fileText(file)));
}

export async function openForm(
  connect: Connect,
  toolkit: keyof typeof FORMS,
  { rows = 0, flags = [] as string[] } = {},
) {
  const file = join(await scratch(), "order.json");
  const session = await connect(
    ...application(PYTHON, ...FORMS[toolkit], file, ...(rows ? [`${rows}`] : [])),
    ...flags,
  );
  const agent = new Reader(session);
  const first = await agent.sees('button "Save"');
  return { session, agent, first, saved: () => savedBy(agent, file) };
}
