import type { Browser } from "playwright-core";
import { startBrowser } from "../../../test/rig/browser.ts";
import type { Session } from "../../../test/rig/session.ts";
import type { Stage } from "../stage.ts";
import { type Served, startNoVnc } from "./novnc.ts";
import { ProbedPage } from "./probe.ts";

export const PEER_NAME = "x11vnc with noVNC";

/** Our viewer, which reaches the display through SSH, and the peer on that display, in one Chromium. */
export class Contenders {
  private readonly browser: Browser;
  readonly ours: Served;
  readonly peer: Served;

  private constructor(browser: Browser, ours: Served, peer: Served) {
    this.browser = browser;
    this.ours = ours;
    this.peer = peer;
  }

  static async start(stage: Stage, session: Session): Promise<Contenders> {
    const { url } = await session.ok<{ url: string }>("watch");
    const { pid } = await stage.cli.ok<{ pid: number }>(["broker", "status"]);
    return new Contenders(
      stage.own(await startBrowser()),
      { url, pid },
      await startNoVnc(stage, session.display),
    );
  }

  /** Only one page is ever open, so that neither viewer takes processor time from the other. */
  async visit<T>({ url }: Served, measure: (page: ProbedPage) => Promise<T> | T): Promise<T> {
    const page = await ProbedPage.open(this.browser, url);
    try {
      return await measure(page);
    } finally {
      await page.close();
    }
  }

  async both<T>(measure: (page: ProbedPage, served: Served) => Promise<T>): Promise<{ ours: T; peer: T }> {
    const of = (served: Served) => this.visit(served, (page) => measure(page, served));
    return { ours: await of(this.ours), peer: await of(this.peer) };
  }
}
