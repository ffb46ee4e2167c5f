import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { decode } from "../../protocol/regular-file.ts";
import { MAX_DATA_DEPTH } from "../limits.ts";
import type { Path } from "./flow.ts";

export interface Mistake {
  file: string;
  line: number;
  column: number;
  message: string;
}

const SYNTAX: Record<string, string> = {
  MULTIPLE_DOCS: "A file holds one flow",
  RESOURCE_EXHAUSTION: `This is nested more than ${MAX_DATA_DEPTH} deep`,
};

/** A YAML or JSON file as data, which knows where each part of it stands. */
export class Source {
  readonly file: string;
  readonly mistakes: Mistake[] = [];
  /** Undefined if the file cannot be read as data. */
  readonly data: unknown;
  readonly #lines = new LineCounter();
  readonly #document: Document;
  readonly #reported = new Set<number>();

  constructor(file: string, bytes: Buffer) {
    this.file = file;
    const text = decode(bytes);
    // The library compares each key of a map with every other, so `#isPlain` looks for repeats.
    const options = { lineCounter: this.#lines, prettyErrors: false, uniqueKeys: false };
    this.#document = parseDocument(text ?? "", { ...options, schema: "core", logLevel: "error" });
    if (text === undefined) this.#reportAt(0, "The file is not text in UTF-8");
    for (const { pos, code, message } of [...this.#document.errors, ...this.#document.warnings])
      this.#reportAt(pos[0], SYNTAX[code] ?? message);
    if (this.mistakes.length === 0 && this.#isPlain()) this.data = this.#document.toJS();
  }

  /** Points at a value or its key, or at the nearest thing that is there. Each place gets one mistake. */
  report(path: Path, message: string, part: "key" | "value" = "value"): void {
    const offset = this.#offsetOf(path, part);
    if (!this.#reported.has(offset)) this.mistakes.push(this.#mistakeAt(offset, message));
  }

  lineOf(path: Path): number {
    return this.#lines.linePos(this.#offsetOf(path, "value")).line;
  }

  #offsetOf(path: Path, part: "key" | "value"): number {
    let node: unknown = this.#document.contents;
    let key: unknown;
    for (const step of path) {
      const pair = isMap(node)
        ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === String(step))
        : undefined;
      const inner = isSeq(node) ? node.items[Number(step)] : (pair?.value ?? pair?.key);
      if (inner) [node, key] = [inner, pair?.key];
    }
    const chosen = part === "key" && key ? key : node;
    return (isNode(chosen) && chosen.range?.[0]) || 0;
  }

  /** Reports what YAML would read in a way that its writer hardly meant. False if it is unfit to go on with. */
  #isPlain(): boolean {
    let isPlain = true;
    const at = (node: unknown, message: string): void =>
      this.#reportAt((isNode(node) && node.range?.[0]) || 0, message);
    visit(this.#document, {
      Alias: (_, node) => {
        isPlain = false;
        at(node, "Aliases are not read: share steps with `call`, and quote a text that begins with *");
      },
      Scalar: (role, node) => {
        if (role !== "key" && typeof node.value === "number" && String(node.value) !== node.source)
          at(node, `${node.source} would be read as ${node.value}: write that, or put it in quotes`);
      },
      Collection: (_, node, ancestors) => {
        if (ancestors.filter((other) => isMap(other) || isSeq(other)).length >= MAX_DATA_DEPTH) {
          isPlain = false;
          at(node, `This is nested more than ${MAX_DATA_DEPTH} deep`);
          return visit.BREAK;
        }
        const keys = new Set<string>();
        for (const { key } of isMap(node) ? node.items : []) {
          if (!isScalar(key)) {
            at(node, "A value that begins with {{ must be in quotes");
            if (isMap(node)) node.items = [];
            return visit.SKIP;
          }
          if (keys.has(String(key.value))) at(key, `\`${key.value}\` is given twice`);
          keys.add(String(key.value));
        }
        return undefined;
      },
    });
    return isPlain;
  }

  #reportAt(offset: number, message: string): void {
    if (!this.#reported.has(offset)) this.mistakes.push(this.#mistakeAt(offset, message));
    this.#reported.add(offset);
  }

  #mistakeAt(offset: number, message: string): Mistake {
    const { line, col } = this.#lines.linePos(offset);
    return {
      file: this.file,
      line: line || 1,
      column: col || 1,
      message: message.replace(/(?<![.?])$/, "."),
    };
  }
}
