import { spawn } from "node:child_process";
import { once } from "node:events";
import { within } from "../async/abort.ts";
import { messageOf } from "../protocol/errors.ts";
import type { Caller } from "../protocol/messages.ts";
import type { HandoffRequest } from "../session/handoff.ts";
import type { Session } from "../session/session.ts";
import { LOOPBACK } from "./address.ts";
import { DEFAULT_LIFETIME_MS } from "./passes.ts";
import { Viewer, type WindowRequest } from "./viewer.ts";

export type Reach =
  | { reached: true; reached_by: "viewer" | "window" | "notify"; reason: null }
  | { reached: false; reached_by: null; reason: string | null };

export const BY_VIEWER: Reach = { reached: true, reached_by: "viewer", reason: null };

const PATIENCE_MS = 15_000;
const NOTICE_VERSION = 1;

/** Gets a person's attention for a request, by the first way that there is. */
export async function summon(
  session: Session,
  request: HandoffRequest,
  from: Omit<WindowRequest, "patienceMs">,
): Promise<Reach> {
  const viewer = Viewer.of(session);
  if (viewer.audience.hasHelper()) return BY_VIEWER;

  const { caller, signal } = from;
  const invitation = await viewer.invite(LOOPBACK, {
    viewOnly: false,
    lifetimeMs: DEFAULT_LIFETIME_MS,
    umask: caller.umask,
  });
  const command = caller.env.RDPCLI_NOTIFY;
  let reason: string | null;
  if (command) {
    const notice = {
      version: NOTICE_VERSION,
      session: session.id,
      ...request,
      url: invitation.url,
    };
    reason = await notify(command, notice, caller, signal);
    if (!reason) return { reached: true, reached_by: "notify", reason: null };
  } else {
    const opening = await viewer.open(invitation, { ...from, patienceMs: PATIENCE_MS });
    if (viewer.audience.hasHelper()) return { reached: true, reached_by: "window", reason: null };
    if (opening.opened === null) viewer.passes.revoke(invitation.pass.id);
    reason = opening.reason ?? "A browser was started, but has not shown the page yet.";
  }
  return { reached: false, reached_by: null, reason };
}

/** The notice goes on standard input, where neither a shell nor a process list sees it. Resolves to why it failed. */
async function notify(
  command: string,
  notice: object,
  { cwd, env }: Caller,
  signal: AbortSignal,
): Promise<string | null> {
  const child = spawn(command, {
    shell: true,
    windowsHide: true,
    cwd,
    env,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.stdin.on("error", () => {}).end(`${JSON.stringify(notice)}\n`);
  const outcome = once(child, "exit").then(
    ([status, killer]) => (status === 0 ? null : `The notify command ended with status ${status ?? killer}.`),
    (error) => `The notify command did not start: ${messageOf(error)}`,
  );
  const failure = await within(PATIENCE_MS, outcome, signal);
  return failure === undefined
    ? `The notify command is still running after ${PATIENCE_MS / 1000} s.`
    : failure;
}
