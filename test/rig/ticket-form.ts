import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { application } from "./session.ts";

export const TICKET_FORM = fileURLToPath(new URL("../apps/ticket-form.py", import.meta.url));

export const ticketForm = (file: string) => application("/usr/bin/python3", TICKET_FORM, file);

/** Where a field is, from 1. The buttons follow as 10 to 12. */
export const rowAt = (row: number) => ({ x: 200, y: 60 * row - 20 });

/** What its buttons have done so far. */
export async function ticketEvents(file: string): Promise<unknown[][]> {
  const text = await readFile(file, "utf8").catch(() => "");
  return text.match(/.*\n/g)?.map((line) => JSON.parse(line)) ?? [];
}
