// Lets an OpenAI model do a task in a session. It needs OPENAI_API_KEY.
//   RDPCLI_SESSION=s_7k2m9q node examples/openai-loop.ts MODEL 'Write a haiku and save it'
import OpenAI from "openai";
import { attach, openAIComputer } from "rdp-cli";

const [model, task] = process.argv.slice(2);
if (!model || !task) throw new Error("Usage: openai-loop.ts MODEL TASK");
const MAX_TURNS = 50;

const computer = await openAIComputer(await attach());
const openai = new OpenAI();
const request = { model, tools: [computer.tool] };
let response = await openai.responses.create({ ...request, input: task });

for (let turn = 0; turn < MAX_TURNS; turn++) {
  if (response.output_text) console.log(response.output_text);
  const input = await computer.run(response.output);
  if (input.length === 0) process.exit(0);
  response = await openai.responses.create({ ...request, input, previous_response_id: response.id });
}
throw new Error(`The task was not done in ${MAX_TURNS} turns.`);
