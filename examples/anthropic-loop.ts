// Lets Claude do a task in a session. It needs ANTHROPIC_API_KEY.
//   RDPCLI_SESSION=s_7k2m9q node examples/anthropic-loop.ts MODEL 'Write a haiku and save it'
import Anthropic from "@anthropic-ai/sdk";
import { anthropicComputer, attach } from "rdp-cli";

const [model, task] = process.argv.slice(2);
if (!model || !task) throw new Error("Usage: anthropic-loop.ts MODEL TASK");
const MAX_TURNS = 50;

const computer = await anthropicComputer(await attach());
const anthropic = new Anthropic();
const messages: Anthropic.MessageParam[] = [{ role: "user", content: task }];

for (let turn = 0; turn < MAX_TURNS; turn++) {
  const { content } = await anthropic.messages.create({
    model,
    max_tokens: 4096,
    tools: [computer.toolset],
    messages,
  });
  for (const block of content) if (block.type === "text") console.log(block.text);
  const results = await computer.run(content);
  if (results.length === 0) process.exit(0);
  messages.push({ role: "assistant", content }, { role: "user", content: results });
}
throw new Error(`The task was not done in ${MAX_TURNS} turns.`);
