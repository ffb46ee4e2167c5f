import type { FastifyInstance, FastifyRequest } from "fastify";
import * as z from "zod";
import { RdpError } from "../protocol/errors.ts";
import type { Session } from "../session/session.ts";
import { Parcel } from "./parcel.ts";
import { type Pass, type Passes, viewOnlyRefusal } from "./passes.ts";
import type { Listing, Order } from "./wire/files.ts";

const PAGE_ENTRIES = 200;
const LISTING_MS = 30_000;
const MAX_RUNNING = 8;
/** How long a page has to learn how a parcel ended. */
const REMEMBERED_MS = 120_000;

const path = z
  .string()
  .min(1)
  .max(4096)
  .refine((text) => !text.includes("\0") && text.isWellFormed());
const folder = z.object({ path, after: z.string().optional() });
const order: z.ZodType<Order> = z.discriminatedUnion("direction", [
  z.object({ direction: z.literal("download"), path }),
  z.object({
    direction: z.literal("upload"),
    path,
    size: z.int().min(0),
    modifiedMs: z
      .int()
      .min(0)
      .max(0xffff_ffff * 1000),
    overwrite: z.boolean(),
  }),
]);

type ById = FastifyRequest<{ Params: { id: string } }>;

/** The file root, for pages whose pass is not view-only. Its rules are those of the `files` commands. */
export function routeFiles(app: FastifyInstance, session: Session, passes: Passes): void {
  const parcels = new Map<string, Parcel>();
  const running = (): Parcel[] => [...parcels.values()].filter(({ status }) => status.state === "running");
  session.objections.add(() =>
    running().length > 0
      ? new RdpError("busy", "A viewer is moving a file.", "Wait for it, or use --force.")
      : undefined,
  );

  const passOf = ({ headers }: FastifyRequest): Pass => {
    const pass = passes.find(headers.authorization?.replace(/^Bearer /, "") ?? "");
    if (!pass)
      throw new RdpError("auth_failed", "This link has expired or was revoked.", "Ask for a new one.");
    if (pass.viewOnly) throw viewOnlyRefusal();
    return pass;
  };
  const parcelOf = (request: ById): Parcel => {
    const pass = passOf(request);
    const parcel = parcels.get(request.params.id);
    if (parcel?.pass !== pass) throw noParcel();
    return parcel;
  };

  app.setErrorHandler((cause, _request, reply) => {
    const { code, message } =
      cause instanceof RdpError ? cause : { code: "usage", message: "The request is malformed." };
    return reply
      .code(code === "auth_failed" ? 401 : code === "permission_denied" ? 403 : 400)
      .send({ code, message });
  });
  // Leaves the body unread, for the route to stream.
  app.addContentTypeParser("application/octet-stream", (_request, _body, done) => done(null));

  app.get("/files", async (request): Promise<Listing> => {
    passOf(request);
    const { path, after } = folder.parse(request.query);
    const signal = AbortSignal.timeout(LISTING_MS);
    const { entries, next } = await session.files.root
      .list(path, { after, limit: PAGE_ENTRIES }, signal)
      .catch((error) => {
        throw signal.aborted
          ? new RdpError("timeout", "The host did not list the folder in time.", "Try again.")
          : error;
      });
    return { entries, next };
  });

  app.post("/parcels", async (request) => {
    const pass = passOf(request);
    if (running().length >= MAX_RUNNING)
      throw new RdpError("busy", `${MAX_RUNNING} files are already on their way.`, "Wait for them.");
    const parcel = new Parcel(order.parse(request.body), pass);
    const forget = (): boolean => parcels.delete(parcel.status.id);
    parcels.set(parcel.status.id, parcel);
    await parcel.start(session.files.transfers).catch((error) => {
      forget();
      throw error;
    });
    parcel.ended.then(() => setTimeout(forget, REMEMBERED_MS));
    return parcel.status;
  });
  app.get("/parcels/:id", async (request: ById) => parcelOf(request).status);
  app.delete("/parcels/:id", async (request: ById) => {
    const parcel = parcelOf(request);
    parcel.cancel("Cancelled.");
    await parcel.ended;
    return parcel.status;
  });

  app.put("/parcels/:id/bytes", async (request: ById, reply) => {
    const parcel = parcelOf(request);
    const bytes = parcel.order.direction === "upload" && parcel.claim();
    if (!bytes) throw noParcel();
    request.raw.on("error", (error) => bytes.destroy(error)).pipe(bytes);
    await parcel.ended;
    // After a failure, the rest of the body is of no use.
    if (!request.raw.complete) reply.header("connection", "close");
    return parcel.status;
  });
  // A browser saves to disk only what it fetches by itself, with no token. So the id opens this, once.
  app.get("/parcels/:id/bytes", { exposeHeadRoute: false }, (request: ById, reply) => {
    const parcel = parcels.get(request.params.id);
    const bytes = parcel?.order.direction === "download" && parcel.claim();
    if (!bytes) throw noParcel();
    const name = encodeURIComponent(parcel.name).replaceAll(
      /['()*]/g,
      (mark) => `%${mark.charCodeAt(0).toString(16)}`,
    );
    return reply
      .type("application/octet-stream")
      .headers({
        "content-length": parcel.status.total,
        "content-disposition": `attachment; filename*=UTF-8''${name}`,
      })
      .send(bytes);
  });
}

function noParcel(): RdpError {
  return new RdpError("not_found", "There is no such transfer.", "Start it again.");
}
