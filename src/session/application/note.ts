import * as z from "zod";
import { applicationPlan, filesRecord } from "../record.ts";

const note = z.object({ version: z.literal(1), plan: applicationPlan, files: filesRecord });

/** What lies beside a display on the host, so that a session from any machine can take it over. */
export type Note = Omit<z.output<typeof note>, "version">;

export function writeNote(content: Note): string {
  return JSON.stringify({ version: 1, ...content });
}

export function readNote(text: string): Note | undefined {
  try {
    return note.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
