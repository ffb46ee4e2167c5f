import type { Browser, Page } from "playwright-core";
import type { Box } from "../../../test/rig/pixels.ts";

// Runs in either viewer's page. It looks at the canvas only when the page draws on it, so it costs both the same.
const PROBE = `{
  const now = () => performance.timeOrigin + performance.now();
  const read = (context, { x, y, width, height }) => context.getImageData(x, y, width, height).data;
  const probe = (window.probe = { frames: 0 });
  let onDraw, isPending, isCounted;
  for (const name of ["putImageData", "drawImage"]) {
    const draw = CanvasRenderingContext2D.prototype[name];
    CanvasRenderingContext2D.prototype[name] = function (...args) {
      draw.apply(this, args);
      if (!this.canvas.isConnected || this.canvas.width < 640 || isPending) return;
      probe.context = this;
      isPending = true;
      queueMicrotask(() => { isPending = false; onDraw?.(); });
      if (!isCounted) requestAnimationFrame(() => { isCounted = false; probe.frames++; });
      isCounted = true;
    };
  }
  const when = (test) => new Promise((resolve) => {
    onDraw = () => { if (test()) { onDraw = undefined; resolve(now()); } };
  });
  const isPainted = (x, y) => read(probe.context, { x, y, width: 1, height: 1 }).slice(0, 3).some(Boolean);
  probe.firstFrame = when(() => isPainted(20, 20) && isPainted(probe.context.canvas.width - 20, probe.context.canvas.height - 5))
    .then((at) => at - performance.timeOrigin);
  probe.watch = (box) => {
    const before = read(probe.context, box);
    probe.changed = when(() => read(probe.context, box).some((value, at) => Math.abs(value - before[at]) > 64));
  };
  addEventListener("keydown", () => { probe.keyAt = now(); }, true);
}`;

/** A viewer's page, ours or the peer's, with a stopwatch on its canvas. Times are milliseconds of the wall clock. */
export class ProbedPage {
  readonly page: Page;
  /** From the start of navigation until opposite corners of the screen were drawn. */
  readonly firstFrameMs: number;

  private constructor(page: Page, firstFrameMs: number) {
    this.page = page;
    this.firstFrameMs = firstFrameMs;
  }

  /** In a fresh profile, with nothing cached. */
  static async open(browser: Browser, url: string): Promise<ProbedPage> {
    const page = await browser.newPage({ viewport: { width: 1640, height: 900 } });
    await page.addInitScript(PROBE);
    await stopRecordingTraffic(page);
    await page.goto(url, { waitUntil: "commit" });
    return new ProbedPage(page, await page.evaluate("probe.firstFrame"));
  }

  /** When the pixels in `box` changed, after `cause`. */
  async changeAfter(box: Box, cause: () => unknown): Promise<number> {
    await this.page.evaluate(`probe.watch(${JSON.stringify(box)})`);
    await cause();
    return this.page.evaluate("probe.changed");
  }

  lastKeyAt(): Promise<number> {
    return this.page.evaluate("probe.keyAt");
  }

  /** How many of the browser's own frames have had something new drawn on the canvas. */
  frames(): Promise<number> {
    return this.page.evaluate("probe.frames");
  }

  close(): Promise<void> {
    return this.page.close();
  }
}

/** Playwright has Chromium send it a copy of every WebSocket message, which would cost a fifth of the machine. */
function stopRecordingTraffic(page: Page): Promise<unknown> {
  // biome-ignore lint/suspicious/noExplicitAny: it has no public way to turn that off.
  const inner = (page as any)._connection.toImpl(page);
  return inner.delegate._mainFrameSession._client.send("Network.disable");
}
