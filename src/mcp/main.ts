import {
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { toolName } from "../protocol/manifest.ts";
import { MAX_REQUEST_BYTES } from "../protocol/request-size.ts";
import type { CommandSchemas } from "../protocol/schemas.ts";
import { StandingClient } from "../protocol/standing-client.ts";
import { Wording } from "../protocol/wording.ts";
import { instructionsFor } from "./instructions.ts";
import { forPacks, packTools, shippedDigests } from "./pack-tools.ts";
import { type Flags, settingsOf } from "./settings.ts";
import { takesStructure } from "./structure.ts";
import { callTool } from "./tool-call.ts";
import { listTools } from "./tool-list.ts";

/** Filled in by the build. */
declare const TABLE_JSON: string;

/** Serves until standard input ends. The broker is started by the first call that needs it. */
export async function serve(flags: Flags): Promise<void> {
  const { version, commands }: { version: string; commands: CommandSchemas[] } = JSON.parse(TABLE_JSON);
  const settings = settingsOf(flags);
  const { limits } = settings;
  const offered = commands.filter(({ toolGroup }) => limits.groups.includes(toolGroup));
  const byName = new Map(commands.map((command) => [toolName(command.name), command]));
  const wording = new Wording(
    commands.map(({ name }) => name),
    commands.flatMap(({ input }) => Object.keys(input.properties ?? {})),
    (name) => name,
  );
  const withheld = [...byName].filter(([, command]) => !offered.includes(command)).map(([tool]) => tool);
  const around = { client: new StandingClient(), limits, wording, withheld };
  const packed = await packTools(around, new Set(byName.keys()));
  limits.packDigests = [...packed.values()].flatMap(({ digests }) => digests).concat(shippedDigests());

  function makeServer(): McpServer {
    const mcp = new McpServer({ name: "rdp-cli", version }, { instructions: instructionsFor(limits) });
    // Not `registerTool`, whose own validation would answer without a code and a hint.
    const { server } = mcp;
    server.registerCapabilities({ tools: {} });
    const isStructured = (context: ServerContext): boolean =>
      !flags.plain_results && takesStructure(server, context);
    server.setRequestHandler("tools/list", ({ params }, context) => {
      if (params?.cursor)
        throw new ProtocolError(
          ProtocolErrorCode.InvalidParams,
          "The list has one page. Leave out the cursor.",
        );
      const tools = [
        ...listTools(offered, settings, wording),
        ...[...packed.values()].map(({ tool }) => tool),
      ];
      return { tools: isStructured(context) ? tools : tools.map(({ outputSchema: _, ...tool }) => tool) };
    });
    server.setRequestHandler("tools/call", async ({ params: { name, arguments: args = {} } }, context) => {
      const flow = packed.get(name);
      const command = byName.get(flow ? "flow_run" : name);
      if (!command) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${name}.`);
      const result = flow
        ? await callTool(command, flow.argumentsFor(args), { ...around, limits: forPacks(limits) }, context)
        : await callTool(command, args, around, context);
      return isStructured(context) ? result : { content: result.content, isError: result.isError };
    });
    return mcp;
  }

  serveStdio(makeServer, {
    transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_REQUEST_BYTES }),
    // The parser's own message would quote the line, which may hold typed text.
    onerror: ({ name }) => console.error(`rdp-cli: a message could not be handled (${name}).`),
  });
}
