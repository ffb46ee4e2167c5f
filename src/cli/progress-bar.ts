import { fstatSync } from "node:fs";
import type { Progress } from "../protocol/messages.ts";
import { formatSize } from "../protocol/sizes.ts";

const MAX_BAR = 30;
/** The rate is that of the last few seconds, so that it follows the link. */
const RATE_MS = 5000;
const ERASE = "\r\x1b[K";

/** One line on standard error, redrawn in place. It draws nothing unless that is a terminal. */
export class ProgressBar {
  #samples: { at: number; done: number }[] = [];

  show({ done, total, unit }: Progress): void {
    // `process.stderr` is slow to set up, so it is only touched for what may be a terminal.
    if (unit !== "bytes" || total === 0 || !fstatSync(2).isCharacterDevice() || !process.stderr.isTTY) return;
    const now = { at: performance.now(), done };
    this.#samples = [...this.#samples.filter((past) => now.at - past.at < RATE_MS && past.done <= done), now];
    const [first = now] = this.#samples;
    const rate = ((done - first.done) / (now.at - first.at)) * 1000;
    const pace = rate > 0 ? `  ${formatSize(rate)}/s  ${duration((total - done) / rate)} left` : "";
    const text = `${String(Math.floor((done / total) * 100)).padStart(3)}%  ${formatSize(done)} of ${formatSize(total)}${pace}`;
    const columns = (process.stderr.columns || 80) - 1;
    const width = Math.min(columns - 58, MAX_BAR);
    const bar = width > 4 ? `[${"#".repeat(Math.round((done / total) * width)).padEnd(width, "-")}] ` : "";
    process.stderr.write(`${ERASE}${(bar + text).slice(0, columns)}`);
  }

  erase(): void {
    if (this.#samples.length > 0) process.stderr.write(ERASE);
  }
}

function duration(seconds: number): string {
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
