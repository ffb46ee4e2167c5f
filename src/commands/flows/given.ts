// What a caller gives a run: its parameters and its secrets.
import type { Flow } from "../../flows/format/flow.ts";
import { bindParams, secretsOf, variableOf } from "../../flows/format/params.ts";
import { Secret } from "../../flows/format/template.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import type { Call } from "../call.ts";
import { absolute } from "./local-files.ts";

/** No message quotes a pair, which may hold a secret. */
function pairsOf(lines: string[], flag: string): [string, string][] {
  return lines.map((line) => {
    const [, name, value = ""] = /^(\w+)=(.*)$/s.exec(line) ?? [];
    if (name === undefined)
      throw new RdpError("usage", `${flag} takes NAME=VALUE.`, "Put the parameter's name and = first.");
    return [name, value];
  });
}

/** Parameters as they are stored: as given, and without secrets. */
export function givenParams(flow: Flow, pairs: string[] = [], params: Arguments = {}): Arguments {
  const entries = [...Object.entries(params), ...pairsOf(pairs, "--param")];
  const names = entries.map(([name]) => name);
  const twice = names.find((name, at) => names.indexOf(name) !== at);
  if (twice) throw new RdpError("usage", `The parameter \`${twice}\` is given twice.`, "Give it once.");
  const secret = secretsOf(flow).find((name) => names.includes(name));
  if (secret) {
    throw new RdpError(
      "usage",
      `\`${secret}\` is a secret, and other programs can see arguments.`,
      `The user sets ${variableOf(secret)}, or gives ${secret}=VALUE to --secrets-stdin.`,
    );
  }
  return Object.fromEntries(entries);
}

/** Parameters as the flow sees them. */
export function boundParams(call: Call, flow: Flow, given: Arguments): Arguments {
  const secrets = Object.fromEntries(secretsOf(flow).map((name) => [name, new Secret(name)]));
  const bound = Object.entries(bindParams(flow, { ...given, ...secrets }));
  return Object.fromEntries(
    bound.map(([name, value]) => [
      name,
      flow.params[name]?.type === "path" ? absolute(call, String(value)) : value,
    ]),
  );
}

/** By variable. They are fetched now, since the caller may be gone when a step wants one. */
export async function fetchSecrets(call: Call, flow: Flow, stdin = ""): Promise<Map<string, string>> {
  const given = pairsOf(stdin.split(/\r?\n/).filter(Boolean), "Each line of --secrets-stdin");
  const secrets = new Map(given.map(([name, value]) => [variableOf(name), value]));
  const wanted = secretsOf(flow).map(variableOf);
  if ([...secrets.keys()].some((variable) => !wanted.includes(variable)))
    throw new RdpError(
      "usage",
      "--secrets-stdin has a name that is no secret of this flow.",
      "`flow validate` shows its secrets.",
    );
  for (const variable of wanted) {
    const value = secrets.get(variable) || (await call.ask({ text: variable, secret: true, variable }));
    if (value) secrets.set(variable, value);
    else secrets.delete(variable);
  }
  return secrets;
}

export function checkSecrets(flow: Flow, secrets: Map<string, string>): void {
  const lacking = secretsOf(flow).find((name) => !secrets.has(variableOf(name)));
  if (lacking === undefined) return;
  throw new RdpError(
    "usage",
    `The secret \`${lacking}\` is required.`,
    `The user sets ${variableOf(lacking)}, or gives ${lacking}=VALUE to --secrets-stdin.`,
  );
}
