import { once } from "node:events";
import { open, readFile } from "node:fs/promises";
import { connect as connectTo } from "node:net";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { socketPath } from "../../src/protocol/broker-address.ts";
import { BrokerClient } from "../../src/protocol/client.ts";
import { StandingClient } from "../../src/protocol/standing-client.ts";
import { partsOf, TABLE } from "../commands/table.ts";
import { CLI_PATH, Cli } from "../rig/cli.ts";
import { output } from "../rig/programs.ts";
import { Session } from "../rig/session.ts";
import { plainApp } from "./apps.ts";
import { test as base, failure, owned, provide } from "./fixtures.ts";

/** A broker that would die of what it is to refuse, and a check that it is still the same one afterwards. */
const test = base.extend<{ small: Cli; client: BrokerClient }>({
  small: [provide(() => Cli.create({ NODE_OPTIONS: "--max-old-space-size=96" })), { scope: "file" }],
  client: async ({ small }, use) => {
    const { pid } = await small.ok(["broker", "status"]);
    const build = await readFile(join(dirname(CLI_PATH), "build-id"), "utf8");
    const client = await BrokerClient.connect({ build, brokerScript: "", env: small.env });
    await use(client);
    client.close();
    expect(await small.ok(["broker", "status"])).toMatchObject({ pid });
  },
});

test("each command refuses a text or a list that is past its bound, in a few words", async ({ client }) => {
  let tried = 0;
  for (const { tool, input } of TABLE) {
    for (const { path, schema } of partsOf(input)) {
      const [name = ""] = path;
      const most = Number(schema.maxLength ?? schema.maxItems);
      if (!most || schema !== input.properties?.[name]) continue;
      const value = schema.type === "array" ? Array(most + 1).fill("") : "9".repeat(Math.max(most + 1, 1e5));
      const { reply } = await client.call(tool, { [name]: value });
      expect(reply, `${tool} ${name}`).toMatchObject({ ok: false, error: { code: "limit_exceeded" } });
      expect(JSON.stringify(reply).length, `${tool} ${name}`).toBeLessThan(4000);
      tried++;
    }
  }
  expect(tried).toBeGreaterThan(300);
});

test.for([
  ["values", `[${"[],".repeat(2_000_000)}[]]`],
  ["nested", `[{"do":"key","keys":${"[".repeat(100_000)}${"]".repeat(100_000)}}]`],
  ["Standard input", " ".repeat(9_000_000)],
])("steps that are too much as a whole are refused (%s)", async ([why, input], { small, client: _ }) => {
  const batch = ["batch", "--session", "s_none", "--observation", "o_none", "--steps-stdin"];
  expect(await small.run(batch, { input })).toMatchObject(
    failure("limit_exceeded", why, { dispatched: false }),
  );
});

test("an agent's many texts are refused for their sum, before they reach the broker", async ({
  small,
  client: _,
}) => {
  const argv = Array(10_000).fill("x".repeat(100_000));
  const { reply } = await new StandingClient(small.env).call({ name: "exec", effect: "change" }, { argv });
  expect(reply).toMatchObject({
    error: { code: "limit_exceeded", message: expect.stringContaining("characters") },
  });
});

test("a frame that is too long is refused by its header", async ({ small, client: _ }) => {
  const socket = connectTo(socketPath(small.runtimeDir));
  socket.write(Buffer.from("0500000000000000", "hex"));
  expect(await once(socket.resume(), "close")).toEqual([false]);
});

test("no file that a user names is read without end", async ({ sshd, small, client: _ }) => {
  const [huge, fifo] = [join(small.folder, "huge"), join(small.folder, "fifo")];
  const file = await open(huge, "w");
  await file.truncate(2 ** 33).finally(() => file.close());
  await output("mkfifo", [fifo]);
  const session = await owned(Session.connect(small, ["--local", ...plainApp()]));
  const inSession = ["--session", session.id];
  const ssh = ["linux", "targets", ...sshd.flags().slice(0, 4)];
  const commands = [
    [...ssh, "--ssh-config"],
    [...ssh, "--ssh-config", "none", "--ssh-key"],
    ["connect", "--local", ...plainApp(), "--policy"],
    ["flow", "validate", "--file"],
    ["clipboard", "set", ...inSession, "--image"],
  ];
  // The last claims a size of 0, and has gigabytes.
  for (const path of [huge, fifo, `/proc/${process.pid}/pagemap`]) {
    const replies = await Promise.all(commands.map((words) => small.run([...words, path])));
    for (const { error } of replies) {
      expect(error?.code).not.toMatch(/internal|timeout|disconnected/);
      if (path !== fifo) expect(JSON.stringify(error)).toMatch(/is over \d/);
    }
  }
});
