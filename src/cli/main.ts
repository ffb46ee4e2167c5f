import { readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { BrokerClient } from "../protocol/client.ts";
import { exitStatus, RdpError, type Reply } from "../protocol/errors.ts";
import { type CommandSummary, type Manifest, toolName } from "../protocol/manifest.ts";
import type { Arguments } from "../protocol/messages.ts";
import { checkRequestSize } from "../protocol/request-size.ts";
import { schemasOf } from "./help-json.ts";
import { finish, format, printLine } from "./output.ts";
import { findCommand, fromText, parse } from "./parse.ts";
import { ProgressBar } from "./progress-bar.ts";
import { hasTerminal, prompt } from "./prompt.ts";
import { readStdin } from "./stdin.ts";

/** Filled in by the build. */
declare const MANIFEST_JSON: string;

const manifest: Manifest = JSON.parse(MANIFEST_JSON);
const argv = process.argv.slice(2);
let requested = false;

async function main(): Promise<void> {
  const invocation = parse(argv, manifest);
  if (invocation.kind === "help") return finish(invocation.text, 0);
  if (invocation.kind === "version") {
    const built = { embedded_ssh: true, x11_desktop: true, x11_application: true, vnc: true, rdp: true };
    return print({ ok: true, data: { version: manifest.version, ...built } });
  }
  if (invocation.kind === "schemas") return print({ ok: true, data: schemasOf(invocation.words) });
  const { command, args, fromStdin } = invocation;
  if (command.prints) return finish(readFileSync(join(__dirname, command.prints), "utf8"), 0);
  // A terminal would show a password that is read like other input, so there the login asks for it.
  if (fromStdin && !(fromStdin === "password" && hasTerminal()))
    args[fromStdin] = fromText(command, fromStdin, await readStdin());
  if (command.flags.some(({ name }) => name === "session") && !args.profile) {
    args.session ??= process.env.RDPCLI_SESSION || undefined;
  }
  if (command.name === "mcp stdio") {
    const { pathToFileURL } = process.getBuiltinModule("node:url");
    return (await import(pathToFileURL(join(__dirname, "mcp.js")).href)).serve(args);
  }
  print(await call(command, args));
}

async function call(command: CommandSummary, args: Arguments): Promise<Reply> {
  checkRequestSize(args);
  const brokerScript = join(__dirname, "broker.js");
  const client = await BrokerClient.connect({ build: manifest.build, brokerScript });
  requested = true;
  const bar = new ProgressBar();
  const answer = client.call(toolName(command.name), args, {
    onProgress: (progress) => bar.show(progress),
    onPrompt: prompt,
    onEvent: printLine,
  });
  return (await answer.finally(() => bar.erase())).reply;
}

function print(reply: Reply): void {
  finish(format(reply), exitStatus(reply));
}

function fail(cause: unknown): void {
  const error = RdpError.from(cause);
  const command = findCommand(argv, manifest);
  if (command?.name === "mcp stdio") {
    // Standard output is the protocol's, and a host shows its user the other one.
    writeSync(2, `rdp-cli: ${error.message} ${error.hint}\n`);
    process.exit(exitStatus(error.toReply()));
  }
  const saysFate = command?.effect === "input" || (command?.effect === "change" && requested);
  print((saysFate ? error.with({ dispatched: requested && "unknown" }) : error).toReply());
}

main().catch(fail);
