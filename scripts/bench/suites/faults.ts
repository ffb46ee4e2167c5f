import { planRounds, runFaults } from "../../../test/faults/fault-run.ts";
import type { Count } from "../report.ts";
import type { Stage } from "../stage.ts";

/** It stops at the first loss, so a count means that every round held. RDPCLI_FAULT_SEED gives other rounds. */
export default async function faults({ sshd, cli }: Stage): Promise<Count[]> {
  const plan = await planRounds(200, Number(process.env.RDPCLI_FAULT_SEED ?? 2027), 21);
  const { rounds, interrupted } = await runFaults(sshd, cli, plan);
  return [
    { name: "steps that a fault interrupted, with nothing lost or doubled", count: interrupted, of: rounds },
  ];
}
