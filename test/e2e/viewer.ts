import { once } from "node:events";
import type { Browser, BrowserContextOptions } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { type ClientOptions, WebSocket } from "ws";
import { PROTOCOL, type ServerMessage, type Status } from "../../src/viewer/wire/messages.ts";
import { Person, startBrowser } from "../rig/browser.ts";
import type { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { test as base, owned, provide } from "./fixtures.ts";

/** Opens a URL, or a new one for a session, and waits for the banner. A fault in the page fails the test. */
export type Visit = (target: Session | string, options?: BrowserContextOptions) => Promise<Person>;

export const test = base.extend<{ browser: Browser; visit: Visit }>({
  browser: [provide(startBrowser), { scope: "file" }],
  visit: async ({ browser }, use) => {
    await use(async (target, options) => {
      const person = await owned(
        Person.open(browser, typeof target === "string" ? target : await urlOf(target), options),
      );
      onTestFinished(() => expect(person.faults).toEqual([]));
      await person.page.getByText("Connecting…", { exact: true }).waitFor({ state: "detached" });
      return person;
    });
  },
});

export async function urlOf(session: Session, ...flags: (string | number)[]): Promise<string> {
  return (await session.ok<{ url: string }>("watch", ...flags)).url;
}

export const secretOf = (url: string) => new URL(url).hash.slice(1);

/** A client that speaks the page's protocol without the page's manners. */
export class BareClient {
  readonly messages: ServerMessage[] = [];
  readonly frames: Buffer[] = [];
  readonly socket: WebSocket;
  /** The code that it was closed with. */
  readonly closed: Promise<number>;

  constructor(url: string, options?: ClientOptions) {
    const address = `${new URL(url).origin.replace("http", "ws")}/socket`;
    this.socket = new WebSocket(address, [PROTOCOL, secretOf(url), crypto.randomUUID()], options);
    this.socket.on("error", () => {});
    this.socket.on("message", (data: Buffer, isBinary) => {
      if (isBinary) return void this.frames.push(data);
      const message = JSON.parse(data.toString());
      this.messages.push(message);
      if (message.type === "beat") this.send(message);
    });
    this.closed = new Promise((resolve) => this.socket.on("close", resolve));
    onTestFinished(() => this.socket.terminate());
  }

  static async open(url: string, options?: ClientOptions): Promise<BareClient> {
    const client = new BareClient(url, options);
    await once(client.socket, "open");
    return client;
  }

  get status(): Status | undefined {
    return this.messages.findLast((message) => message.type === "status")?.status;
  }

  send(message: object): void {
    this.socket.send(JSON.stringify(message));
  }

  /** Sends what must be refused, and gives the reason. */
  async refusal(message: object): Promise<string> {
    const from = this.messages.length;
    this.send(message);
    return (
      await until(() => this.messages.slice(from).find((one) => one.type === "problem"), { intervalMs: 2 })
    ).message;
  }
}
