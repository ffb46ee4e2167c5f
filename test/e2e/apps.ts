import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Desktop } from "../rig/desktop.ts";
import { chromium, servePage } from "../rig/page.ts";
import { locate } from "../rig/programs.ts";
import { application } from "../rig/session.ts";
import { ticketEvents, ticketForm } from "../rig/ticket-form.ts";
import { until } from "../rig/until.ts";
import { EventLog } from "../rig/xev.ts";
import { type Connect, owned, scratch } from "./fixtures.ts";

/** The cheapest app with a window. */
export const plainApp = () => application(locate("xlogo"));

/** A shell script as the app; `args` are its $1 and on. */
export const script = (text: string, ...args: string[]) => application("/bin/sh", "-c", text, "sh", ...args);

export async function openXev(connect: Connect, ...flags: string[]) {
  const log = join(await scratch(), "events");
  const session = await connect(...application("/bin/sh", ...EventLog.command(log)), ...flags);
  return { session, events: new EventLog(session.display, log) };
}

export async function openGedit(connect: Connect, ...flags: string[]) {
  const file = join(await scratch(), "note.txt");
  await writeFile(file, "");
  const session = await connect(...application(locate("gedit"), "--standalone", file), ...flags);
  await session.display.window("^note.txt");
  await session.display.restingPixels();
  return {
    session,
    file,
    /** Saves, and gives the file's text without the newline that gedit adds. */
    async save() {
      await session.act("key", "--keys", "ctrl+s");
      return (await until(() => readFile(file, "utf8"))).replace(/\n$/, "");
    },
  };
}

/** An xterm that copies what it is sent into a file. It answers no pings, unlike the toolkits. */
async function recordingTerminal() {
  const file = join(await scratch(), "typed");
  return {
    args: ["-u8", "-T", "Recorder", "-e", "/bin/sh", "-c", 'stty -icanon; exec cat > "$0"', file],
    ready: () => until(() => existsSync(file)),
    received: () => readFile(file, "utf8"),
  };
}

export async function openXterm(connect: Connect, ...flags: string[]) {
  const { args, ready, received } = await recordingTerminal();
  const session = await connect(...application(locate("xterm"), ...args), ...flags);
  await ready();
  return { session, received };
}

export async function startXtermOn({ display }: Desktop) {
  const { args, ready, received } = await recordingTerminal();
  display.start("xterm", args);
  await ready();
  await until(async () => (await display.focused()).title === "Recorder");
  return { received };
}

/** Opens a page, and waits for its first report. */
export async function openChromium(connect: Connect, html: string) {
  const page = await owned(servePage(html));
  const session = await connect(...chromium(page.url));
  await until(() => page.reported() !== undefined);
  await session.display.restingPixels();
  return { session, page };
}

export async function openTicketForm(connect: Connect, ...flags: string[]) {
  const file = join(await scratch(), "events");
  const session = await connect(...ticketForm(file), ...flags);
  return { session, events: () => ticketEvents(file) };
}
