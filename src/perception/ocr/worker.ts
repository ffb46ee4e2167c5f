// The process that holds the models. It takes one job at a time from `engine.ts`, or the word to drop it.
import { messageOf } from "../../protocol/errors.ts";
import { loadModels } from "./models.ts";
import { readStrip } from "./read-strip.ts";
import type { Answer, Job } from "./text.ts";

const loading = loadModels(process.argv[2] ?? "");
loading.catch(() => {});
let current = new AbortController();

async function answer(job: Job): Promise<Answer> {
  current = new AbortController();
  const models = await loading;
  if (!models) return { failure: "It is not installed.", isMissing: true };
  return { pieces: await readStrip(job, models, current.signal) };
}

process.on("message", async (message: Job | "cancel") => {
  if (message === "cancel") return current.abort();
  process.send?.(await answer(message).catch((error) => ({ failure: messageOf(error), isMissing: false })));
});
process.on("disconnect", () => process.exit(0));
