import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { CHROMIUM_FLAGS } from "./page.ts";
import { decodePng, type Pixels } from "./pixels.ts";
import { locate } from "./programs.ts";

export async function startBrowser(): Promise<Browser & { stop(): Promise<void> }> {
  // In the C locale, Chromium cannot give a download a name that is not ASCII.
  const env = { ...process.env, LC_ALL: "C.UTF-8" };
  const browser = await chromium.launch({ executablePath: locate("chromium"), args: CHROMIUM_FLAGS, env });
  return Object.assign(browser, { stop: () => browser.close() });
}

/** What the page's canvas holds. */
export async function canvasPixels(page: Page): Promise<Pixels> {
  const url = await page.locator("canvas").evaluate((canvas) => canvas.toDataURL());
  return decodePng(Buffer.from(url.slice(url.indexOf(",")), "base64"));
}

/** A person at the viewer, in a browser profile of their own. */
export class Person {
  /** The page's uncaught errors, and whatever its content security policy blocked. */
  readonly faults: string[] = [];
  /** The size of each binary message that the page has received. */
  readonly frames: number[] = [];
  readonly page: Page;

  private constructor(page: Page) {
    this.page = page;
    page.setDefaultTimeout(15_000);
    page.on("pageerror", ({ message }) => this.faults.push(message));
    page.on(
      "console",
      (line) => /Content Security|Trusted/.test(line.text()) && this.faults.push(line.text()),
    );
    page.on("websocket", (socket) =>
      socket.on(
        "framereceived",
        ({ payload }) => typeof payload !== "string" && this.frames.push(payload.length),
      ),
    );
  }

  static async open(browser: Browser, url: string, options?: BrowserContextOptions): Promise<Person> {
    const context = await browser.newContext({ viewport: { width: 1640, height: 900 }, ...options });
    const person = new Person(await context.newPage());
    await person.page.goto(url);
    return person;
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** Waits until the page shows this text. */
  sees(text: string | RegExp): Promise<void> {
    return this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  seesScreen(): Promise<void> {
    return this.page.locator("canvas").waitFor();
  }

  async takeOver(): Promise<void> {
    await this.button("Take over").click();
    await this.button("Hand back").waitFor();
    await this.seesScreen();
  }

  async handBack(): Promise<void> {
    await this.button("Hand back").click();
    await this.sees("The agent has control");
  }

  /** Where on the page the middle of a pixel of the screen is. */
  async over(x: number, y: number): Promise<[number, number]> {
    const { box, width, height } = await this.page.locator("canvas").evaluate((canvas) => ({
      box: canvas.getBoundingClientRect().toJSON(),
      width: canvas.width,
      height: canvas.height,
    }));
    return [box.x + ((x + 0.5) * box.width) / width, box.y + ((y + 0.5) * box.height) / height];
  }

  stop(): Promise<void> {
    return this.page.context().close();
  }
}
