import type { Display } from "../rig/display.ts";
import { type Box, crop } from "../rig/pixels.ts";
import { until } from "../rig/until.ts";

export const middle = ({ x, y, width, height }: Box) => ({
  x: Math.floor(x + width / 2),
  y: Math.floor(y + height / 2),
});

/** What an app, or a person at its desktop, does behind rdp-cli's back. */
export abstract class FarSide<Place> {
  readonly display: Display;

  constructor(display: Display) {
    this.display = display;
  }

  /** In screen pixels. */
  abstract box(place: Place): Promise<Box>;

  xdotool(...words: (string | number)[]): Promise<string> {
    return this.display.run("xdotool", ...words.map(String));
  }

  focus(): Promise<string> {
    return this.xdotool("getwindowfocus", "-f");
  }

  async hover(place: Place, ...then: (string | number)[]): Promise<void> {
    const { x, y } = middle(await this.box(place));
    await this.xdotool("mousemove", x, y, ...then);
  }

  click(place: Place, button = 1): Promise<void> {
    return this.hover(place, "mousedown", button, "mouseup", button);
  }

  keys(...chords: string[]): Promise<string> {
    return this.xdotool("key", ...chords);
  }

  /** A window that no window manager knows of and that takes no focus, as notifications are. */
  async notify(place: Place, size = "220x60"): Promise<void> {
    const { x, y } = middle(await this.box(place));
    const geometry = `${size}+${Math.max(0, x - 110)}+${Math.max(0, y - 30)}`;
    const look = ["-xrm", "*overrideRedirect: true", "-geometry", geometry, "-buttons", ""];
    await this.seeing(place, async () => this.display.start("xmessage", [...look, "You have new mail"]));
  }

  /** One the size of a desktop's own, which says what it is. */
  async notifyAtLength(place: Place): Promise<void> {
    await this.notify(place, "360x110");
    const id = /(0x\w+).* 360x110\+/.exec(await this.display.run("xwininfo", "-root", "-children"))?.[1];
    const type = "_NET_WM_WINDOW_TYPE";
    await this.display.run(
      "xprop",
      "-id",
      String(id),
      "-f",
      type,
      "32a",
      "-set",
      type,
      `${type}_NOTIFICATION`,
    );
  }

  /** Another program's window, which takes the focus. */
  async intrude(geometry = "20x3-0-0"): Promise<void> {
    this.display.start("xterm", ["-T", "Intruder", "-geometry", geometry, "-e", "cat"]);
    await this.display.window("^Intruder$");
    await until(async () => (await this.display.focused()).title === "Intruder");
  }

  async look(box: Box): Promise<Buffer> {
    return crop(await this.display.pixels(), box).rgb;
  }

  /** The pixels of a box, once they have stayed the same for `quietMs`. */
  async resting(box: Box, quietMs = 100): Promise<Buffer> {
    let last = await this.look(box);
    let since = performance.now();
    return until(async () => {
      const now = await this.look(box);
      if (!now.equals(last)) [last, since] = [now, performance.now()];
      return performance.now() - since >= quietMs && now;
    });
  }

  /** Does something, and waits until it has changed a place. */
  async seeing(place: Place, action: () => Promise<unknown>): Promise<void> {
    const box = await this.box(place);
    const before = await this.look(box);
    await action();
    await until(async () => !before.equals(await this.resting(box)));
  }
}
