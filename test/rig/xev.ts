import { readFile } from "node:fs/promises";
import type { Display } from "./display.ts";
import { until } from "./until.ts";

export interface InputEvent {
  type: "KeyPress" | "KeyRelease" | "ButtonPress" | "ButtonRelease" | "MotionNotify";
  /** The pointer's place on the screen. */
  x: number;
  y: number;
  /** The modifiers and buttons that were down just before. */
  held: string[];
  button?: number;
  key?: string;
  /** The server's clock, in milliseconds. */
  time: number;
}

const STATE_BITS = "shift lock ctrl alt numlock mod3 super altgr button1 button2 button3".split(" ");
const MARK = "RIG_MARK";

function parse(paragraph: string): InputEvent[] {
  const type = /^(Key\w+|Button\w+|MotionNotify) event/.exec(paragraph)?.[1] as InputEvent["type"];
  const [, time, x, y, state] = /time (\d+).*root:\((\d+),(\d+)\),\s+state (\w+)/.exec(paragraph) ?? [];
  if (!type || !state) return [];
  const button = /button (\d+)/.exec(paragraph)?.[1];
  return [
    {
      type,
      x: Number(x),
      y: Number(y),
      held: STATE_BITS.filter((_, bit) => Number(state) & (1 << bit)),
      button: button ? Number(button) : undefined,
      key: /keysym \w+, (\w+)/.exec(paragraph)?.[1],
      time: Number(time),
    },
  ];
}

/** The input that an `xev` window has received. */
export class EventLog {
  private marks = 0;

  /** Arguments for /bin/sh that run xev into the file `log`. */
  static command(log: string): string[] {
    return ["-c", 'exec stdbuf -oL xev -event mouse -event keyboard -event property > "$0"', log];
  }

  private readonly display: Display;
  private readonly log: string;

  constructor(display: Display, log: string) {
    this.display = display;
    this.log = log;
  }

  /** Every event since the last call. A mark sent after them proves that no more are on their way. */
  async take(): Promise<InputEvent[]> {
    const { id } = await this.display.window("^Event Tester$");
    const [previous, mark] = [`(${MARK}_${this.marks})`, `${MARK}_${++this.marks}`];
    await this.display.run("xprop", "-id", String(id), "-f", mark, "8s", "-set", mark, "");
    const text = await until(async () => {
      const sofar = await readFile(this.log, "utf8");
      return sofar.includes(`(${mark})`) && sofar;
    });
    return text
      .slice(text.indexOf(previous) + 1, text.indexOf(`(${mark})`))
      .split("\n\n")
      .flatMap(parse);
  }

  /** Waits, as briefly as it can, for the first event of this type. */
  async arrival(type: InputEvent["type"]): Promise<void> {
    await until(async () => (await readFile(this.log, "utf8")).includes(type), { intervalMs: 1 });
  }

  /** Like `take`, with only the presses and releases, in short: `+Control_L +a -a -Control_L`, `+1 -1`. */
  async strokes(): Promise<string> {
    const strokes = (await this.take()).filter(({ type }) => type !== "MotionNotify");
    return strokes
      .map(({ type, key, button }) => (type.endsWith("Press") ? "+" : "-") + (key ?? button))
      .join(" ");
  }
}
