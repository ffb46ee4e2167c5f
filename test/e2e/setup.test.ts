import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { start } from "../rig/programs.ts";
import { scratch } from "./fixtures.ts";

const SETUP = fileURLToPath(new URL("../../scripts/setup.mjs", import.meta.url));

test("without sudo, what root is asked to run keeps the system's sshd from starting", async () => {
  const bareDebian = join(await scratch(), "bare-debian.cjs");
  await writeFile(
    bareDebian,
    `process.getuid = () => 1000;
     require("node:fs").existsSync = (path) => path === "/etc/debian_version";`,
  );
  expect(await start(process.execPath, ["-r", bareDebian, SETUP, "demo"]).outcome).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Have root run.*sshd_not_to_be_run &&.*apt-get install .*openssh-server/s),
  });
});
