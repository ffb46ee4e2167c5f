import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { createInterface } from "node:readline/promises";
import { fileURLToPath } from "node:url";
import { Cli } from "../test/rig/cli.ts";
import { locate } from "../test/rig/programs.ts";
import type { Connected, Screenshot } from "../test/rig/session.ts";
import { startSshd } from "../test/rig/sshd.ts";
import { until } from "../test/rig/until.ts";

const DRAFT = "This line was uploaded.\n";
const TYPED =
  "Typed by rdp-cli, over SSH, into a real gedit.\nAny text will do: déjà vu, Ελληνικά, こんにちは.\n";
const PASTED = "审核已完成。";
const OFFER_MS = 30_000;

const out = fileURLToPath(new URL("../out/demo", import.meta.url));
await rm(out, { recursive: true, force: true });
await mkdir(out, { recursive: true });

const sshd = await startSshd();
const cli = await Cli.create();
const stop = () => cli.stop().finally(() => sshd.stop());
process.once("SIGINT", () => stop().finally(() => process.exit(130)));

const quote = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** Runs a command and shows it as one would type it. */
async function show<T>(...args: string[]): Promise<T> {
  console.log(`\n$ rdp-cli ${args.map(quote).join(" ")}`);
  const data = await cli.ok<T>(args, { cwd: out });
  console.log(JSON.stringify({ ok: true, data }));
  return data;
}

/** Resolves to whether the person took the offer up. Without a terminal or an answer, the demo ends by itself. */
async function offerViewer(session: string): Promise<boolean> {
  console.log("\nA person can watch this session in the viewer, take over and hand back.");
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    console.log("Run the demo on a terminal to try that.");
    return false;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stdout, terminal: false });
  try {
    const signal = AbortSignal.timeout(OFFER_MS);
    if (!/^(y|$)/i.test(await terminal.question("Open it? [Y/n] ", { signal }).catch(() => "no")))
      return false;
    // The demo's commands get none of the user's variables, but a window needs those of their screen.
    const { DISPLAY, WAYLAND_DISPLAY, XDG_RUNTIME_DIR, XAUTHORITY, HOME } = process.env;
    Object.assign(cli.env, { DISPLAY, WAYLAND_DISPLAY, XDG_RUNTIME_DIR, XAUTHORITY, HOME });
    const { url, opened } = await show<{ url: string; opened: string | null }>(
      "watch",
      "--session",
      session,
      "--viewer",
      "window",
    );
    if (!opened) console.log(`\nOpen this in a browser: ${url}`);
    await terminal.question("\nPress Enter to end the demo. ");
    return true;
  } finally {
    terminal.close();
  }
}

try {
  console.log(`A throwaway sshd listens on 127.0.0.1:${sshd.port}.`);
  await writeFile(join(out, "note.txt"), DRAFT);
  const { session, file_root } = await show<Connected>(
    ...["connect", "--mode", "application", ...sshd.flags(), "--upload", "note.txt"],
    ...["--application", locate("gedit"), "--app-args", '["--standalone","note.txt"]'],
  );
  const look = async (file: string) =>
    (await show<Screenshot>("screenshot", "--session", session, "--out", file)).observation;
  const act = (observation: string, ...args: string[]) =>
    show(...args, "--session", session, "--observation", observation);

  await show("wait", "--session", session, "--condition", "text", "--text", DRAFT.trim());
  const { observation, tree } = await show<{ observation: string; tree: string }>(
    "snapshot",
    "--session",
    session,
  );
  console.log(`\n${tree}`);
  await look("1-opened.png");
  await act(observation, "click", "--role", "textbox");
  await act(await look("2-focused.png"), "type", "--text", `\n${TYPED}`);
  await act(await look("3-typed.png"), "linux", "text", "--method", "clipboard", "--text", PASTED);
  await act(await look("4-pasted.png"), "click", "--name", "Save");

  await until(async () => (await readFile(join(file_root, "note.txt"), "utf8")) !== DRAFT);
  await show(
    "files",
    "download",
    "--session",
    session,
    "--path",
    "note.txt",
    "--local",
    "result.txt",
    "--wait",
  );
  const saved = await readFile(join(out, "result.txt"), "utf8");
  if (saved !== `${DRAFT}${TYPED}${PASTED}\n`)
    throw new Error(`gedit saved other text than was sent:\n${saved}`);
  await look("5-saved.png");

  console.log(`\nThe download has exactly what was uploaded, typed and pasted:\n\n${saved}`);
  console.log(`The screenshots and both files are in ${relative(process.cwd(), out)}/`);

  const wasViewed = await offerViewer(session);
  await show("disconnect", "--session", session, ...(wasViewed ? ["--force"] : []));
} finally {
  await stop();
}
