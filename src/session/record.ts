// What is stored of a session. A change to these shapes takes a new version, and a migration from the old one.
import * as z from "zod";
import { policyRules } from "../policy/rules.ts";

export const RECORD_VERSION = 1;
export const AUDIT_LEVELS = ["off", "on", "screenshots", "full"] as const;

const size = z.object({ width: z.int(), height: z.int() });

export const applicationPlan = z.object({
  request: z.object({
    application: z.string(),
    args: z.array(z.string()),
    env: z.record(z.string(), z.string()),
    profile: z.string().optional(),
  }),
  size,
  lingerSeconds: z.int().positive().optional(),
});

export const filesRecord = z.object({
  path: z.string(),
  alias: z.string().optional(),
  isDefault: z.boolean(),
  isStartingFolder: z.boolean(),
});

const apps = z.object({
  workplace: z.object({ folder: z.string(), group: z.string() }).optional(),
  lastId: z.int(),
  list: z.array(
    z.object({
      id: z.int(),
      path: z.string(),
      pid: z.int(),
      isMain: z.boolean(),
      exitStatus: z.int().nullish(),
      firstWindow: z.object({ id: z.int(), pid: z.int().optional() }).optional(),
    }),
  ),
});

const applicationSite = z.object({
  plan: applicationPlan,
  display: z.int(),
  xauthority: z.string(),
  isForwarded: z.boolean(),
});

const desktopSite = z.object({
  display: z.int(),
  screen: z.int(),
  /** Where the cookie was found, which is read again for each link. */
  xauthority: z.string().optional(),
  /** Whether the user named that file. If not, a new login's may be elsewhere. */
  isNamed: z.boolean(),
});

const endpointSite = z.object({
  protocol: z.enum(["vnc", "rdp"]),
  host: z.string(),
  port: z.int(),
  user: z.string().optional(),
  certPin: z.string().optional(),
  encryption: z.enum(["required", "shielded", "optional"]),
  size: size.optional(),
  keyboard: z.string().optional(),
});

const target = z.discriminatedUnion("mode", [
  z.object({ mode: z.literal("application"), site: applicationSite, apps }),
  z.object({ mode: z.literal("desktop"), site: desktopSite, apps }),
  z.object({ mode: z.literal("endpoint"), site: endpointSite }),
]);

/** Nobody has control of a session that comes back from its record. */
const control = z.union([
  z.object({ name: z.literal("agent") }),
  z.object({ name: z.literal("paused"), by: z.enum(["agent", "person"]) }),
  z.object({
    name: z.literal("paused"),
    by: z.literal("absence"),
    person: z.object({ id: z.string(), name: z.string() }),
    private: z.boolean(),
  }),
]);

const caller = z.object({ cwd: z.string(), umask: z.int(), env: z.record(z.string(), z.string()) });

const text = z.string().optional();

const destination = z.object({
  caller,
  ssh: z
    .object({
      host: z.string(),
      user: text,
      port: z.int().optional(),
      ssh_key: text,
      ssh_known_hosts: text,
      ssh_host_key: text,
      ssh_config: text,
      ssh_jump: text,
    })
    .optional(),
  endpointOnly: text,
  hostKeys: z.record(z.string(), z.string()).optional(),
});

/** What holds for a session's life. */
const charter = z.object({
  /** Whether the agent may start programs of its own choosing. */
  allowsExec: z.boolean(),
  policy: policyRules,
  audit: z.enum(AUDIT_LEVELS),
});

export const sessionRecord = z.object({
  version: z.literal(RECORD_VERSION),
  id: z.string().regex(/^s_\w+$/),
  /** The runtime folder of the broker that holds it. */
  broker: z.string(),
  destination,
  hostName: z.string(),
  charter,
  target,
  files: filesRecord,
  size,
  control,
  handoff: z.object({ message: z.string(), private: z.boolean() }).optional(),
  /** Why it has ended, if it has. */
  ended: z.string().optional(),
});

export type SessionRecord = z.output<typeof sessionRecord>;
export type Charter = z.output<typeof charter>;

export type TargetRecord = z.output<typeof target>;
export type FilesRecord = z.output<typeof filesRecord>;
export type ApplicationPlan = z.output<typeof applicationPlan>;
export type ApplicationSite = z.output<typeof applicationSite>;
export type EndpointSite = z.output<typeof endpointSite>;
export type DesktopSite = z.output<typeof desktopSite>;
