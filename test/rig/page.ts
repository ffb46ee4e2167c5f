import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { locate } from "./programs.ts";
import { application } from "./session.ts";

export const CHROMIUM_FLAGS = [
  ...["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  ...["--disable-sync", "--no-first-run", "--password-store=basic"],
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

/** The `connect` flags that open a page. */
export const chromium = (url: string, ...flags: string[]) =>
  application(locate("chromium"), ...CHROMIUM_FLAGS, ...flags, `--app=${url}`);

export interface Page {
  url: string;
  /** The latest value that the page has passed to its `report` function. */
  reported(): unknown;
  stop(): Promise<void>;
}

// One request at a time keeps the reports in order, however fast they come.
const REPORTER = `<script>
  let sending = Promise.resolve(), latest;
  function report(value) {
    const body = (latest = JSON.stringify(value));
    sending = sending.then(() => body === latest && fetch("/", { method: "POST", body }));
  }
</script>`;

/** Serves one page on loopback. */
export async function servePage(html: string): Promise<Page> {
  let reported: unknown;
  const server = createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
      if (request.method === "POST") reported = JSON.parse(Buffer.concat(chunks).toString());
      response.setHeader("content-type", "text/html; charset=utf-8");
      response.end(`<!doctype html>${REPORTER}${html}`);
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    reported: () => reported,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
