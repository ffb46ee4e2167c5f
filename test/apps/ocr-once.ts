// Has the built OCR worker do one job, and prints what it read.
import { dirname, join } from "node:path";
import { Engine } from "../../src/perception/ocr/engine.ts";
import { CLI_PATH } from "../rig/cli.ts";
import { titleBarJob } from "../rig/ocr-job.ts";

const engine = new Engine(join(dirname(CLI_PATH), "ocr-worker.js"), 0);
const pieces = await engine.read(await titleBarJob(), process.cwd(), new AbortController().signal);
console.log(JSON.stringify(pieces));
