import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { RdpError } from "../../protocol/errors.ts";
import { withPackFolder } from "../../protocol/packs.ts";
import { MAX_FILE_BYTES, MAX_FILES, MAX_MISTAKES, MAX_NESTING, MAX_STEPS } from "../limits.ts";
import { readBounded } from "../read-file.ts";
import { StepChecker } from "./check-steps.ts";
import { checkShape, isRecord } from "./fit.ts";
import { FLOW_VERSION, type Flow, type Handler, head, type Param, param, type Vocabulary } from "./flow.ts";
import { checkReferences, type Names } from "./names.ts";
import { misfit } from "./params.ts";
import { type Mistake, Source } from "./source.ts";

/** A flow with all that it calls. */
export interface Loaded {
  flow: Flow;
  /** The SHA-256 of each file, the flow's own first. */
  digests: string[];
  steps: number;
}

/** Gives the real place of an absolute path, or refuses it. */
export type Locate = (path: string) => Promise<string>;

/** A flow's MCP tool takes these beside its parameters. */
const RESERVED = ["session", "profile"];

/** Reads and checks a flow, or fails with every mistake in it. */
export async function loadFlow(path: string, vocabulary: Vocabulary, locate: Locate): Promise<Loaded> {
  const sources: Source[] = [];
  const digests: string[] = [];
  /** `height` is how far its steps are nested, those of its callees included. */
  const finished = new Map<string, { flow: Flow | undefined; height: number }>();
  let steps = 0;

  async function load(file: string, callers: string[], depth: number): Promise<Flow | undefined> {
    const bytes = await readBounded(file, MAX_FILE_BYTES);
    const source = new Source(file, bytes);
    sources.push(source);
    digests.push(hash("sha256", bytes));
    let height = 0;
    const checker = new StepChecker(source, {
      vocabulary,
      count(at) {
        height = Math.max(height, at - depth);
        return ++steps > MAX_STEPS
          ? `A flow has up to ${MAX_STEPS} steps, with those that it calls`
          : undefined;
      },
      async picture(given) {
        try {
          const picture = await locate(resolve(dirname(file), given));
          return existsSync(picture) ? undefined : `There is no file ${picture}`;
        } catch (error) {
          return RdpError.from(error).message;
        }
      },
      async callee(given, at) {
        try {
          const other = await locate(resolve(dirname(file), withPackFolder(given)));
          if ([...callers, file].includes(other)) return "A flow may not call itself, even through others";
          if (!finished.has(other) && sources.length >= MAX_FILES)
            return `A run has up to ${MAX_FILES} flows`;
          if (!finished.has(other)) await load(other, [...callers, file], at);
          else if (at + (finished.get(other)?.height ?? 0) > MAX_NESTING)
            return `Its steps would be nested more than ${MAX_NESTING} deep`;
          height = Math.max(height, at - depth + (finished.get(other)?.height ?? 0));
          return finished.get(other)?.flow;
        } catch (error) {
          return RdpError.from(error).message;
        }
      },
    });
    const checked = await checkFlow(source, checker, depth);
    const flow = source.mistakes.length === 0 ? checked : undefined;
    finished.set(file, { flow, height });
    return flow;
  }

  const flow = await load(await locate(path), [], 0);
  const mistakes = sources.flatMap((source) =>
    source.mistakes.toSorted((a, b) => a.line - b.line || a.column - b.column),
  );
  if (flow && mistakes.length === 0) return { flow, digests, steps };
  throw invalid(mistakes);
}

function invalid(mistakes: Mistake[]): RdpError {
  const [{ file, line, column, message }] = mistakes as [Mistake];
  const more = mistakes.length > 1 ? ` There are ${mistakes.length} mistakes in all.` : "";
  return new RdpError(
    "flow_invalid",
    `${file}:${line}:${column}: ${message}${more}`,
    "Nothing was run. details.mistakes has each with its line and column.",
    { mistakes: mistakes.slice(0, MAX_MISTAKES) },
  );
}

async function checkFlow(source: Source, checker: StepChecker, depth: number): Promise<Flow | undefined> {
  const { data, file } = source;
  if (data === undefined) return undefined;
  if (!isRecord(data)) return void source.report([], "A flow is a map with `version`, `name` and `steps`");
  if (Number(data.version) > FLOW_VERSION)
    return void source.report(["version"], `This rdp-cli reads flows of version ${FLOW_VERSION}; upgrade it`);
  checkShape(source, [], head, data, () => false);

  const names = checkParams(source, data.params);
  const dialogs: Handler[] = [];
  for (const [index, given] of (Array.isArray(data.dialogs) ? data.dialogs : []).entries()) {
    if (!isRecord(given)) continue;
    const path = ["dialogs", index];
    const { title, text } = given as Partial<Handler>;
    if (title === undefined && text === undefined)
      source.report(path, "A handler needs a `title` or a `text`");
    checkReferences(source, path, { title, text }, names);
    const own = new Map(names).set("dialog", { fields: ["title", "text"] });
    const place = { path: [...path, "steps"], names: own, depth: depth + 1, isInLoop: true };
    dialogs.push({ title, text, steps: await checker.steps(given.steps, place) });
  }
  const steps = await checker.steps(data.steps, { path: ["steps"], names, depth, isInLoop: false });
  checkReferences(source, ["outputs"], data.outputs, names);

  const { name, description, params = {}, step_timeout_ms, outputs = {} } = data as typeof head._output;
  return { file, name, description, params, stepTimeoutMs: step_timeout_ms, dialogs, steps, outputs };
}

function checkParams(source: Source, params: unknown): Names {
  const names: Names = new Map();
  for (const [name, given] of Object.entries(isRecord(params) ? params : {})) {
    const path = ["params", name];
    const declared: Param | undefined = param.safeParse(given).data;
    const isSecret = declared?.type === "secret";
    names.set(name, {
      isParam: true,
      isSecret,
      fields: declared && declared.type !== "list" ? [] : undefined,
    });
    if (RESERVED.includes(name))
      source.report(path, `\`${name}\` is rdp-cli's own word; choose another`, "key");
    if (declared?.default === undefined) continue;
    const wanted = misfit(declared, declared.default);
    if (isSecret)
      source.report([...path, "default"], "A secret is never stored, so it has no default", "key");
    else if (wanted) source.report([...path, "default"], `The default must be ${wanted}`);
  }
  return names;
}
