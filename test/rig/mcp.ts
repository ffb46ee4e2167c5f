import { Client, type ClientOptions } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CLI_PATH, type Cli, type Data, type Failure } from "./cli.ts";

export interface ToolReply<T = Data> {
  ok: boolean;
  data: T;
  error?: Failure;
  isError: boolean;
  image?: Buffer;
  mimeType?: string;
}

export interface AgentOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  client?: ClientOptions;
  /** What the host calls itself. */
  name?: string;
}

/** The official MCP client, on a server of the built CLI. */
export class Agent {
  readonly client: Client;
  /** What the server has written to standard error. */
  readonly stderr: Buffer[];

  private constructor(client: Client, stderr: Buffer[]) {
    this.client = client;
    this.stderr = stderr;
  }

  static async start(cli: Cli, flags: string[] = [], options: AgentOptions = {}): Promise<Agent> {
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [CLI_PATH, "mcp", "stdio", ...flags],
      env: { ...cli.env, ...options.env } as Record<string, string>,
      cwd: options.cwd ?? cli.folder,
      stderr: "pipe",
    });
    const agent = new Agent(new Client({ name: options.name ?? "rig", version: "1" }, options.client), []);
    transport.stderr?.on("data", (chunk) => agent.stderr.push(chunk));
    await agent.client.connect(transport);
    return agent;
  }

  async toolNames(): Promise<string[]> {
    return (await this.client.listTools()).tools.map(({ name }) => name);
  }

  async run<T = Data>(name: string, args: Data = {}, options?: Parameters<Client["callTool"]>[1]) {
    const { structuredContent, content, isError } = await this.client.callTool(
      { name, arguments: args },
      options,
    );
    const picture = content.find((block) => block.type === "image");
    const image = picture && { image: Buffer.from(picture.data, "base64"), mimeType: picture.mimeType };
    return { ...(structuredContent as object), isError, ...image } as ToolReply<T>;
  }

  async ok<T = Data>(name: string, args: Data = {}): Promise<T & { image?: Buffer }> {
    const { ok, data, error, image } = await this.run<T>(name, args);
    if (!ok) throw new Error(`${name} failed: ${JSON.stringify(error)}`);
    return { ...data, image };
  }

  /** For a pinned agent. */
  async observe(): Promise<string> {
    return (await this.ok<{ observation: string }>("screenshot")).observation;
  }

  stop(): Promise<void> {
    return this.client.close();
  }
}
