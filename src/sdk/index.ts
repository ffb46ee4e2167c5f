import { createClient } from "./client.ts";
import type { Client } from "./types.ts";

export { type Details, type ErrorCode, RdpError } from "../protocol/errors.ts";
export type { Progress, Question } from "../protocol/messages.ts";
export type * from "./commands.generated.ts";
export * from "./computer/anthropic.ts";
export type { ComputerOptions } from "./computer/computer.ts";
export * from "./computer/openai.ts";
export type { Box, CallOptions, Client, ClientOptions, Observation, Screenshot, Session } from "./types.ts";
export { createClient };

const client = createClient();

/** Opens a session, as `rdp-cli connect` does. */
export const connect: Client["connect"] = client.connect;

/** A session that is open already, whoever opened it: by default `RDPCLI_SESSION`. */
export const attach: Client["attach"] = client.attach;
