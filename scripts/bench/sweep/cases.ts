import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Arguments } from "../../../src/protocol/messages.ts";
import { appFile, PYTHON } from "../../../test/rig/forms.ts";
import { locate } from "../../../test/rig/programs.ts";
import { mixedText } from "../../../test/rig/sample-text.ts";
import { application, Session } from "../../../test/rig/session.ts";

export const APPS = ["form", "editor", "shop"] as const;

/** What a case has to work with. `turn` is new for each trial. */
export interface Setting {
  session: Session;
  /** The session's file root, and a folder on this side. */
  root: string;
  here: string;
  turn: number;
  /** The arguments that log in to the host, and the same as flags. */
  login: Arguments;
  flags: string[];
}

export interface Case {
  command: string;
  label?: string;
  app?: (typeof APPS)[number];
  /** The fewest round trips and bytes that the job can take, with the guard's look at the screen. */
  trips: number;
  bytes?: number;
  /** This may do what has to come first, which is not timed. */
  args?(setting: Setting): Arguments | Promise<Arguments>;
  after?(setting: Setting, data: Arguments): Promise<unknown>;
}

/** The commands that have no case, and why. */
export const UNTIMED: Record<string, string> = {
  handoff: "waits for a person",
  events: "runs until the session ends",
  "mcp stdio": "is in the calls suite",
  "broker stop": "would end the run",
  "linux end": "needs a display that a broker has lost",
  "files resume": "needs a broken transfer",
  "flow resume": "needs a broken run",
  "flow decide": "needs a broken run",
  "flow cancel": "needs a run under way",
  ...Object.fromEntries(
    ["skill", "completion bash", "completion zsh", "completion fish"].map((name) => [name, "prints a file"]),
  ),
};

const LONG_TEXT = mixedText(60_000);
const LONG_BYTES = Buffer.byteLength(LONG_TEXT);
const MEGABYTE = randomBytes(1_000_000);
const DEEP = Array.from({ length: 30 }, (_, depth) => `level-${depth}`).join("/");
const FLOW = { version: 1, name: "rename", steps: [{ do: "set_value", name: "Customer", value: "Ada" }] };
const LOGIN_TRIPS = 6;

export async function layOutFiles(folder: string): Promise<void> {
  await mkdir(join(folder, "deep", DEEP), { recursive: true });
  await mkdir(join(folder, "wide"));
  await writeFile(join(folder, "deep", DEEP, "end.txt"), "end");
  for (let n = 0; n < 5000; n++) await writeFile(join(folder, "wide", `invoice-${n}.pdf`), "");
  await writeFile(join(folder, "note.txt"), "A note.");
  await writeFile(join(folder, "photo.raw"), MEGABYTE);
  await writeFile(join(folder, "flow.json"), JSON.stringify(FLOW));
}

const at = ({ turn }: Setting) => ({ x: 700 + (turn % 50), y: 400 });
const clear = ({ session }: Setting) => session.act("key", "--keys", "ctrl+a Delete", "--allow-changed");
const filling = (args: Arguments) => (setting: Setting) => clear(setting).then(() => args);
const made = async ({ root, turn }: Setting) => {
  await writeFile(join(root, `made-${turn}`), "made");
  return `made-${turn}`;
};
const windowOf = async ({ session }: Setting) =>
  (await session.ok<{ windows: [{ id: number }] }>("windows", "list")).windows[0].id;
const LOGO = { application: locate("xlogo") };
const startLogo = ({ session }: Setting) =>
  session.ok<{ id: number }>("linux", "apps", "start", "--application", LOGO.application);
const stopLogos = async ({ session }: Setting) => {
  const { apps } = await session.ok<{ apps: { id: number; path: string; running: boolean }[] }>(
    ...["linux", "apps", "list"],
  );
  for (const { id } of apps.filter(({ path, running }) => running && path === LOGO.application))
    await session.ok("linux", "apps", "stop", "--id", id);
};
const transferOf = async ({ session, here }: Setting) => ({
  transfer_id: (
    await session.ok("files", "upload", "--local", join(here, "note.txt"), "--overwrite", "--wait")
  ).transfer_id,
});
const runOf = async ({ session, here }: Setting) => ({
  run: (await session.ok("flow", "run", join(here, "flow.json"))).run,
});
const record = ({ session }: Setting, word: string) => session.ok("flow", "record", word).then(() => ({}));
const formOf = ({ root, login }: Setting) => ({
  ...{ ...login, application: PYTHON },
  app_args: [appFile("qt-form.py"), join(root, "order.json")],
});
const local = (...commands: string[]): Case[] => commands.map((command) => ({ command, trips: 0 }));

function transfer(way: "upload" | "download", name: string, label: string, trips: number, bytes = 0): Case {
  const copy = (turn: number) => `${way}-${turn}`;
  return {
    ...{ command: `files ${way}`, label, trips, bytes },
    args: ({ here, turn }) =>
      way === "upload"
        ? { local: join(here, name), path: copy(turn), wait: true }
        : { path: name, local: join(here, copy(turn)), wait: true },
  };
}

export const CASES: Case[] = [
  ...local("status", "sessions", "broker status", "profile list", "flow runs", "flow record list"),
  ...local("audit verify", "viewer revoke", "resume", "watch"),
  { command: "pause", trips: 0, after: ({ session }) => session.ok("resume") },
  {
    command: "connect",
    trips: LOGIN_TRIPS + 4,
    args: formOf,
    after: ({ session }, { id, session: named }) =>
      session.cli.ok(["disconnect", "--session", `${id ?? named}`]),
  },
  { command: "reconnect", trips: LOGIN_TRIPS + 3 },
  { command: "doctor", trips: LOGIN_TRIPS + 3, args: ({ login }) => login },
  { command: "linux targets", trips: LOGIN_TRIPS + 2, args: ({ login }) => login },

  { command: "screenshot", trips: 1 },
  {
    command: "screenshot",
    label: "a busy page as JPEG",
    app: "shop",
    trips: 1,
    args: () => ({ format: "jpeg" }),
  },
  {
    command: "screenshot",
    label: "a busy page, scaled",
    app: "shop",
    trips: 1,
    args: () => ({ max_width: 800 }),
  },
  { command: "snapshot", trips: 1 },
  { command: "snapshot", label: "a page of 1,200 controls", app: "shop", trips: 1 },
  { command: "find", trips: 1, args: () => ({ name: "Save", role: "button" }) },
  { command: "find", label: "among 1,200", app: "shop", trips: 1, args: () => ({ name: "Buy 12" }) },
  { command: "read", trips: 2, args: () => ({ name: "Customer", role: "textbox" }) },
  { command: "wait", label: "for a window", trips: 1, args: () => ({ condition: "window", title: "Order" }) },
  { command: "mouse position", trips: 1 },
  { command: "windows list", trips: 1 },

  ...["click", "move"].map((command): Case => ({ command, app: "editor", trips: 2, args: at })),
  { command: "click", label: "by name", trips: 3, args: () => ({ name: "Urgent" }) },
  { command: "click", label: "among 1,200", app: "shop", trips: 3, args: () => ({ name: "Buy 12" }) },
  { command: "scroll", app: "editor", trips: 2, args: (setting) => ({ ...at(setting), dy: 3 }) },
  { command: "drag", app: "editor", trips: 2, args: (setting) => ({ ...at(setting), to_x: 900, to_y: 500 }) },
  {
    ...{ command: "mouse down", app: "editor", trips: 2, args: at },
    after: ({ session }) => session.act("mouse", "up"),
  },
  {
    ...{ command: "mouse up", app: "editor", trips: 1 },
    args: ({ session }) => session.act("mouse", "down", "--x", 700, "--y", 400).then(() => ({})),
  },
  { command: "key", app: "editor", trips: 2, args: () => ({ keys: "Home" }) },
  {
    command: "type",
    label: "a line",
    app: "editor",
    trips: 2,
    args: filling({ text: "Paid in full, 审核" }),
  },
  {
    ...{ command: "linux text", label: "a line", app: "editor", trips: 3 },
    args: filling({ text: "Paid in full, 审核", method: "clipboard" }),
  },
  {
    ...{ command: "linux text", label: "100 KB", app: "editor", trips: 3, bytes: LONG_BYTES },
    args: filling({ text: LONG_TEXT, method: "clipboard" }),
  },
  {
    ...{ command: "read", label: "100 KB", app: "editor", trips: 2, bytes: LONG_BYTES },
    args: () => ({ role: "textbox" }),
  },
  { command: "set-value", trips: 4, args: ({ turn }) => ({ name: "Customer", value: `Customer ${turn}` }) },
  {
    ...{ command: "select", trips: 5 },
    args: ({ turn }) => ({ name: "Country", option: ["Austria", "Belgium", "Chile"][turn % 3] }),
  },
  { command: "check", trips: 3, args: ({ turn }) => ({ name: "Urgent", state: turn % 2 ? "on" : "off" }) },
  { command: "menu", trips: 4, args: () => ({ path: ["Order", "Save"] }) },
  {
    ...{ command: "batch", label: "10 keys", app: "editor", trips: 11 },
    args: filling({ steps: Array.from({ length: 10 }, () => ({ do: "key", keys: "a" })) }),
  },
  { command: "windows focus", trips: 2, args: async (setting) => ({ id: await windowOf(setting) }) },
  {
    command: "windows move",
    trips: 2,
    args: async (setting) => ({ id: await windowOf(setting), x: 0, y: 0 }),
  },
  {
    ...{ command: "windows close", trips: 2 },
    args: (setting) =>
      startLogo(setting).then(async () => ({ id: (await setting.session.display.window("xlogo")).id })),
  },

  { command: "linux apps list", trips: 0 },
  { command: "linux apps start", trips: 3, args: () => LOGO, after: stopLogos },
  {
    command: "linux apps stop",
    trips: 2,
    args: async (setting) => ({ id: (await startLogo(setting)).id }),
  },
  { command: "linux apps restart", trips: 4 },
  { command: "exec", trips: 1, args: () => ({ argv: ["true"] }) },
  { command: "clipboard set", trips: 1, args: () => ({ text: "Invoice 2041" }) },
  { command: "clipboard set", label: "100 KB", trips: 1, args: () => ({ text: LONG_TEXT }) },
  {
    ...{ command: "clipboard get", label: "100 KB", trips: 2, bytes: LONG_BYTES },
    args: ({ session }) => session.display.setClipboard(LONG_TEXT).then(() => ({})),
  },

  { command: "files list", label: "a small folder", trips: 2, args: () => ({ path: "deep" }) },
  { command: "files list", label: "5,000 entries", trips: 2, bytes: 500_000, args: () => ({ path: "wide" }) },
  { command: "files stat", trips: 1, args: () => ({ path: "note.txt" }) },
  { command: "files stat", label: "30 deep", trips: 1, args: () => ({ path: `deep/${DEEP}/end.txt` }) },
  { command: "files mkdir", trips: 2, args: ({ turn }) => ({ path: `folder-${turn}` }) },
  { command: "files move", trips: 2, args: async (it) => ({ path: await made(it), to: `moved-${it.turn}` }) },
  { command: "files remove", trips: 2, args: async (setting) => ({ path: await made(setting) }) },
  transfer("upload", "note.txt", "a note", 4),
  transfer("download", "note.txt", "a note", 3),
  transfer("upload", "photo.raw", "1 MB", 4, MEGABYTE.length),
  transfer("download", "photo.raw", "1 MB", 3, MEGABYTE.length),
  transfer("upload", "deep", "30 deep", 4),
  transfer("download", "deep", "30 deep", 63),
  { command: "files status", trips: 0, args: transferOf },
  { command: "files cancel", trips: 0, args: transferOf },

  { command: "flow validate", trips: 0, args: ({ here }) => ({ file: join(here, "flow.json") }) },
  { command: "flow list", trips: 0, args: ({ here }) => ({ folder: here }) },
  {
    command: "flow run",
    label: "one field",
    trips: 4,
    args: ({ here }) => ({ file: join(here, "flow.json") }),
  },
  { command: "flow status", trips: 0, args: runOf },
  { command: "flow record start", trips: 0, after: (setting) => record(setting, "discard") },
  { command: "flow record discard", trips: 0, args: (setting) => record(setting, "start") },
  {
    ...{ command: "flow record stop", trips: 0 },
    async args(setting) {
      await record(setting, "start");
      await setting.session.act("key", "--keys", "Home");
      return { out: join(setting.here, `recorded-${setting.turn}.yaml`) };
    },
  },
  {
    command: "flow export",
    trips: 0,
    args: async (it) => ({ ...(await runOf(it)), out: join(it.here, `${it.turn}.csv`) }),
  },
  { command: "audit export", trips: 0, args: ({ here, turn }) => ({ out: join(here, `${turn}.html`) }) },
  { command: "audit prune", trips: 0, args: () => ({ older_than_days: 7 }) },
  { command: "profile save", trips: 0, args: (it) => ({ ...formOf(it), name: `p${it.turn}` }) },
  {
    ...{ command: "profile remove", trips: 0 },
    args: ({ session }) =>
      session.cli.ok(["profile", "save", "--name", "spare", "--local"]).then(() => ({ name: "spare" })),
  },
  {
    ...{ command: "disconnect", trips: 3 },
    async args(setting) {
      const flags = [...setting.flags, ...application(PYTHON, ...formOf(setting).app_args)];
      return { session: (await Session.connect(setting.session.cli, flags)).id };
    },
  },
];
