import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { openRoot, readTree, shown, writeTree } from "../e2e/file-roots.ts";
import { owned, test } from "../e2e/fixtures.ts";
import { startLink } from "../rig/link.ts";
import { startSshd } from "../rig/sshd.ts";

test("files and compressed pixels outlast a server that changes keys and asks for signs of life", async ({
  connect,
}) => {
  const config = ["RekeyLimit 64K 1", "ClientAliveInterval 1", "ClientAliveCountMax 3", "LogLevel DEBUG1"];
  const sshd = await owned(startSshd({ config }));
  const link = await owned(startLink(sshd.port, { roundTripMs: 8, megabitsPerSecond: 200 }));
  const { session, local, going } = await openRoot(connect, ...sshd.flags(link.port));
  const bytes = randomBytes(4_000_000);
  await writeTree(local, { sent: bytes });
  await session.ok(...going("upload").copy("sent"), "--wait");
  await session.ok(...going("download").copy("sent", "back"), "--wait");
  expect(await readTree(local)).toEqual({ sent: shown(bytes), back: shown(bytes) });

  const count = (line: string) => sshd.log().split(line).length - 1;
  const [logins, changes] = [count("Accepted publickey"), count("NEWKEYS received")];
  await expect
    .poll(async () => (await session.observe()) && count("NEWKEYS received"), { timeout: 40_000 })
    .toBeGreaterThan(changes + 5 * logins);
  expect(count("Accepted publickey")).toBe(logins);
  expect(logins).toBeLessThanOrEqual(3);
});
