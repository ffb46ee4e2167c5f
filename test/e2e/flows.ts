import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { booked, invoiceApp, type Report } from "../flows/invoices.ts";
import type { Cli } from "../rig/cli.ts";
import { type Connect, scratch } from "./fixtures.ts";

export async function openInvoices(connect: Connect, ...flags: string[]) {
  const file = join(await scratch(), "booked");
  return { session: await connect(...invoiceApp(file), ...flags), file, saved: () => booked(file) };
}

/** Writes a flow as JSON in the CLI's folder, and gives its path. */
export async function writeFlow(cli: Cli, flow: object, path = join(cli.folder, `${randomUUID()}.json`)) {
  await writeFile(path, JSON.stringify({ version: 1, name: "test", ...flow }, null, 1));
  return path;
}

export const statusOf = (cli: Cli, run: string) => cli.ok<Report>(["flow", "status", "--run", run]);

export const field = (name: string) => ({ do: "click", name, role: "textbox" });
export const book = (number: string) => ({
  do: "click",
  name: "Book",
  until: { condition: "text", text: `Booked ${number}` },
});
