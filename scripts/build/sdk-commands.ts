import { toolName } from "../../src/protocol/manifest.ts";
import { type CommandSchemas, mapSchema, type Schema } from "../../src/protocol/schemas.ts";
import { Wording } from "../../src/protocol/wording.ts";
import { camelCase } from "../../src/sdk/names.ts";

/** The SDK gives these itself. */
const IMPLIED = ["session", "observation", "inline"];
/** These are written by hand, since they give a session or a stream. */
const BY_HAND = ["connect", "events"];

const flagsOf = ({ input }: CommandSchemas): string[] => Object.keys(input.properties ?? {});
const methodOf = ({ name }: CommandSchemas): string => camelCase(toolName(name));
const typeName = (command: CommandSchemas): string =>
  methodOf(command).replace(/^./, (first) => first.toUpperCase());

/** The objects that have a command as a method. */
function ownersOf(command: CommandSchemas): string[] {
  if (BY_HAND.includes(command.name)) return [];
  if (!command.input.required?.includes("session"))
    return command.input.properties?.session?.placeholder ? ["Client", "Session"] : ["Client"];
  if (command.effect === "input") return ["Observation"];
  return flagsOf(command).includes("observation") ? ["Session", "Observation"] : ["Session"];
}

/** The source of src/sdk/commands.generated.ts: the command table as types, and the little that is needed of it at run time. */
export function renderSdkCommands(
  commands: CommandSchemas[],
  event: Schema,
  steps: Record<string, string[]>,
): string {
  const wording = new Wording(
    commands.map(({ name }) => name),
    commands.flatMap(flagsOf),
    camelCase,
  );
  const comment = (text?: string): string =>
    text ? `/** ${wording.of(text).replaceAll("*/", "*\\/")} */\n` : "";

  function typeOf(schema: Schema): string {
    const { type, properties, additionalProperties: rest, items } = schema;
    const options =
      schema.anyOf ??
      schema.oneOf ??
      (Array.isArray(type) ? type.map((one) => ({ ...schema, type: one })) : undefined);
    if (options) return options.map(typeOf).join(" | ");
    const values = schema.enum ?? ("const" in schema ? [schema.const] : undefined);
    if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
    if (schema.placeholder === "X,Y,W,H") return "Box | string";
    if (type === "array") return `Array<${items ? typeOf(items) : "unknown"}>`;
    if (type !== "object") return type === "integer" ? "number" : String(type ?? "unknown");
    const names = Object.keys(properties ?? {});
    if (names.join() === "do") return "Step";
    return names.length > 0
      ? members(schema)
      : `Record<string, ${typeof rest === "object" ? typeOf(rest) : "unknown"}>`;
  }

  function members({ properties = {}, required = [] }: Schema, without: string[] = []): string {
    const lines = Object.entries(properties)
      .filter(([name]) => !without.includes(name))
      .map(
        ([name, part]) =>
          `${comment(part.description)}${camelCase(name)}${required.includes(name) ? "" : "?"}: ${typeOf(part)};`,
      );
    return `{\n${lines.join("\n").replaceAll(/^/gm, "  ")}\n}`;
  }

  function signatures(command: CommandSchemas): string {
    const [args, reply] = [`${typeName(command)}Args`, `${typeName(command)}Reply`];
    const flags = flagsOf(command);
    const mark = command.input.required?.some((name) => !IMPLIED.includes(name)) ? "" : "?";
    const overload = (wish: string, result: string): string =>
      `${comment(command.summary)}${methodOf(command)}(args${wish ? `: ${args} & { ${wish} }` : `${mark}: ${args}`}, options?: CallOptions): Promise<${result}>;`;
    const tree = flags.includes("snapshot") ? [overload("snapshot: true", `Observation & ${reply}`)] : [];
    const image = overload("screenshot: true", `Screenshot & ${reply}`);
    if (command.effect === "input") {
      const settled = `Screenshot & ${reply} & Required<Pick<${reply}, "changed" | "settled">>`;
      return [
        overload("screenshot: true", settled),
        ...tree,
        overload("screenshot: false", reply),
        overload("", settled),
      ].join("\n");
    }
    if (flags.includes("screenshot")) return [image, ...tree, overload("", reply)].join("\n");
    const hasImage = flags.includes("inline");
    if (command.output.required?.includes("observation"))
      return overload("", `${hasImage ? "Screenshot" : "Observation"} & ${reply}`);
    return overload("", hasImage ? `${reply} & { image?: Buffer }` : reply);
  }

  function asStep(command: CommandSchemas): string[] {
    const lacking = steps[command.name]?.map((flag) => JSON.stringify(camelCase(flag))).join(" | ");
    return lacking
      ? [`  | ({ do: "${methodOf(command)}" } & Omit<${typeName(command)}Args, ${lacking}>)`]
      : [];
  }

  // The keys of these fields are the user's own, such as the names of variables.
  const verbatim = new Set<string>();
  for (const schema of commands.flatMap(({ input, output }) => [input, output])) {
    mapSchema(schema, (part) => {
      for (const [name, field] of Object.entries(part.properties ?? {})) {
        if ([field, ...(field.anyOf ?? [])].some((form) => form.type === "object" && !form.properties))
          verbatim.add(name);
      }
      return part;
    });
  }
  const table = commands.map((command) => ({
    ...{ name: command.name, effect: command.effect, method: methodOf(command) },
    ...{ owners: ownersOf(command), flags: flagsOf(command) },
  }));

  return [
    "// `npm run build` writes this file from the command table in src/commands.",
    'import type { Box, CallOptions, Observation, Screenshot, TableEntry } from "./types.ts";',
    ...commands.flatMap((command) => [
      `export interface ${typeName(command)}Args ${members(command.input, IMPLIED)}`,
      `export interface ${typeName(command)}Reply ${members(command.output)}`,
    ]),
    `export type Step =\n${commands.flatMap(asStep).join("\n")};`,
    `export type SessionEvent = ${typeOf(event)};`,
    ...["Client", "Session", "Observation"].map((owner) => {
      const methods = commands.filter((command) => ownersOf(command).includes(owner)).map(signatures);
      return `export interface ${owner}Commands {\n${methods.join("\n").replaceAll(/^/gm, "  ")}\n}`;
    }),
    `/** @internal */\nexport const TABLE: TableEntry[] = ${JSON.stringify(table)};`,
    `/** @internal */\nexport const VERBATIM: string[] = ${JSON.stringify([...verbatim])};\n`,
  ].join("\n\n");
}
