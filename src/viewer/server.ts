import type { AddressInfo } from "node:net";
import type { FastifyInstance } from "fastify";
import { within } from "../async/abort.ts";
import { messageOf, RdpError, systemCode } from "../protocol/errors.ts";
import { type Address, isOwnRequest, originOf } from "./address.ts";
import type { Audience } from "./audience.ts";
import { routeFiles } from "./file-routes.ts";
import type { Passes } from "./passes.ts";
import { CLOSE, MAX_MESSAGE_BYTES, PROTOCOL } from "./wire/messages.ts";

/** Filled in by the build: the whole page, and the hashes of the script and the style in it. */
declare const VIEWER_PAGE: { html: string; script: string; style: string };

export interface Server {
  origin: string;
  close(): Promise<void>;
}

/** Of any request but an upload. */
const MAX_BODY_BYTES = 32 * 1024;
const MAX_CONNECTIONS = 256;
/** How long pages get to hear why their sockets close. */
const FAREWELL_MS = 500;

/** Serves the page, which holds nothing of the session, and lets in those who bring a secret. */
export async function serve(address: Address, passes: Passes, audience: Audience): Promise<Server> {
  const { fastify, websocket } = await import("./framework.ts");
  let app: FastifyInstance;
  try {
    app = fastify({
      https: address.tls ?? null,
      forceCloseConnections: true,
      bodyLimit: MAX_BODY_BYTES,
    }) as unknown as FastifyInstance;
  } catch (error) {
    throw new RdpError(
      "usage",
      `The certificate and key cannot be used: ${messageOf(error)}`,
      "Give --tls-cert and --tls-key as a matching pair of PEM files.",
    );
  }
  app.server.maxConnections = MAX_CONNECTIONS;
  await app.register(websocket, {
    options: {
      maxPayload: MAX_MESSAGE_BYTES,
      handleProtocols: (offered) => offered.has(PROTOCOL) && PROTOCOL,
      perMessageDeflate: { zlibDeflateOptions: { level: 1 } },
    },
  });

  app.addHook("onRequest", async ({ headers }, reply) => {
    reply.headers(safetyHeaders());
    if (!isOwnRequest(address, headers.host, headers.origin))
      await reply.code(403).send("Wrong Host or Origin.");
  });
  app.get("/", (_request, reply) => reply.type("text/html; charset=utf-8").send(VIEWER_PAGE.html));
  app.get("/socket", { websocket: true }, (socket, { headers }) => {
    const [, secret = "", key = ""] = headers["sec-websocket-protocol"]?.split(/ *, */) ?? [];
    const pass = passes.find(secret);
    if (pass) audience.admit(socket, pass, key);
    else socket.close(CLOSE.denied);
  });

  routeFiles(app, audience.session, passes);

  await app.listen({ host: address.ip, port: address.port }).catch((error) => {
    const code =
      systemCode(error) === "EADDRINUSE"
        ? "busy"
        : systemCode(error) === "EACCES"
          ? "permission_denied"
          : "usage";
    throw new RdpError(code, `The viewer cannot listen: ${messageOf(error)}`, "Change --port or --listen.");
  });
  return {
    origin: originOf(address, (app.server.address() as AddressInfo).port),
    async close() {
      await within(FAREWELL_MS, app.close());
      for (const socket of app.websocketServer.clients) socket.terminate();
    },
  };
}

function safetyHeaders(): Record<string, string> {
  const policy = [
    "default-src 'none'",
    `script-src '${VIEWER_PAGE.script}'`,
    `style-src '${VIEWER_PAGE.style}'`,
    "connect-src 'self'",
    "img-src blob: data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ];
  return {
    "content-security-policy": policy.join("; "),
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
  };
}
