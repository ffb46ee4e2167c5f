import type { Tool } from "@modelcontextprotocol/server";
import { toolName } from "../protocol/manifest.ts";
import { type CommandSchemas, mapSchema, type Schema, standardSchema } from "../protocol/schemas.ts";
import type { Wording } from "../protocol/wording.ts";
import type { Settings } from "./settings.ts";

/** What the table says for a command line, and an agent is told in its place. */
const SUMMARIES: Record<string, string> = {
  connect: "Open a session on a desktop app",
  screenshot: "See the screen. Each input cites a new `observation`, and takes x and y in its pixels",
};
const DESCRIPTIONS: Record<string, string> = {
  session: "Its id",
  format: "Default: png",
  until: 'Wait for a condition of `wait`, as {"condition":"window","title":"Save"}',
  any: "Several conditions, each with these arguments",
};

const ERROR: Schema = {
  type: "object",
  properties: {
    code: { type: "string" },
    message: { type: "string" },
    hint: { type: "string" },
    details: { type: "object" },
  },
  required: ["code", "message", "hint", "details"],
};

/** The tools as they are listed. A model pays for the list on every turn, so by default it says each thing once. */
export function listTools(commands: CommandSchemas[], settings: Settings, wording: Wording): Tool[] {
  const said = new Set<string>();
  const reworded = (schema: Schema): Schema =>
    mapSchema(standardSchema(schema), (part) =>
      part.description ? { ...part, description: wording.of(part.description) } : part,
    );

  function brief(name: string, schema: Schema): Schema {
    const description = wording.of(DESCRIPTIONS[name] ?? schema.description ?? "");
    const isNew = description !== "" && !said.has(name + description);
    said.add(name + description);
    return { ...outline(schema), ...(isNew && { description }) };
  }

  return commands.map((command) => {
    const listed = argumentsOf(command, settings).map(([name, schema]) => [
      name,
      settings.hasFullSchemas ? reworded(schema) : brief(name, schema),
    ]);
    const cited = command.effect === "input" ? ["observation"] : [];
    const required = [...cited, ...(command.input.required ?? [])].filter((name) =>
      listed.some(([other]) => other === name),
    );
    const reply = settings.hasFullSchemas
      ? {
          properties: { ok: { type: "boolean" }, data: reworded(command.output), error: ERROR },
          required: ["ok"],
        }
      : { properties: { ok: { type: "boolean" }, data: { type: "object" }, error: { type: "object" } } };
    return {
      name: toolName(command.name),
      description: wording.of(SUMMARIES[command.name] ?? command.summary),
      inputSchema: {
        type: "object",
        properties: Object.fromEntries(listed),
        ...(required.length > 0 && { required }),
      },
      outputSchema: { type: "object", ...reply },
      annotations: command.readOnly
        ? { readOnlyHint: true }
        : { readOnlyHint: false, destructiveHint: command.destructive },
    };
  });
}

function argumentsOf(
  { input, barred }: CommandSchemas,
  { limits, hasFullSchemas }: Settings,
): [string, Schema][] {
  return Object.entries(input.properties ?? {}).filter(([name, { unlisted }]) => {
    if (name === "inline" || (name === "session" && limits.session !== undefined)) return false;
    if (barred[name] === "operator" || (barred[name] && !limits.choosesHosts)) return false;
    // Only a wait is likely to need more than the usual time.
    const isRare = unlisted || (name === "timeout_ms" && !input.properties?.condition);
    return hasFullSchemas || !isRare;
  });
}

/** The type alone. The broker's refusal names any bound that is broken. */
function outline({ type, enum: values, items, anyOf }: Schema): Schema {
  if (anyOf?.[0]) return outline(anyOf[0]);
  return { type, ...(values && { enum: values }), ...(items && { items: outline(items) }) };
}
