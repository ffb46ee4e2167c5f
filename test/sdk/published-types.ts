// Compiled against the packed package, and never run. Each line is a claim about types.
import type Anthropic from "@anthropic-ai/sdk";
import type OpenAI from "openai";
import type * as rdp from "rdp-cli";
import { connect, RdpError } from "rdp-cli";

const is = <T>(value: T): T => value;
type Keys<T> = T extends unknown ? keyof T : never;
type Same<A, B> = [A, B] extends [B, A] ? true : false;

export async function vendors(claude: rdp.AnthropicComputer, gpt: rdp.OpenAIComputer) {
  is<Same<Anthropic.ComputerMemberName, rdp.AnthropicAction>>(true);
  is<Same<Keys<Anthropic.ComputerMemberInput> | "key", keyof rdp.AnthropicInput>>(true);
  is<rdp.AnthropicInput>({} as Anthropic.ComputerMemberInput);
  is<Anthropic.ComputerToolset20260801>(claude.toolset);
  is<Anthropic.Beta.BetaToolComputerUse20251124>(claude.tool);
  is<Anthropic.ToolResultBlockParam[]>(await claude.run([] as Anthropic.ContentBlock[]));
  is<Anthropic.Beta.BetaToolResultBlockParam[]>(await claude.run([] as Anthropic.Beta.BetaContentBlock[]));

  is<Same<OpenAI.Responses.ComputerAction["type"], rdp.OpenAIAction["type"]>>(true);
  is<Same<Keys<OpenAI.Responses.ComputerAction>, Keys<rdp.OpenAIAction>>>(true);
  is<rdp.OpenAIComputerCall>({} as OpenAI.Responses.ResponseComputerToolCall);
  is<OpenAI.Responses.ComputerTool>(gpt.tool);
  is<OpenAI.Responses.ComputerUsePreviewTool>(gpt.previewTool);
  is<OpenAI.Responses.ResponseInputItem[]>(await gpt.run([] as OpenAI.Responses.ResponseOutputItem[]));
}

export async function commands(error: unknown) {
  await using session = await connect({ host: "build.example", appEnv: { LANG: "C" } });
  const view = await session.screenshot({ region: { x: 0, y: 0, width: 9, height: 9 } });
  const next = await view.click({ x: 1, y: 2, until: [{ condition: "stable", quietMs: 5 }] });
  is<[Buffer, number, boolean | "unknown"]>([next.image, next.width, next.changed]);
  is<"connected" | "reconnecting" | "ended">((await session.status()).state);
  const form = await (await session.snapshot()).setValue({ name: "Note", value: "a", snapshot: true });
  is<string | undefined>(form.tree);
  is<Buffer>((await form.click({ name: "Save" })).image);
  is<string>((await session.read({ ref: "e7" })).text);
  await form.batch({
    steps: [
      { do: "setValue", name: "Note", value: "a" },
      { do: "key", keys: "Return" },
    ],
  });
  // @ts-expect-error: a step has its own command's arguments
  form.batch({ steps: [{ do: "key", text: "a" }] });
  // @ts-expect-error: input is a method of an observation
  session.click({ x: 1, y: 2 });
  // @ts-expect-error: without a look there is no next observation
  (await next.key({ keys: "a", screenshot: false })).key({ keys: "b" });
  // @ts-expect-error: the names are in camelCase
  session.screenshot({ max_width: 5 });
  // @ts-expect-error: there is no such button
  view.click({ x: 1, y: 2, button: "fourth" });
  // @ts-expect-error: there is no such code
  if (error instanceof RdpError && error.code === "stale") return;
}
