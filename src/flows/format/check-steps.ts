import * as z from "zod";
import type { Arguments } from "../../protocol/messages.ts";
import { MAX_NESTING } from "../limits.ts";
import { checkShape, isRecord, suggest, without } from "./fit.ts";
import {
  CONSTRUCTS,
  comparison,
  type Flow,
  type ForeachStep,
  flatten,
  type Path,
  type Step,
  stepOptions,
  type Verb,
  type Vocabulary,
} from "./flow.ts";
import { checkReferences, isSecret, type Known, type Names } from "./names.ts";
import { misfit } from "./params.ts";
import type { Source } from "./source.ts";
import { isTemplate, referencesIn } from "./template.ts";

/** What checking one file needs of the files around it. */
export interface Surroundings {
  vocabulary: Vocabulary;
  /** The flow that a `call` names. Undefined if it has mistakes of its own; a text says why it cannot be had. */
  callee(given: string, depth: number): Promise<Flow | string | undefined>;
  /** Says why a picture that a step looks for cannot be had. */
  picture(given: string): Promise<string | undefined>;
  /** Counts a step at some depth, and says why it is one too many. */
  count(depth: number): string | undefined;
}

interface Place {
  path: Path;
  names: Names;
  depth: number;
  isInLoop: boolean;
}

/** These shape the flow, and so are as written. */
const FIXED = ["save", "commit", "retry", "as", "flow", "wait_ms", "steps", "recover", "then", "else"];
/** These read back what they did. */
const SELF_CONFIRMING = ["set_value", "select", "check"];

const textOr = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

/** Checks the steps of one file, reporting to its source, and gives them in the form that is run. */
export class StepChecker {
  readonly #source: Source;
  readonly #around: Surroundings;
  readonly #paths = new Map<Step, Path>();
  readonly #ledgers = new Set<unknown>();
  readonly #schemas = new Map<string, z.ZodObject>();

  constructor(source: Source, around: Surroundings) {
    this.#source = source;
    this.#around = around;
  }

  async steps(list: unknown, place: Place): Promise<Step[]> {
    const steps: Step[] = [];
    for (const [index, given] of (Array.isArray(list) ? list : []).entries()) {
      const path = [...place.path, index];
      const objection =
        this.#around.count(place.depth) ??
        (place.depth > MAX_NESTING ? `Steps are nested more than ${MAX_NESTING} deep` : undefined);
      if (objection) {
        this.#source.report(path, objection);
        break;
      }
      const step = await this.#step(given, { ...place, path });
      if (step) this.#paths.set(step, path);
      if (step) steps.push(step);
    }
    return steps;
  }

  async #step(given: unknown, place: Place): Promise<Step | undefined> {
    const { path, names } = place;
    if (!isRecord(given) || typeof given.do !== "string")
      return void this.#source.report(path, "A step is a map with `do`, such as { do: click, name: OK }");
    const { do: name, ...data } = given;
    const written = { do: name, line: this.#source.lineOf(path), args: without(data, FIXED) };
    const inner = (key: string): Promise<Step[]> =>
      this.steps(data[key], { ...place, path: [...path, key], depth: place.depth + 1 });
    await this.#pictures(data, path);

    switch (name) {
      case "assert":
        this.#test(name, data, place);
        return { ...written, kind: name, args: without(data, ["message"]), message: textOr(data.message) };
      case "if": {
        this.#test(name, data, place);
        if (!data.then && !data.else) this.#source.report(path, "`if` needs `then` or `else`");
        const branches = { whenTrue: await inner("then"), whenFalse: await inner("else") };
        return { ...written, kind: name, waitMs: data.wait_ms as number | undefined, ...branches };
      }
      case "foreach":
        return this.#foreach({ ...written, args: without(written.args, ["key", "results"]) }, data, place);
      case "call": {
        const flow = await this.#call(data, place);
        this.#define(data, "save", { fields: flow && Object.keys(flow.outputs) }, place);
        const args = isRecord(data.with) ? data.with : {};
        return flow && { ...written, kind: name, args, flow, save: textOr(data.save) };
      }
      case "fail":
        this.#shape(CONSTRUCTS.fail, data, path);
        checkReferences(this.#source, path, data, names);
        return { ...written, kind: name };
    }

    const { vocabulary } = this.#around;
    const verb = vocabulary.get(name);
    if (!verb) {
      const known = [...vocabulary.keys(), ...Object.keys(CONSTRUCTS)];
      this.#source.report([...path, "do"], `\`${name}\` is not a step.${suggest(name, known)}`);
      this.#define(data, "save", {}, place);
      return undefined;
    }
    this.#command(name, verb, stepOptions, data, place);
    if (data.commit === true && verb.effect === "observe")
      this.#source.report([...path, "commit"], `\`${name}\` sends nothing, so it commits nothing`, "key");
    this.#define(data, "save", { fields: verb.fields }, place);
    const { save, commit, retry } = data as z.output<typeof stepOptions>;
    const isNamed = name === "type" && typeof data.secret === "string";
    const args = isNamed
      ? { ...without(written.args, ["secret"]), text: `{{ ${data.secret} }}` }
      : written.args;
    return { ...written, kind: "command", args, save, commit, retry };
  }

  async #pictures(data: unknown, path: Path): Promise<void> {
    if (Array.isArray(data))
      for (const [index, each] of data.entries()) await this.#pictures(each, [...path, index]);
    if (!isRecord(data)) return;
    const objection =
      typeof data.image === "string" && !isTemplate(data.image) && (await this.#around.picture(data.image));
    if (objection) this.#source.report([...path, "image"], objection);
    for (const key of ["until", "any"]) await this.#pictures(data[key], [...path, key]);
  }

  #shape(schema: z.ZodObject, data: Arguments, path: Path): boolean {
    return checkShape(this.#source, path, schema, data, (key) => !FIXED.includes(String(key)));
  }

  #command(name: string, verb: Verb, extras: z.ZodObject, data: Arguments, { path, names }: Place): void {
    const schema = this.#schemas.getOrInsertComputed(name, () =>
      z.strictObject({ ...verb.schema.shape, ...extras.shape }),
    );
    if (this.#shape(schema, data, path)) {
      for (const { path: inside, message } of verb.objections(without(data, Object.keys(extras.shape))))
        this.#source.report([...path, ...inside], message);
    }
    if (name === "type" && typeof data.secret === "string" && !names.get(data.secret)?.isSecret)
      this.#source.report([...path, "secret"], `\`${data.secret}\` is not a parameter of the type secret`);
    const typesSecret = name === "type" && isSecret(data.text, names);
    checkReferences(this.#source, path, without(data, [...FIXED, ...(typesSecret ? ["text"] : [])]), names);
  }

  #test(name: "assert" | "if", data: Arguments, place: Place): void {
    const wait = this.#around.vocabulary.get("wait");
    if (wait && ("condition" in data || "any" in data)) {
      this.#command(name, wait, CONSTRUCTS[name], data, place);
    } else if ("value" in data) {
      this.#shape(comparison.extend(CONSTRUCTS[name].shape), data, place.path);
      checkReferences(this.#source, place.path, without(data, FIXED), place.names);
    } else {
      this.#source.report(
        place.path,
        `\`${name}\` needs a \`value\` to compare, or a \`condition\` of \`wait\``,
      );
    }
  }

  #define(data: Arguments, key: string, known: Known, { path, names }: Place): void {
    const name = data[key];
    if (typeof name !== "string") return;
    if (names.get(name)?.isParam)
      this.#source.report([...path, key], `\`${name}\` is a parameter or a row already`);
    // Two branches may save different things under one name.
    else names.set(name, names.has(name) ? {} : known);
  }

  async #foreach(
    written: Pick<Step, "do" | "line" | "args">,
    data: Arguments,
    outer: Place,
  ): Promise<ForeachStep> {
    const { path } = outer;
    const source = this.#source;
    this.#shape(CONSTRUCTS.foreach, data, path);
    checkReferences(source, path, written.args, outer.names);
    if ("list" in data === "csv" in data) source.report(path, "`foreach` takes either `list` or `csv`");

    const as = textOr(data.as) ?? "row";
    const key = textOr(data.key);
    const place = { path, names: new Map(outer.names), depth: outer.depth + 1, isInLoop: true };
    this.#define({ as }, "as", { isParam: true }, place);
    checkReferences(source, [...path, "key"], key, place.names);
    if (key === undefined) {
      if ("ledger" in data) source.report([...path, "ledger"], "A ledger needs a `key`", "key");
    } else if (!referencesIn(key).some(({ root }) => root === as)) {
      source.report([...path, "key"], `The key must come from the row, as in "{{ ${as}.number }}"`);
    } else if (outer.isInLoop ? !isTemplate(data.ledger) : this.#ledgers.has(data.ledger)) {
      const each = outer.isInLoop ? " for each outer row" : "";
      source.report(
        path,
        `This loop needs a \`ledger\` name of its own${each}, or it would skip another's rows`,
      );
    }
    if (key !== undefined) this.#ledgers.add(data.ledger);

    const steps = await this.steps(data.steps, { ...place, path: [...path, "steps"] });
    const recover = await this.steps(data.recover, { ...place, path: [...path, "recover"] });
    checkReferences(source, [...path, "results"], data.results, place.names);
    if (key !== undefined) this.#checkConfirmed(flatten(steps));
    const results = isRecord(data.results) ? data.results : undefined;
    return {
      ...written,
      kind: "foreach",
      as,
      key,
      steps,
      recover: data.recover ? recover : undefined,
      results,
    };
  }

  /** A row counts as done when its steps are. If the last of them only sent a click, a crash could lose it. */
  #checkConfirmed(steps: Step[]): void {
    const at = steps.findLastIndex((step) => step.kind === "command" && step.commit);
    const commit = steps[at];
    if (!commit || this.#around.vocabulary.get(commit.do)?.effect !== "input") return;
    const confirms = ({ do: name, args }: Step): boolean =>
      "until" in args || ["wait", "assert", "fail", "call"].includes(name);
    if (SELF_CONFIRMING.includes(commit.do) || steps.slice(at).some(confirms)) return;
    this.#source.report(
      [...(this.#paths.get(commit) ?? []), "commit"],
      "Nothing shows that the app took this commit: give it an `until`, or follow it with `wait` or `assert`",
      "key",
    );
  }

  async #call(data: Arguments, { path, names, depth }: Place): Promise<Flow | undefined> {
    const source = this.#source;
    this.#shape(CONSTRUCTS.call, data, path);
    const given = isRecord(data.with) ? data.with : {};
    const secrets = Object.keys(given).filter((name) => isSecret(given[name], names));
    checkReferences(source, [...path, "with"], without(given, secrets), names);
    if (typeof data.flow !== "string" || data.flow === "") return undefined;
    const flow = isTemplate(data.flow)
      ? "The flow to call is named as it is, with no {{ }}"
      : await this.#around.callee(data.flow, depth + 1);
    if (typeof flow !== "object") return void (flow && source.report([...path, "flow"], flow));

    const declared = Object.keys(flow.params);
    for (const name of Object.keys(given).filter((other) => !declared.includes(other))) {
      const message = `${flow.name} has no parameter \`${name}\`.${suggest(name, declared)}`;
      source.report([...path, "with", name], message, "key");
    }
    for (const [name, param] of Object.entries(flow.params)) {
      const where = [...path, "with", name];
      if (!Object.hasOwn(given, name)) {
        if (param.default === undefined) source.report(where, `${flow.name} needs \`${name}\` in \`with\``);
      } else if (secrets.includes(name) !== (param.type === "secret")) {
        source.report(where, "Only a secret parameter takes a secret, and it takes nothing else");
      } else if (!isTemplate(given[name]) && misfit(param, given[name])) {
        source.report(where, `\`${name}\` takes ${misfit(param, given[name])}`);
      }
    }
    return flow;
  }
}
