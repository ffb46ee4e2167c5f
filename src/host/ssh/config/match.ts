import { once } from "node:events";
import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { abortable } from "../../../async/abort.ts";
import { fitsHosts, fitsList } from "../patterns.ts";
import { UserCommand } from "../user-command.ts";
import { localAccount } from "./account.ts";
import { badLine, type Line, unsupportedLine } from "./lines.ts";
import type { Settings } from "./settings.ts";

/** Whether a `Match` line holds. Nothing after the first criterion that fails is run or judged. */
export async function matches(line: Line, settings: Settings, signal: AbortSignal): Promise<boolean> {
  const words = [...line.words];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, not, name = "", joined] = /^(!?)([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const criterion = name.toLowerCase();
    const argument = (): string => {
      const text = joined ?? words.shift();
      if (text === undefined) throw badLine(line, `Match ${name} needs a value`);
      return text;
    };
    if ((await holds(criterion, argument, line, settings, signal)) === Boolean(not)) return false;
  }
  return true;
}

function holds(
  criterion: string,
  argument: () => string,
  line: Line,
  settings: Settings,
  signal: AbortSignal,
): boolean | Promise<boolean> {
  switch (criterion) {
    case "all":
      return true;
    case "canonical":
    case "final":
      return settings.finalHost !== undefined;
    case "host":
      return fitsHosts(argument(), settings.host);
    case "originalhost":
      return fitsHosts(argument(), settings.asked.host);
    case "user":
      return fitsList(argument().split(","), settings.user);
    case "localuser":
      return fitsList(argument().split(","), localAccount().username);
    case "tagged":
      return fitsList(argument().split(","), settings.word("tag") ?? "");
    case "localnetwork":
      return isOnNetwork(argument().split(","), line);
    case "exec":
      return succeeds(new UserCommand(settings.command(line, argument()), settings.caller), signal);
    default:
      throw unsupportedLine(line, `Match ${criterion}`, "Put `originalhost NAMES` in front of it");
  }
}

async function succeeds(command: UserCommand, signal: AbortSignal): Promise<boolean> {
  command.child.stdin.end();
  command.child.stdout.resume();
  try {
    const [status] = await abortable(once(command.child, "exit"), signal);
    return status === 0;
  } finally {
    if (signal.aborted) command.end();
  }
}

function isOnNetwork(networks: string[], line: Line): boolean {
  const family = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");
  const list = new BlockList();
  for (const [address = "", bits] of networks.map((network) => network.split("/"))) {
    try {
      if (bits) list.addSubnet(address, Number(bits), family(address));
      else list.addAddress(address, family(address));
    } catch {
      throw badLine(line, "Match localnetwork takes networks such as 192.0.2.0/24");
    }
  }
  return Object.values(networkInterfaces()).some((addresses) =>
    addresses?.some(({ address }) => list.check(address, family(address))),
  );
}
