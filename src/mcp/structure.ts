import {
  CLIENT_INFO_META_KEY,
  type Implementation,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";

/** These show their model `structuredContent` in place of the content, so that it would never see an image. */
const DROPS_CONTENT = /^(codex|opencode)\b/i;

/** Whether the host that sent a request can be given structured results. */
export function takesStructure(server: Server, { mcpReq }: ServerContext): boolean {
  const envelope: Record<string, Implementation | undefined> = mcpReq.envelope ?? {};
  const host = envelope[CLIENT_INFO_META_KEY] ?? server.getClientVersion();
  return !DROPS_CONTENT.test(host?.name ?? "");
}
