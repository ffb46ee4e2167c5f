import { existsSync, readdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { CHROMIUM_FLAGS, chromium, servePage } from "../rig/page.ts";
import { processesUsing } from "../rig/processes.ts";
import { locate } from "../rig/programs.ts";
import { application } from "../rig/session.ts";
import { startSshd } from "../rig/sshd.ts";
import { plainApp } from "./apps.ts";
import { failure, openDesktop, owned, scratch, test } from "./fixtures.ts";

const VISIT_COUNTER = `<script>
  localStorage.visits = Number(localStorage.visits ?? 0) + 1;
  report(Number(localStorage.visits));
</script>`;

test.for([
  { app: "chromium", args: CHROMIUM_FLAGS, extension: "html" },
  { app: "firefox-esr", args: ["--offline", "--new-window"], extension: "html" },
  { app: "lowriter", args: [], extension: "txt" },
])(
  "$app opens in our display, and not in the copy that runs on the user's desktop",
  { tags: "slow", timeout: 120_000 },
  async ({ app, args, extension }, { connect }) => {
    const [sshd, { display: theirs }] = [await owned(startSshd()), await openDesktop()];
    async function document(title: string) {
      const path = join(sshd.home, `${title}.${extension}`);
      await writeFile(path, `<title>${title}</title>`);
      return path;
    }
    theirs.start(app, [...args, await document("Theirs")], { env: { HOME: sshd.home } });
    await theirs.window("Theirs");

    const ours = application(locate(app), ...args, await document("Ours"));
    const session = await connect(...sshd.flags(), ...ours, "--timeout-ms", "60000");
    await session.display.window("Ours");
    expect(await theirs.windows("Ours")).toEqual([]);

    await session.ok("disconnect", "--force");
    expect(await processesUsing(session.folder)).toEqual([]);
    expect(existsSync(session.folder)).toBe(false);
    expect(await theirs.windows("Theirs")).toHaveLength(1);
  },
);

test("connect waits past LibreOffice's splash for its real window", { tags: "slow" }, async ({ connect }) => {
  const { display } = await connect(...application(locate("lowriter")), "--timeout-ms", "50000");
  expect(await display.windows("LibreOffice")).toContainEqual(
    expect.objectContaining({ box: { x: 0, y: 0, width: 1280, height: 800 } }),
  );
});

test("--app-profile keeps a profile between sessions, for one session at a time", async ({
  connect,
  cli,
  sshd,
}) => {
  const page = await owned(servePage(VISIT_COUNTER));
  const kept = [...chromium(page.url), "--app-profile", "work"];
  const first = await connect(...kept);
  await expect.poll(page.reported).toBe(1);
  expect(await cli.run(["connect", ...sshd.flags(), ...kept])).toMatchObject(failure("busy", "work"));
  await first.ok("disconnect");
  expect(readdirSync(join(sshd.home, ".rdp-cli/app-profiles"))).not.toEqual([]);

  const second = await connect(...kept);
  await expect.poll(page.reported).toBe(2);
  await second.ok("disconnect");

  await connect(...chromium(page.url));
  await expect.poll(page.reported).toBe(1);
});

test("a profile that the app's own arguments name is used", async ({ connect }) => {
  const [page, profile] = [await owned(servePage(VISIT_COUNTER)), await scratch()];
  await connect(...chromium(page.url, `--user-data-dir=${profile}`));
  await expect.poll(page.reported).toBe(1);
  expect(readdirSync(profile)).toContain("Default");
});

test("a profile's name cannot be a path", async ({ cli, sshd }) => {
  const flags = [...sshd.flags(), ...plainApp(), "--app-profile", "../elsewhere"];
  expect(await cli.run(["connect", ...flags])).toMatchObject(failure("usage", "--app-profile"));
});
