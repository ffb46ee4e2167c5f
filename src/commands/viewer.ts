import * as z from "zod";
import { callerPath } from "../protocol/caller-paths.ts";
import { messageOf, RdpError } from "../protocol/errors.ts";
import type { Caller } from "../protocol/messages.ts";
import { readSmallFile } from "../protocol/regular-file.ts";
import { type Address, LOOPBACK } from "../viewer/address.ts";
import { DEFAULT_LIFETIME_MS } from "../viewer/passes.ts";
import { Viewer } from "../viewer/viewer.ts";
import { defineCommand } from "./define.ts";
import { localPath, sessionId, shortName } from "./fields.ts";

const WEEK_S = 7 * 24 * 60 * 60;
const MAX_PEM_BYTES = 1024 * 1024;
/** Long enough for a browser that cannot start to say so. */
const WINDOW_MS = 1000;

export const watch = defineCommand({
  name: "watch",
  summary: "Get a URL at which a person can watch the session, take over and hand back",
  example: "rdp-cli watch --session s_7k2m9q --viewer window",
  effect: "admin",
  toolGroup: "viewer",
  harm: "only_adds",
  input: z.object({
    session: sessionId,
    viewer: z
      .enum(["web", "window"])
      .default("web")
      .describe("Only give the URL, or open it as a window too"),
    view_only: z.boolean().default(false).describe("The URL can never take over, pause or reach files"),
    name: z
      .string()
      .trim()
      .min(1)
      .max(60)
      .optional()
      .meta({ placeholder: "name", description: "What other viewers call whoever uses the URL" }),
    expires_in: z
      .int()
      .min(1)
      .max(WEEK_S)
      .default(DEFAULT_LIFETIME_MS / 1000)
      .meta({ placeholder: "seconds", description: "When the URL stops working, even in an open page" }),
    port: z
      .int()
      .min(1)
      .max(65535)
      .optional()
      .meta({ operator: true, description: "The port to listen on (default: a free one)" }),
    listen: shortName.default(LOOPBACK.ip).meta({
      placeholder: "ip",
      operator: true,
      description: "The address to listen on; beyond loopback it takes TLS",
    }),
    url_host: z.hostname().max(254).optional().meta({
      placeholder: "name",
      operator: true,
      description: "The name by which browsers reach that address",
    }),
    tls_cert: localPath
      .optional()
      .meta({ operator: true, description: "The server's certificate chain, in PEM" }),
    tls_key: localPath.optional().meta({ operator: true, description: "Its private key, in PEM" }),
  }),
  output: z.object({
    url: z.string().describe("It holds the secret: whoever has it can do what it allows"),
    id: z.string().describe("Names the URL for `viewer revoke`"),
    view_only: z.boolean(),
    expires_at: z.string(),
    opened: z.enum(["window", "browser"]).nullable().describe("A window of its own, or the default browser"),
    reason: z.string().nullable().describe("Why `--viewer window` opened nothing"),
  }),
  async run({ call: { broker, caller, signal, limits } }, args) {
    // With a URL that can take over, a pinned agent could lift a pause or end Private.
    const viewOnly = args.view_only || limits?.session !== undefined;
    const viewer = Viewer.of(broker.sessions.get(args.session));
    const tls = await readTls(caller, args.tls_cert, args.tls_key);
    const invitation = await viewer.invite(
      { ip: args.listen, port: args.port ?? 0, urlHost: args.url_host, tls },
      { viewOnly, lifetimeMs: args.expires_in * 1000, umask: caller.umask, name: args.name },
    );
    const opening =
      args.viewer === "window"
        ? await viewer.open(invitation, {
            caller,
            runtimeFolder: broker.runtimeFolder,
            patienceMs: WINDOW_MS,
            signal,
          })
        : { opened: null, reason: null };
    const { url, pass } = invitation;
    return {
      url,
      id: pass.id,
      view_only: pass.viewOnly,
      expires_at: pass.expiresAt.toISOString(),
      ...opening,
    };
  },
});

async function readTls(caller: Caller, cert?: string, key?: string): Promise<Address["tls"]> {
  if (!cert && !key) return undefined;
  if (!cert || !key) throw new RdpError("usage", "--tls-cert and --tls-key go together.", "Give both.");
  const read = async (file: string): Promise<string> => {
    const refuse = (cause: unknown): never => {
      throw new RdpError(
        "usage",
        `Cannot read ${file}: ${messageOf(cause)}`,
        "Check --tls-cert and --tls-key.",
      );
    };
    return (
      (await readSmallFile(callerPath(caller, file), MAX_PEM_BYTES).catch(refuse)) || refuse("it is empty")
    );
  };
  return { cert: await read(cert), key: await read(key) };
}

export const viewerRevoke = defineCommand({
  name: "viewer revoke",
  summary: "End a session's viewer URLs, and close the pages that use them",
  example: "rdp-cli viewer revoke --session s_7k2m9q",
  effect: "admin",
  toolGroup: "admin",
  input: z.object({
    session: sessionId,
    id: shortName
      .optional()
      .meta({ placeholder: "id", description: "Only the URL that `watch` gave this id" }),
  }),
  output: z.object({ revoked: z.int().describe("How many URLs were ended") }),
  run({ call }, { session, id }) {
    const revoked = Viewer.of(call.broker.sessions.get(session)).passes.revoke(id);
    if (revoked > 0 || id === undefined) return { revoked };
    throw new RdpError(
      "not_found",
      `This session has no live URL with the id ${JSON.stringify(id)}.`,
      "Leave out --id to end them all.",
    );
  },
});
