import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Display } from "../rig/display.ts";
import { type Box, countColours, crop } from "../rig/pixels.ts";
import { locate } from "../rig/programs.ts";
import { until } from "../rig/until.ts";
import { FarSide } from "./far-side.ts";

/** A point in the app's window, from the far edge if negative, and the size of the box around it. */
export type Spot = readonly [x: number, y: number, width?: number, height?: number];

const LINES = Array.from({ length: 200 }, (_, n) => `Line ${n + 1}: the quick brown fox`).join("\n");
const INVOICES = Array.from({ length: 40 }, (_, n) => ["FALSE", `Invoice ${1001 + n}`]).flat();
const ZENITY = ["zenity", "--title=note.txt"];

/** Each names its window after the file. */
const COMMANDS = {
  gedit: (file: string) => ["gedit", "--standalone", "+1", file],
  featherpad: (file: string) => ["featherpad", "--standalone", file],
  "gnome-text-editor": (file: string) => ["gnome-text-editor", "--standalone", file],
  xterm: (file: string) => [
    ...["xterm", "-T", "note.txt", "-bc", "-fa", "DejaVu Sans Mono", "-fs", "11", "-geometry", "80x24+0+0"],
    ...["-e", "/bin/sh", "-c", 'head -n 10 "$0"; exec cat', file],
  ],
  "zenity list": () => [
    ...[...ZENITY, "--list", "--checklist", "--width=600", "--height=500"],
    ...["--column=Pay", "--column=Invoice", ...INVOICES],
  ],
  "zenity form": () => [...ZENITY, "--forms", "--add-entry=Name", "--add-entry=City", "--add-entry=Note"],
};

export type AppName = keyof typeof COMMANDS;

export async function commandLine(app: AppName, folder: string): Promise<[string, ...string[]]> {
  const file = join(folder, "note.txt");
  await writeFile(file, LINES);
  const [program, ...args] = COMMANDS[app](file);
  return [locate(String(program)), ...args];
}

export class NativeApp extends FarSide<Spot> {
  readonly window: Box;

  private constructor(display: Display, window: Box) {
    super(display);
    this.window = window;
  }

  /** Waits until the app has the focus and has drawn itself. */
  static async on(display: Display): Promise<NativeApp> {
    const { box } = await until(async () => {
      const window = await display.focused();
      return (
        window.title.includes("note.txt") &&
        countColours(crop(await display.pixels(), window.box)) > 20 &&
        window
      );
    });
    const app = new NativeApp(display, box);
    await app.hover([-3, -3]);
    await app.rests();
    return app;
  }

  async rests(): Promise<void> {
    await this.resting(this.window, 250);
  }

  async box([x, y, width = 40, height = 20]: Spot): Promise<Box> {
    const { window } = this;
    return {
      x: window.x + (x < 0 ? window.width + x : x) - width / 2,
      y: window.y + (y < 0 ? window.height + y : y) - height / 2,
      width,
      height,
    };
  }
}
