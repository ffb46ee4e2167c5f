import { Agent } from "../../../test/rig/mcp.ts";
import { output } from "../../../test/rig/programs.ts";
import { mixedText } from "../../../test/rig/sample-text.ts";
import { mcpAgent, sdkSession } from "../interfaces.ts";
import { interleave, time } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";

type Work = () => Promise<unknown>;

/** What the SDK and the MCP server add to the same call on the broker's socket. */
export default async function calls(stage: Stage): Promise<Row[]> {
  const lines = Array.from({ length: 60 }, (_, line) => `${line ** 5} was approved after review. `.repeat(3));
  const { session } = await stage.openGedit("loopback", lines.join("\n"));
  const call = await stage.connectedClient(session);
  const sdk = await sdkSession(session);
  const agent = await mcpAgent(stage, session, "--tools", "clipboard");

  async function rows(name: string, works: Record<"bare" | "SDK" | "MCP", Work>, extraMs?: [number, number]) {
    const medians = await interleave(
      { rounds: extraMs ? 300 : 20, warmUps: 10 },
      { bare: () => time(works.bare), SDK: () => time(works.SDK), MCP: () => time(works.MCP) },
    );
    return (["SDK", "MCP"] as const).map(
      (way, index): Row => ({
        name: `${name}, ${way}`,
        ...{ ours: medians[way], peer: medians.bare, peerName: "the broker's socket" },
        target: extraMs && { extraMs: Number(extraMs[index]) },
      }),
    );
  }

  const kib = ((await sdk.screenshot()).image.length / 1024).toFixed(0);
  const text = mixedText(1000).repeat(300);
  const all = [
    ...(await rows(
      "`status`",
      { bare: () => call("status", {}), SDK: () => sdk.status(), MCP: () => agent.ok("status") },
      [1, 1],
    )),
    ...(await rows(
      `screenshot of ${kib} KiB`,
      {
        bare: () => call("screenshot", { inline: true }),
        SDK: () => sdk.screenshot(),
        MCP: () => agent.ok("screenshot"),
      },
      [1, 5],
    )),
    ...(await rows("`clipboard set` of 300,000 characters", {
      bare: () => call("clipboard_set", { text }),
      SDK: () => sdk.clipboardSet({ text }),
      MCP: () => agent.ok("clipboard_set", { text }),
    })),
  ];

  const start = await interleave(
    { rounds: 15 },
    {
      async ours() {
        const starting = performance.now();
        const fresh = await Agent.start(stage.cli);
        const elapsed = performance.now() - starting;
        await fresh.stop();
        return elapsed;
      },
      peer: () => time(() => output(process.execPath, ["-e", "0"], { env: stage.cli.env })),
    },
  );
  const target = { atMost: 300, unit: "ms" };
  return [
    ...all,
    { name: "starting `mcp stdio` to its `initialize` reply", ...start, peerName: "node -e 0", target },
  ];
}
