import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { CLI_PATH, Cli } from "../rig/cli.ts";
import { writeCookie } from "../rig/desktop.ts";
import { locate, output, start } from "../rig/programs.ts";
import { until } from "../rig/until.ts";
import { failure, owned, scratch, test } from "./fixtures.ts";

/** A broker that sees no X socket but those of the servers started here, whatever other tests run. */
async function emptyMachine() {
  await mkdir("/tmp/.X11-unix", { recursive: true, mode: 0o1777 });
  const setUp = "mount -t tmpfs -o mode=1777 none /tmp/.X11-unix && echo ready && exec sleep infinity";
  const holder = await owned(Promise.resolve(start(locate("unshare"), ["-Urmn", "sh", "-c", setUp])));
  await until(() => holder.printed().stdout || holder.child.exitCode !== null);
  expect(holder.printed()).toEqual({ stdout: "ready\n", stderr: "" });
  const enter = ["-t", String(holder.child.pid), "-U", "-m", "-n", "--preserve-credentials"];
  const run = (argv: string[], env?: NodeJS.ProcessEnv) =>
    owned(Promise.resolve(start(locate("nsenter"), [...enter, ...argv], { env })));

  const cli = await owned(Cli.create());
  await output(locate("nsenter"), [...enter, process.execPath, CLI_PATH, "sessions"], { env: cli.env });
  let servers = 0;
  return {
    run,
    targets: async () => (await cli.ok(["linux", "targets", "--local"])).targets,
    attach: (...flags: string[]) => cli.run(["connect", "--local", "--mode", "desktop", ...flags]),
    /** As a display manager starts one: the cookie is only in the file that `-auth` names. */
    async startServer(size: string, { hidesCookie = false } = {}) {
      const folder = await scratch();
      const xauthority = join(folder, "a cookie");
      // Each server takes the lowest free number.
      await writeCookie(xauthority, `:${servers++}`);
      const named = hidesCookie ? "a cookie" : xauthority;
      const argv = ["Xvfb", "-displayfd", "1", "-auth", named, "-screen", "0", `${size}x24`, "-noreset"];
      const server = await run(["env", "-C", folder, ...argv, "-nolisten", "tcp"]);
      await until(() => server.printed().stdout.endsWith("\n"));
      return { display: `:${server.printed().stdout.trim()}`, xauthority, server };
    },
  };
}

test("the only desktop is found with its cookie, and between two it never guesses", async () => {
  const { targets, attach, startServer } = await emptyMachine();
  expect(await targets()).toEqual([]);
  expect(await attach()).toMatchObject(failure("display_unavailable", /no X11 desktop/));

  const locked = await startServer("320x200", { hidesCookie: true });
  const { display, xauthority } = await startServer("640x480");
  expect(await targets()).toMatchObject([
    { display: locked.display, usable: false, hint: expect.stringMatching(/cookies/) },
    { display, kind: "desktop", usable: true, xauthority, width: 640, height: 480 },
  ]);
  expect((await attach()).data).toMatchObject({ display, xauthority, width: 640 });

  const second = await startServer("800x600");
  expect(await attach()).toMatchObject(
    failure("ambiguous", /several/, { displays: [display, second.display] }),
  );
  expect((await attach("--display", second.display)).data).toMatchObject({ width: 800 });

  second.server.child.kill("SIGKILL");
  await expect.poll(targets).toHaveLength(2);
});

test("Xwayland is recognised, and not shown as a black screen", async () => {
  const { targets, attach, run } = await emptyMachine();
  const runtime = await scratch();
  const weston = await run([locate("weston"), "--backend=headless-backend.so", "--xwayland", "--no-config"], {
    PATH: process.env.PATH,
    XDG_RUNTIME_DIR: runtime,
  });
  const display = await until(() => /listening on display (:\d+)/.exec(weston.printed().stderr)?.[1]);

  expect(await targets()).toMatchObject([{ display, kind: "xwayland", usable: false }]);
  for (const flags of [[], ["--display", display]]) {
    const result = await attach(...flags);
    expect(result).toMatchObject(failure("unsupported", /Xwayland/, { reason: "xwayland" }));
    expect(result.error?.hint).toMatch(/VNC or RDP/);
  }
});
