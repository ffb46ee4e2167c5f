import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { processesUsing } from "../rig/processes.ts";
import type { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { plainApp } from "./apps.ts";
import { AWKWARD, failure, owned, scratch, test } from "./fixtures.ts";

const exec = (session: Session, argv: string[], ...flags: (string | number)[]) =>
  session.run("exec", "--argv", JSON.stringify(argv), ...flags);

/** Runs until it is killed, with a child that has left its session and ignores SIGTERM. Both name `mark`. */
const stubborn = (mark: string) => [
  "sh",
  "-c",
  `echo started; setsid sh -c 'trap "" TERM; : >"$0/up"; while sleep 1; do :; done' "$0" & wait`,
  mark,
];

test("exec is off without --allow-exec, and while the session is paused", async ({ connect }) => {
  const mark = join(await scratch(), "ran");
  expect(await exec(await connect(...plainApp()), ["touch", mark])).toMatchObject(
    failure("policy_denied", /may not/),
  );
  const session = await connect(...plainApp(), "--allow-exec");
  await session.ok("pause");
  expect(await exec(session, ["touch", mark])).toMatchObject(failure("paused"));
  expect(existsSync(mark)).toBe(false);
});

test.for([
  { where: "over SSH", flags: [] },
  { where: "here", flags: ["--local"] },
])("$where it gives the status and bounded output, in the file root", async ({ flags }, { connect }) => {
  const root = await scratch();
  const session = await connect(...plainApp(), ...flags, "--allow-exec", "--linux-file-root", root);
  const script = 'printf %s "$0"; pwd >&2; cat; exit 3';
  expect((await exec(session, ["sh", "-c", script, AWKWARD])).data).toEqual({
    ...{ exit_status: 3, stdout: AWKWARD, stderr: `${root}\n`, truncated: false, cwd: root },
  });
  expect((await exec(session, ["sh", "-c", "kill -s KILL $$"])).data).toMatchObject({
    exit_status: 137,
    stderr: "",
  });
  expect((await exec(session, ["sh", "-c", "trap '' TERM; echo done; kill 0; exit 4"])).data).toMatchObject({
    ...{ exit_status: 4, stdout: "done\n" },
  });
  expect((await exec(session, ["head", "-c", "50000000", "/dev/zero"])).data).toMatchObject({
    ...{ exit_status: 0, stdout: "\0".repeat(256 * 1024), truncated: true },
  });
  expect(await exec(session, ["ls -l"])).toMatchObject(failure("not_found", '"ls -l"'));
});

test("a time-out ends the program and its children, and gives what it printed", async ({ connect }) => {
  const mark = await scratch();
  const session = await connect(...plainApp(), "--allow-exec");
  expect(await exec(session, stubborn(mark), "--timeout-ms", 1500)).toMatchObject(
    failure("timeout", "was ended", { stdout: "started\n", dispatched: true }),
  );
  expect(await processesUsing(mark)).toEqual([]);
  await session.display.window("xlogo");
});

test("a program does not outlive a cut link", async ({ connect, sshd }) => {
  const mark = await scratch();
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const session = await connect(...sshd.flags(link.port), ...plainApp(), "--allow-exec");
  const running = exec(session, stubborn(mark));
  await until(() => existsSync(join(mark, "up")));
  const restore = link.outage("reset");
  expect(await running).toMatchObject(failure("disconnected", /may have run/, { dispatched: "unknown" }));
  expect(await exec(session, ["true"])).toMatchObject(failure("disconnected", /out of reach/));
  expect(await session.run("files", "list")).toMatchObject(failure("disconnected", /out of reach/));
  restore();
  await expect.poll(() => processesUsing(mark)).toEqual([]);
});
