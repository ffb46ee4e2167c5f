import type { Host } from "../host/host.ts";
import { RdpError } from "../protocol/errors.ts";
import type { Screen } from "../screen/scene.ts";
import { Tree } from "./accessibility/tree.ts";
import type { Element } from "./element.ts";
import type { Outline } from "./outline.ts";

const OBSERVATIONS_KEPT = 32;
const REFS_KEPT = 50_000;

/** What one observation has shown by ref. */
export interface Shown {
  elements: Map<string, Element>;
  /** Only from a snapshot. */
  snapshot?: { outline: Outline; scope: "view" | "all" };
}

/** What one session knows of the controls on its screen. */
export class Perception {
  readonly #host: (signal: AbortSignal) => Promise<Host>;
  readonly #trees = new WeakMap<Screen, Tree>();
  readonly #refs = new Map<string, string>();
  readonly #shown = new Map<string, Shown>();
  #lastRef = 0;
  /** The latest snapshot, which input with `--snapshot` is compared with if it cites none. */
  latest: Shown["snapshot"];

  constructor(host: (signal: AbortSignal) => Promise<Host>) {
    this.#host = host;
  }

  /** Each link has its own, which ends with it. */
  tree(link: Screen): Tree {
    return this.#trees.getOrInsertComputed(link, () => new Tree(link, this.#host));
  }

  /** A control keeps its ref from one observation to the next, so that a difference can leave it out. */
  refOf({ id }: Element): string {
    if (this.#refs.size >= REFS_KEPT) this.#refs.clear();
    return this.#refs.getOrInsertComputed(id, () => `e${++this.#lastRef}`);
  }

  /** Makes the refs of these elements good with an observation. */
  show(token: string, elements: Element[], snapshot?: Shown["snapshot"]): void {
    this.#shown.set(token, { elements: new Map(elements.map((each) => [this.refOf(each), each])), snapshot });
    this.latest = snapshot ?? this.latest;
    const [oldest = ""] = this.#shown.keys();
    if (this.#shown.size > OBSERVATIONS_KEPT) this.#shown.delete(oldest);
  }

  snapshotOf(token: string | undefined): Shown["snapshot"] {
    return this.#shown.get(token ?? "")?.snapshot;
  }

  /** What a ref stood for in an observation, or else in the latest one that has it. */
  recall(ref: string, token?: string): Element {
    const among = token === undefined ? [...this.#shown.values()] : [this.#shown.get(token)];
    const element = among.findLast((shown) => shown?.elements.has(ref))?.elements.get(ref);
    if (element) return element;
    throw new RdpError(
      "not_found",
      token === undefined
        ? `No recent observation has the ref ${ref}.`
        : `That observation has no ref ${ref}.`,
      "Take a ref and its observation from the same `snapshot` or `find`.",
    );
  }
}
