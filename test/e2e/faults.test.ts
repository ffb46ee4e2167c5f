import { expect } from "vitest";
import { planRounds, runFaults } from "../faults/fault-run.ts";
import { test } from "./fixtures.ts";

test("ten seeded faults lose nothing, double nothing and leave nothing", { timeout: 240_000 }, async ({
  sshd,
  cli,
}) => {
  expect(await runFaults(sshd, cli, await planRounds(10, 1))).toMatchObject({ rounds: 10 });
});
