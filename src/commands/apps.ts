import * as z from "zod";
import { abortable } from "../async/abort.ts";
import { RdpError } from "../protocol/errors.ts";
import type { App } from "../session/application/apps.ts";
import type { Session } from "../session/session.ts";
import { appFlags, appRequest } from "./app-flags.ts";
import { defineCommand } from "./define.ts";

const app = z.object({
  id: z.int().describe("Its number in this session"),
  path: z.string(),
  pid: z.int(),
  running: z.boolean(),
  exit_status: z.int().nullable(),
  windows: z.array(z.int()).describe("The ids of its windows"),
});

const force = z.boolean().default(false).describe("End it without asking, losing unsaved work");

function describeApp({ id, path, pid, exitStatus }: App, windows: number[]): z.input<typeof app> {
  return { id, path, pid, running: exitStatus === undefined, exit_status: exitStatus ?? null, windows };
}

function describeStarted(started: App): z.input<typeof app> {
  return describeApp(started, started.firstWindow ? [started.firstWindow.id] : []);
}

export function requireExec({ charter, route }: Session): void {
  route.requireHost();
  if (charter.allowsExec) return;
  throw new RdpError(
    "policy_denied",
    "This session may not start other programs.",
    "Connect with --allow-exec to permit it.",
  );
}

export const appsList = defineCommand({
  name: "linux apps list",
  summary: "List the apps that this session has started",
  example: "rdp-cli linux apps list --session s_7k2m9q",
  effect: "observe",
  toolGroup: "apps",
  input: z.object({}),
  output: z.object({ apps: z.array(app) }),
  run: ({ call, session }) =>
    session.lookToTheEnd(call.signal, async ({ desktop }, signal) => {
      const { apps } = session.target;
      const [windows = [], ...tests] = await abortable(
        Promise.all([desktop.windows?.list(), ...apps.list.map((each) => apps.ownerTest(each, signal))]),
        signal,
      );
      return {
        apps: tests.map((isIts, index) =>
          describeApp(
            apps.list[index] as App,
            windows.filter(isIts).map(({ id }) => id),
          ),
        ),
      };
    }),
});

export const appsStart = defineCommand({
  name: "linux apps start",
  summary: "Start another app on the session's display; needs `connect --allow-exec`",
  example: "rdp-cli linux apps start --session s_7k2m9q --application xterm",
  effect: "change",
  toolGroup: "apps",
  input: z.object(appFlags).required({ application: true }),
  output: app,
  narrate: ({ application }) => `Start ${application}`,
  async run({ call: { signal }, session }, args) {
    requireExec(session);
    const request = { ...appRequest(args.application, args), cwd: session.files.startingFolder };
    const started = await session.gate.inTurn(signal, (link) =>
      session.target.apps.start(request, link, signal),
    );
    return describeStarted(started);
  },
});

export const appsStop = defineCommand({
  name: "linux apps stop",
  summary: "Ask an app that this session has started to close",
  example: "rdp-cli linux apps stop --session s_7k2m9q --id 2",
  effect: "change",
  toolGroup: "apps",
  input: z.object({
    id: z.int().describe("Its `id` in `linux apps list`"),
    force,
  }),
  output: app,
  narrate: ({ id }) => `Stop app ${id}`,
  async run({ call: { signal }, session }, { id, force }) {
    const { apps } = session.target;
    const stopped = apps.get(id);
    await session.gate.inTurn(signal, ({ desktop }) => apps.stop(stopped, force, desktop, signal));
    return describeApp(stopped, []);
  },
});

export const appsRestart = defineCommand({
  name: "linux apps restart",
  summary: "Start the session's own app again, closing it first if it still runs",
  example: "rdp-cli linux apps restart --session s_7k2m9q",
  effect: "change",
  toolGroup: "apps",
  input: z.object({
    force,
  }),
  output: app,
  narrate: () => "Restart the app",
  async run({ call: { signal }, session }, { force }) {
    const started = await session.restart(force, signal);
    return describeStarted(started);
  },
});
